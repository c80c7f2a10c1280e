package dev.ranksum.plan.verify;

import static dev.ranksum.plan.verify.PlanDefect.Kind.RACE;
import static dev.ranksum.plan.verify.PlanDefect.Kind.RUN_AHEAD;

import dev.ranksum.plan.Area;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.Site;
import java.util.Arrays;
import java.util.BitSet;

/** Requires an order between any two accesses to a cell of which one writes. */
final class Races {
  private static final int NONE = -1;

  private final Plan plan;
  private final CellNumbering cells;
  private final HappensBefore order;
  private final Accesses accesses;
  private final LaunchOrder launches;

  // By cell, as numbers of accesses. The reads since a cell's last write are a linked list.
  private final int[] firstWrite;
  private final int[] lastWrite;
  private final int[] lastRead;
  private final int[] readBefore;
  private final BitSet rewritten = new BitSet();

  Races(Plan plan, CellNumbering cells, HappensBefore order, Accesses accesses) {
    this.plan = plan;
    this.cells = cells;
    this.order = order;
    this.accesses = accesses;
    launches = new LaunchOrder(order, plan.ranks().size());
    firstWrite = new int[cells.count()];
    Arrays.fill(firstWrite, NONE);
    lastWrite = firstWrite.clone();
    lastRead = firstWrite.clone();
    readBefore = new int[accesses.size()];
  }

  void checkOneLaunch() {
    for (int access = 0; access < accesses.size(); access++) {
      if (writes(access)) {
        write(access, accesses.cell(access));
      } else {
        read(access, accesses.cell(access));
      }
    }
    for (int access = 0; access < accesses.size(); access++) {
      checkAgainstCaller(access, cells.at(accesses.cell(access)));
    }
  }

  private void read(int access, int cell) {
    int event = accesses.event(access);
    int write = lastWrite[cell];
    boolean flagProvesIt = accesses.kind(access) == Accesses.POLL && !rewritten.get(cell);
    if (write != NONE
        && !flagProvesIt
        && !order.publishes(accesses.event(write), event)
        && !followsPoll(cell, event)) {
      throw race(write, access);
    }
    readBefore[access] = lastRead[cell];
    lastRead[cell] = access;
  }

  private boolean followsPoll(int cell, int event) {
    for (int read = lastRead[cell]; read != NONE; read = readBefore[read]) {
      if (accesses.kind(read) == Accesses.POLL && order.precedes(accesses.event(read), event)) {
        return true;
      }
    }
    return false;
  }

  private void write(int access, int cell) {
    int event = accesses.event(access);
    for (int read = lastRead[cell]; read != NONE; read = readBefore[read]) {
      if (!order.precedes(accesses.event(read), event)) {
        throw race(read, access);
      }
    }
    if (lastWrite[cell] == NONE) {
      firstWrite[cell] = access;
    } else {
      // A write that has been read has landed.
      if (lastRead[cell] == NONE && !order.publishes(accesses.event(lastWrite[cell]), event)) {
        throw race(lastWrite[cell], access);
      }
      rewritten.set(cell);
    }
    lastWrite[cell] = access;
    lastRead[cell] = NONE;
  }

  /** A rank's input and output are its caller's, before its kernel starts and after it ends. */
  private void checkAgainstCaller(int access, Operand chunk) {
    if (chunk.area() == Area.SCRATCH) {
      return;
    }
    int event = accesses.event(access);
    if (!launches.followsStart(event, chunk.rank())) {
      throw RACE.because(
          "%s %s %s, but nothing orders that after the start of rank %s's launch: its"
              + " caller may still be using the buffer",
          site(access), verb(access), chunk, chunk.rank());
    }
    if (!launches.precedesEnd(event, lastWrite[accesses.cell(access)] == access, chunk.rank())) {
      throw RACE.because(
          "%s %s %s, but nothing orders that before the end of rank %s's launch, after %s,"
              + " when its caller may refill the buffer",
          site(access), verb(access), chunk, chunk.rank(), order.lastSiteOf(chunk.rank()));
    }
  }

  /**
   * For a plan whose result is right. Every rank's result needs every rank to have started, so no
   * rank is ever two launches ahead, and two halves of scratch never meet.
   */
  void checkNextLaunch() {
    for (int cell = 0; cell < cells.count(); cell++) {
      if (firstWrite[cell] == NONE || cells.at(cell).area() != Area.SCRATCH) {
        continue;
      }
      if (lastRead[cell] == NONE) {
        requireOver(lastWrite[cell], firstWrite[cell]);
      }
      for (int read = lastRead[cell]; read != NONE; read = readBefore[read]) {
        requireOver(read, firstWrite[cell]);
      }
    }
  }

  private void requireOver(int last, int nextWrite) {
    int event = accesses.event(last);
    Operand chunk = cells.at(accesses.cell(last));
    if (!launches.precedesSomeEnd(event)) {
      throw RUN_AHEAD.because(
          "%s %s %s through the proxy, and nothing waits for that, so it can happen during"
              + " any later launch",
          site(last), verb(last), chunk);
    }
    Plan.Alternation alternation = plan.settings().alternation();
    if (!alternation.covers(chunk)
        && !launches.precedesNextLaunch(event, writes(last), accesses.event(nextWrite))) {
      throw RUN_AHEAD.because(
          "when it runs one launch ahead, %s writes %s while %s still %s %s",
          site(nextWrite),
          chunk,
          site(last),
          verb(last),
          alternation == Plan.Alternation.PACKETS
              ? "it. In the old format only packets have two halves; end with a signal and a wait"
              : "it. Use double scratch, or end with a signal and a wait");
    }
  }

  private Refutation race(int first, int second) {
    Site one = site(first);
    Site other = site(second);
    String why = "nothing orders them";
    if (order.precedes(accesses.event(first), accesses.event(second))) {
      why = "only packets or relaxed signals order them, which do not make other writes visible";
    } else if (accesses.kind(second) == Accesses.POLL) {
      why = "the chunk is written twice in a launch, so its flags do not tell which write is there";
    } else if (one.rank() == other.rank() && one.block() == other.block()) {
      boolean byThreads =
          order.isRunByBlock(accesses.event(first)) && order.isRunByBlock(accesses.event(second));
      why =
          byThreads
              ? "no nop joins the block's threads between them"
              : "no nop or flush orders the proxy's copy";
    }
    return RACE.because(
        "%s %s %s and %s %s it; %s",
        one, verb(first), cells.at(accesses.cell(first)), other, verb(second), why);
  }

  private boolean writes(int access) {
    return accesses.kind(access) == Accesses.WRITE;
  }

  private String verb(int access) {
    return writes(access) ? "writes" : "reads";
  }

  private Site site(int access) {
    return order.site(accesses.event(access));
  }
}
