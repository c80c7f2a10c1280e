package dev.ranksum.cli;

import static dev.ranksum.cli.CaseOptions.isAll;

import dev.ranksum.call.Collective;
import dev.ranksum.data.Durations;
import dev.ranksum.data.RanksumException;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.sweep.Sweep;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.matrix.Profile;
import dev.ranksum.scenario.sweep.matrix.ProfileFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "sweep",
    description = "Check every type, size and way of calling, and say whose fault a failure is.",
    footer = {
      "  ranksum -np 8 sweep --backend ll,nccl",
      "  ranksum -np 8 sweep --profile nightly --duration 1h --out night --resume",
      "  ranksum -np 8 sweep --profile soak --calls 1000000 -d float,half -o sum"
    })
final class SweepCommand extends JobCommand {
  @Mixin CaseOptions selection = new CaseOptions();
  @Mixin CollectiveOptions calling = new CollectiveOptions();

  @Option(
      names = "--profile",
      paramLabel = "quick|nightly|soak|FILE",
      description = "Which cases to run (default quick). A TOML file selects axes and values.")
  @Nullable String profile;

  @Option(
      names = "--case",
      paramLabel = "ID",
      description = "Run this case, alone or before the --profile given. May be repeated.")
  List<String> cases = new ArrayList<>();

  @Option(
      names = "--duration",
      paramLabel = "TIME",
      description = "End with a random soak this long, such as 90s or 1h (nightly: 10m; soak: 1m).")
  @Nullable String duration;

  @Option(names = "--calls", paramLabel = "N", description = "End with a soak of N checked calls.")
  @Nullable String calls;

  @Option(names = "--fail-fast", description = "Stop at the first wrong result.")
  boolean failFast;

  @Option(
      names = "--resume",
      description = "Go on with the sweep in --out, past a case that crashed or hung it.")
  boolean resume;

  @Override
  Scenario scenario() {
    if (resume && common.out == null) {
      throw RanksumException.badInput("--resume needs --out DIR, where the earlier run is");
    }
    if (!hasProfile()
        && Stream.of(
                duration,
                calls,
                selection.count,
                selection.type,
                selection.op,
                calling.collective,
                calling.root)
            .anyMatch(Objects::nonNull)) {
      throw RanksumException.badInput(
          "--case says all about a case. --duration, --calls, --count, -d, -o, --collective and --root are for a profile,"
              + " so leave them out or add --profile");
    }
    List<Case> named = cases.stream().map(Case::parse).distinct().toList();
    Optional<Profile> chosen = hasProfile() ? Optional.of(profile()) : Optional.empty();
    return new Sweep(chosen, named, arguments(), failFast, resume);
  }

  private boolean hasProfile() {
    return profile != null || cases.isEmpty();
  }

  private String profileName() {
    return Objects.requireNonNullElse(profile, "quick");
  }

  private Profile profile() {
    Profile own = ProfileFile.read(profileName());
    List<Long> counts = selection.boundedCount().stream().boxed().toList();
    List<Collective> named = calling.collective == null ? own.collectives() : calling.collectives();
    boolean ownSoak = duration == null && calls == null;
    return own.overridden(
        isAll(calling.collective) ? List.of() : named,
        calling.roots(own.roots()),
        isAll(selection.type) ? List.of() : selection.types(own.types()),
        isAll(selection.op) ? List.of() : selection.ops(own.ops()),
        common.algorithm == null ? own.algorithms() : List.of(common.algorithm),
        counts,
        ownSoak ? own.soakTime() : Durations.parse(Objects.requireNonNullElse(duration, "0")),
        ownSoak ? own.soakCalls() : calls == null ? 0 : ProfileFile.parseCalls(calls));
  }

  private List<String> arguments() {
    List<String> arguments = new ArrayList<>();
    cases.forEach(id -> add(arguments, "--case", id));
    if (hasProfile()) {
      String name = profileName();
      add(
          arguments,
          "--profile",
          ProfileFile.isBuiltIn(name) ? name : Path.of(name).toAbsolutePath().toString());
    }
    add(arguments, "--count", selection.count);
    add(arguments, "-d", selection.type);
    add(arguments, "-o", selection.op);
    add(arguments, "--collective", calling.collective);
    add(arguments, "--root", calling.root);
    return List.copyOf(arguments);
  }

  private static void add(List<String> arguments, String option, @Nullable String value) {
    if (value != null) {
      arguments.addAll(List.of(option, value));
    }
  }
}
