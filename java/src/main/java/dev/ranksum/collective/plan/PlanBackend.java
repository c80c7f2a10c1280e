package dev.ranksum.collective.plan;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.BackendProvider;
import dev.ranksum.collective.Backends;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.collective.Contract;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.Step;
import dev.ranksum.plan.format.PlanFile;
import dev.ranksum.plan.format.PlanReader;
import dev.ranksum.plan.verify.PlanVerdict;
import dev.ranksum.plan.verify.Verifier;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The {@code plan:FILE} back end. It runs a plan only once it has proved it. */
public final class PlanBackend implements Backend {
  /** Registers this back end. */
  public static final class Provider extends BackendProvider {
    public Provider() {
      super(PlanBackend::new, "plan:FILE");
    }
  }

  private final String path;
  private boolean hasFitted;
  private @Nullable PlanFile file;
  private @Nullable PlanVerdict verdict;

  private PlanBackend(String path) {
    this.path = path;
  }

  @Override
  public String name() {
    return "plan:" + path;
  }

  @Override
  public Contract contract() {
    return Contract.STRICT;
  }

  @Override
  public boolean hasFlags() {
    return true;
  }

  @Override
  public Map<String, String> facts() {
    return Map.of("path", Path.of(path).toAbsolutePath().toString(), "sha256", file().sha256());
  }

  private synchronized PlanFile file() {
    if (file == null) {
      file = PlanReader.read(Path.of(path));
    }
    return file;
  }

  private synchronized PlanVerdict verdict() {
    if (verdict == null) {
      verdict = Verifier.verify(file().plan());
    }
    return verdict;
  }

  @Override
  public Communicator open(Ranks ranks, Device device, CommunicatorOptions options) {
    Plan plan = file().plan();
    Backends.requireSameEverywhere(
        ranks,
        file().sha256() + options.withTuning(null),
        "options, or different plans in " + path,
        "Copy the same file to every host");
    if (plan.ranks().size() != ranks.size()) {
      String cause =
          "%s: $.gpus: the plan is for %d ranks, but the job has %d"
              .formatted(path, plan.ranks().size(), ranks.size());
      // Once it has fitted the job, other sizes are the sweep's own subsets.
      throw hasFitted ? RanksumException.unsupported(cause) : RanksumException.badInput(cause);
    }
    hasFitted = true;
    if (options.flagBits() < 3 || options.flagBits() > 32 || options.firstEpoch() < 0) {
      throw RanksumException.badInput("a flag has 3 to 32 bits, and an epoch is not negative");
    }
    PlanVerdict.Proved proof =
        switch (verdict()) {
          case PlanVerdict.Proved proved -> proved;
          case PlanVerdict.Refuted refuted ->
              throw RanksumException.wrong(path + " was not run: " + refuted.finding());
        };
    plan.steps().forEach(step -> requireReach(step, ranks.places()));
    return new PlanCommunicator(plan, proof, ranks, device, options);
  }

  private void requireReach(Step step, List<Place> places) {
    if (step instanceof Step.Move move) {
      move.operands().forEach(operand -> requireSameNode(step, operand.rank(), places));
    } else if (step instanceof Step.Signal signal
        && signal.channel().kind() == Channel.Kind.MEMORY) {
      requireSameNode(step, signal.channel().to(), places);
    }
  }

  private void requireSameNode(Step step, int peer, List<Place> places) {
    if (places.get(peer).node() != places.get(step.site().rank()).node()) {
      throw RanksumException.badInput(
          "%s: %s: %s uses a memory channel to rank %d, which is on another node; only port channels cross nodes"
              .formatted(path, step.site().jsonPath(), step.site(), peer));
    }
  }
}
