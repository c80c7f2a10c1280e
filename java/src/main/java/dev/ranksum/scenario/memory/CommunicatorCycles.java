package dev.ranksum.scenario.memory;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RankList;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.device.MemoryUse;
import dev.ranksum.execute.AcrossRanks;
import dev.ranksum.job.Ranks;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.scenario.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Opens, uses and closes one back end's communicators, over and over. It is collective. */
final class CommunicatorCycles {
  /** One of a cycle's communicators, and what it has shown so far. */
  private static final class Slot {
    final String name;

    /** Null on a rank that is left out of it. */
    final @Nullable Ranks members;

    RankValues.Damage damage = RankValues.Damage.NONE;
    final List<List<HeldBytes>> costs = new ArrayList<>();

    Slot(String name, @Nullable Ranks members) {
      this.name = name;
      this.members = members;
    }
  }

  private final Session session;
  private final Memory options;
  private final Backend backend;
  private final RankValues payload;
  private final MemoryReader reader;
  private final MemoryReport report;
  private final List<Slot> slots = new ArrayList<>();
  private final List<Communicator> open = new ArrayList<>();
  private final List<List<HeldBytes>> notReturned = new ArrayList<>();
  private List<MemoryUse> whileOpen = List.of();
  private List<AllocatorUse> allocators = List.of();

  CommunicatorCycles(
      Session session,
      Memory options,
      Backend backend,
      RankValues payload,
      MemoryReader reader,
      @Nullable Ranks group) {
    this.session = session;
    this.options = options;
    this.backend = backend;
    this.payload = payload;
    this.reader = reader;
    report = new MemoryReport(session.out(), reader, backend.name());
    slots.add(new Slot("world communicator", session.ranks()));
    for (int i = 1; i <= options.groups(); i++) {
      slots.add(new Slot("further communicator " + i, group));
    }
  }

  void run() {
    session.device().resetPeaks();
    report.printHeader();
    List<HeldBytes> start = reader.settledAmounts();
    for (int cycle = 1; cycle <= options.cycles(); cycle++) {
      Optional<CaseResult> refusal = openAll(cycle == 1);
      session.enter(backend.name(), "closing the communicators");
      while (!open.isEmpty()) {
        open.removeLast().close();
      }
      if (refusal.isPresent()) {
        record(refusal.get());
        break;
      }
      notReturned.add(HeldBytes.change(start, reader.settledAmounts()));
      report.printChange("not returned after cycle " + cycle, notReturned.getLast());
    }
    slots.stream().filter(slot -> !slot.costs.isEmpty()).forEach(slot -> record(resultOf(slot)));
    if (!notReturned.isEmpty()) {
      record(closing());
    }
  }

  /** Each is read after its first all-reduce, as a library may connect only then. */
  private Optional<CaseResult> openAll(boolean print) {
    for (Slot slot : slots) {
      session.enter(backend.name(), slot.name);
      List<HeldBytes> before = reader.amounts();
      Optional<String> refusal = AcrossRanks.refusal(session.ranks(), () -> use(slot));
      if (refusal.isPresent()) {
        CaseResult.Builder opening = CaseResult.of(backend.name()).name("opening the " + slot.name);
        return Optional.of(opening.unsupported(refusal.get(), true).build());
      }
      slot.costs.add(HeldBytes.change(before, reader.amounts()));
      if (print) {
        report.printChange(slot.name, slot.costs.getLast());
      }
    }
    if (print) {
      whileOpen = reader.uses();
      report.printUses(whileOpen);
      allocators = session.gather(new AllocatorUse(backend.allocatorBytes()));
      report.printAllocators(allocators);
    }
    return Optional.empty();
  }

  private void use(Slot slot) {
    Ranks members = slot.members;
    if (members != null) {
      open.add(backend.open(members, session.device(), session.communicatorOptions()));
      slot.damage = slot.damage.plus(payload.reduce(open.getLast(), members));
    }
  }

  private CaseResult resultOf(Slot slot) {
    List<RankValues.Damage> damage = session.gather(slot.damage);
    CaseResult.Builder result =
        CaseResult.of(backend.name())
            .name(slot.name)
            .call(ElementType.FLOAT, ReduceOp.SUM, options.count())
            .inPlace(true)
            .status(Status.PASS)
            .checked(slot.costs.size(), damage.stream().mapToLong(RankValues.Damage::wrong).sum())
            .detail("cost_bytes", slot.costs);
    for (int rank = 0; rank < damage.size(); rank++) {
      RankValues.Damage own = damage.get(rank);
      if (own.wrong() > 0) {
        String text = "%s wrong, first at %s".formatted(own.wrong(), own.first());
        result.failure(Status.WRONG, failure("wrong", rank, text));
      }
    }
    return result.build();
  }

  /** The first cycle loads code and fills pools for good, so growth is counted from its end. */
  private CaseResult closing() {
    CaseResult.Builder result =
        CaseResult.of(backend.name())
            .name("closing the communicators")
            .status(Status.PASS)
            .detail("while_open_bytes", whileOpen)
            .detail("not_returned_bytes", notReturned)
            .detail("observed_scope", reader.observedScope());
    if (!allocators.isEmpty() && !allocators.getFirst().bytes().isEmpty()) {
      result.detail("allocator_bytes", allocators.stream().map(AllocatorUse::bytes).toList());
    }
    List<HeldBytes> growth = HeldBytes.change(notReturned.getFirst(), notReturned.getLast());
    List<Integer> grown =
        RankList.where(
            growth.size(),
            rank ->
                growth.get(rank).own() > 0 || growth.get(rank).observed() > reader.allowance(rank));
    for (int rank : grown) {
      HeldBytes amount = growth.get(rank);
      String text =
          "%s grew by %s from the end of cycle 1 to the end of cycle %s"
              .formatted(
                  amount.own() > 0
                      ? "ranksum's own memory"
                      : "the memory of its " + reader.observedScope(),
                  Sizes.format(amount.own() > 0 ? amount.own() : amount.observed()),
                  notReturned.size());
      result.failure(Status.ERROR, failure("leak", rank, text));
    }
    if (grown.isEmpty() && notReturned.size() > 1) {
      result.note(
          "no growth beyond the allowance of %s in %s cycles"
              .formatted(Sizes.format(reader.allowance(0)), notReturned.size()));
    }
    return result.build();
  }

  private Failure failure(String kind, int rank, String text) {
    String command = session.reproducer(options.arguments(backend));
    return new Failure(kind, rank, session.describeRank(rank) + ": " + text, command);
  }

  private void record(CaseResult result) {
    session.results().add(result);
    report.printVerdict(result);
  }
}
