package dev.ranksum.plan.dsl;

import dev.ranksum.data.RanksumException;
import dev.ranksum.plan.Area;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.format.PlanReader;
import dev.ranksum.plan.verify.PlanDefect;
import dev.ranksum.plan.verify.PlanVerdict;
import dev.ranksum.plan.verify.Verifier;
import java.util.List;
import java.util.function.Consumer;

/**
 * An all-reduce in the making: first its settings, then the steps of every rank's blocks. By
 * default it is in place, on one node, with one chunk and {@link Protocol#SIMPLE}.
 *
 * <p>A mistake throws a {@link RanksumException} that starts with the line that made it.
 */
public final class Program {
  private final ProgramState state;
  private boolean started;

  /**
   * The steps are emitted {@code instances} times, each on its own blocks and part of the message.
   */
  public Program(String name, int ranks, int instances) {
    state =
        new ProgramState(
            name,
            within("ranks", ranks, 1, Plan.MAX_RANKS),
            within("instances", instances, 1, Plan.MAX_BLOCKS));
  }

  public int ranks() {
    return state.ranks;
  }

  /** Cuts the input and the output into this many equal chunks. */
  public Program chunks(int count) {
    unstarted().chunks = within("chunks", count, 1, Plan.MAX_CHUNKS / state.instances);
    return this;
  }

  public Program protocol(Protocol protocol) {
    unstarted().protocol = protocol;
    return this;
  }

  /** Makes launches take two halves of scratch in turn. */
  public Program doubleScratch() {
    unstarted().doubleScratch = true;
    return this;
  }

  /** Makes the output a buffer of its own. Otherwise it is the input. */
  public Program outOfPlace() {
    unstarted().inPlace = false;
    return this;
  }

  /** Splits the ranks into equal runs. Port channels join ranks of different runs. */
  public Program nodes(int count) {
    if (count < 1 || state.ranks % count != 0) {
      throw SourceLine.mistake(
          "%d ranks do not split into %d equal nodes".formatted(state.ranks, count));
    }
    unstarted().nodes = count;
    return this;
  }

  public Chunks input(int rank, int index) {
    return input(rank, index, 1);
  }

  public Chunks input(int rank, int index, int count) {
    return select(rank, Area.INPUT, index, count);
  }

  public Chunks output(int rank, int index) {
    return output(rank, index, 1);
  }

  public Chunks output(int rank, int index, int count) {
    return select(rank, state.inPlace ? Area.INPUT : Area.OUTPUT, index, count);
  }

  public Chunks scratch(int rank, int index) {
    return scratch(rank, index, 1);
  }

  /**
   * Scratch is as long as the steps need. Each chunk of it holds packets or plain data, not both.
   */
  public Chunks scratch(int rank, int index, int count) {
    return select(rank, Area.SCRATCH, index, count);
  }

  public Block block(int rank, int id) {
    started = true;
    if (id < 0 || id >= Plan.MAX_BLOCKS / state.instances) {
      throw SourceLine.mistake(
          "there is no block %d: a rank's %d blocks leave each instance the ids 0 to %d"
              .formatted(id, Plan.MAX_BLOCKS, Plan.MAX_BLOCKS / state.instances - 1));
    }
    return new Block(state, state.requireRank(rank), id, id);
  }

  /** The plan in MSCCL++'s current format, once that very text is proved right. */
  public String toJson(Consumer<String> onWarning) {
    List<OrderedRank> ranks = ordered();
    String json = PlanWriter.write(state, ranks);
    switch (Verifier.verify(PlanReader.parse(json))) {
      case PlanVerdict.Proved proved -> proved.warnings().forEach(onWarning);
      case PlanVerdict.Refuted refuted ->
          throw RanksumException.wrong(atItsLines(refuted.finding(), ranks));
    }
    return json;
  }

  /** The plan, right or wrong. */
  public String toUnverifiedJson() {
    return PlanWriter.write(state, ordered());
  }

  private List<OrderedRank> ordered() {
    return state.traces.stream().map(OrderedRank::of).toList();
  }

  private String atItsLines(PlanDefect finding, List<OrderedRank> ranks) {
    String place = state.name;
    StringBuilder origins = new StringBuilder();
    for (var site : finding.sites()) {
      Op op = ranks.get(site.rank()).blocks().get(site.block() / state.instances).get(site.step());
      List<String> lines = op.lines.stream().map(SourceLine::toString).toList();
      place = origins.isEmpty() ? lines.getFirst() : place;
      origins
          .append("\n  ")
          .append(site)
          .append(" comes from ")
          .append(String.join(" and ", lines));
    }
    return place + ": " + finding + origins;
  }

  private Chunks select(int rank, Area area, int index, int count) {
    started = true;
    int length = area == Area.SCRATCH ? Plan.MAX_CHUNKS / state.instances : state.chunks;
    if (count < 1) {
      throw SourceLine.mistake("a run has at least 1 chunk, not " + count);
    }
    Chunks chunks = new Chunks(new Operand(state.requireRank(rank), area, index, false), count);
    if (index < 0 || index > length - count) {
      throw SourceLine.mistake(
          "out of range: %s; its chunks are 0 to %d".formatted(chunks, length - 1));
    }
    return chunks;
  }

  private ProgramState unstarted() {
    if (started) {
      throw SourceLine.mistake("settings must come before the first chunk or block is named");
    }
    return state;
  }

  private static int within(String what, int value, int least, int most) {
    if (value < least || value > most) {
      throw SourceLine.mistake(
          "%s must be from %d to %d, not %d".formatted(what, least, most, value));
    }
    return value;
  }
}
