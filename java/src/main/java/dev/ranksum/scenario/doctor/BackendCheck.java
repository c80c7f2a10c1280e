package dev.ranksum.scenario.doctor;

import dev.ranksum.call.Accuracy;
import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.Contract;
import dev.ranksum.collective.Contract.Usage;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.execute.CallExecutor;
import dev.ranksum.execute.CaseOutcome;
import dev.ranksum.execute.Rig;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.CheckedCall;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Oracle;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Opens each back end and checks some all-reduces, in each node and then across all. Collective.
 */
record BackendCheck(Session session, DoctorLog log) {
  /** In bytes. Libraries change their protocol with the size. */
  private static final List<Long> ON_GPUS = List.of(Sizes.KIB, 256 * Sizes.KIB, 32 * Sizes.MIB);

  private static final List<Long> ON_CPUS = List.of(Sizes.KIB, 32 * Sizes.KIB, 512 * Sizes.KIB);

  /** What a group's first rank tells the job. The other ranks tell nothing. */
  record GroupOutcome(List<CaseResult> result) {}

  void run() {
    Ranks all = session.ranks();
    Ranks node = all.split(all.places().get(all.rank()).node());
    if (node.size() < all.size()) {
      checkEach("all-reduce in each node", node);
    }
    checkEach("all-reduce across all ranks", all);
  }

  private void checkEach(String title, Ranks group) {
    boolean whole = group.size() == session.ranks().size();
    Rig rig = new Rig(session.among(group, session.seed()));
    List<Long> sizes = session.device().info().onHost() ? ON_CPUS : ON_GPUS;
    GuardedBuffers buffers = rig.slots().add(sizes.getLast(), false);
    for (Backend backend : session.backends()) {
      session.enter(backend.name(), title);
      CaseOutcome outcome = check(backend, group, rig, calls(backend.contract(), sizes), buffers);
      CaseResult own =
          outcome.recordIn(CaseResult.of(backend.name()), whole, log::reproducer).build();
      record(
          backend.name(),
          title,
          whole,
          session.gather(new GroupOutcome(group.rank() == 0 ? List.of(own) : List.of())));
    }
    rig.release();
  }

  private CaseOutcome check(
      Backend backend, Ranks group, Rig rig, List<Workload> workloads, GuardedBuffers buffers) {
    Accuracy accuracy = backend.contract().accuracy();
    Oracle.requireJudgeable(accuracy, session.ranks().size());
    Communicator communicator;
    try {
      communicator = backend.open(group, session.device(), session.communicatorOptions());
    } catch (RanksumException e) {
      // A plan or a forced algorithm may fit only the whole job, which is opened next.
      boolean refused =
          e.kind() == RanksumException.Kind.BAD_INPUT
              || e.kind() == RanksumException.Kind.UNSUPPORTED;
      if (!refused || group.size() == session.ranks().size()) {
        throw e;
      }
      return CaseOutcome.unsupported(e.getMessage());
    }
    CallExecutor executor = new CallExecutor(rig, accuracy, communicator);
    CaseOutcome outcome =
        executor.execute(
            () -> {
              for (Workload workload : workloads) {
                for (Placement placement : placements(backend.contract())) {
                  CheckedCall call = buffers.call(workload, placement);
                  executor.check(
                      List.of(call),
                      rig.stream(),
                      () -> executor.offer(communicator, call, rig.stream()));
                }
              }
            });
    communicator.close();
    return outcome;
  }

  private static List<Workload> calls(Contract contract, List<Long> sizes) {
    ReduceOp op = preferred(List.of(ReduceOp.SUM), contract.ops()).getFirst();
    List<Workload> workloads = new ArrayList<>();
    for (ElementType type :
        preferred(List.of(ElementType.FLOAT, ElementType.BFLOAT16), contract.types())) {
      for (long size : sizes) {
        long bytes = Math.min(size, contract.maxBytes());
        long count = (bytes - bytes % contract.multipleOf()) / type.bytes();
        if (count > 0) {
          workloads.add(new Workload(Pattern.EXACT, type, op, count));
        }
      }
    }
    return workloads;
  }

  /** The usual ones that the contract allows, or else its own first. */
  private static <T> List<T> preferred(List<T> usual, List<T> allowed) {
    List<T> both =
        usual.stream().filter(one -> allowed.isEmpty() || allowed.contains(one)).toList();
    return both.isEmpty() ? allowed.subList(0, 1) : both;
  }

  private static List<Placement> placements(Contract contract) {
    return Stream.of(Placement.OUT_OF_PLACE, Placement.IN_PLACE)
        .filter(one -> contract.takes(one.inPlace() ? Usage.IN_PLACE : Usage.OUT_OF_PLACE))
        .toList();
  }

  private @Nullable Integer jobRank(@Nullable Integer inGroup, Place first, boolean whole) {
    if (inGroup == null || whole) {
      return inGroup;
    }
    return session.ranks().places().stream()
        .filter(at -> at.node() == first.node())
        .toList()
        .get(inGroup)
        .jobRank();
  }

  /** One case for all the groups, whose failures each name their node. */
  private void record(String backend, String title, boolean whole, List<GroupOutcome> byRank) {
    CaseResult.Builder result = CaseResult.of(backend).name(title);
    List<Concern> concerns = new ArrayList<>();
    long calls = 0;
    long wrong = 0;
    for (Place first : session.ranks().places()) {
      for (CaseResult group : byRank.get(first.jobRank()).result()) {
        String where =
            whole
                ? backend
                : "%s in the node of %s, whose ranks count from 0 here".formatted(backend, first);
        result.status(group.status());
        calls += group.checkedCalls();
        wrong += group.wrongElements();
        for (Failure failure : group.failures()) {
          Integer rank = jobRank(failure.culpritRank(), first, whole);
          String text = where + ": " + failure.diagnosis().replaceFirst("\\.$", "");
          concerns.add(new Concern(group.status(), failure.kind(), rank, text));
        }
        if (!group.failed() && group.note() != null) {
          result.note(group.note());
          concerns.add(Concern.warning(where + ": " + group.note()));
        }
      }
    }
    log.topic(
        result.checked(calls, wrong),
        "%s: %s (%s checked)".formatted(backend, title, Words.count(calls, "call")),
        concerns);
  }
}
