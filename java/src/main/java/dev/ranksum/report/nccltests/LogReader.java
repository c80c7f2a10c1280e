package dev.ranksum.report.nccltests;

import dev.ranksum.data.Status;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads what nccl-tests prints, run by run. Launchers and log collectors put anything before a
 * line, so no pattern is tied to its start.
 */
final class LogReader {
  /** The parts of a run, in the order printed. One that comes out of turn starts the next run. */
  private enum Part {
    VERSION,
    PROGRAM,
    SETTINGS,
    RANKS,
    HEADER,
    ROWS,
    BOUNDS,
    AVERAGE
  }

  private static final int SHORTEST_TELLING_LINE = "0 0 half".length();
  private static final int LONGEST_QUOTE = 300;
  private static final Pattern COLOUR = Pattern.compile("(\\e|\\\\u001b)\\[[\\d;]{0,30}[A-Za-z]");
  private static final Pattern LIBRARY = Pattern.compile("nccl-library=(\\d{1,9})");
  private static final Pattern PROGRAM =
      Pattern.compile("Collective test (starting|concluded): ([\\w./-]{0,200})");
  private static final Pattern RANK =
      Pattern.compile(
          "Rank\\s++(\\d{1,6})\\s++(?:Group\\s++(\\d{1,9})\\s++)?Pid\\s++\\d++ on\\s++(\\S{1,255}) device\\s++(\\d{1,4}) \\[([^\\]]{0,40})\\] ?([^\\\\\"]{0,100})");
  private static final Pattern HEADER = Pattern.compile("size\\s++count\\s++type\\s[^\\\\\"]*");
  private static final Pattern BOUNDS = Pattern.compile("Out of bounds values\\s*+: (\\d)");
  private static final Pattern AVERAGE =
      Pattern.compile("Avg bus bandwidth\\s*+:\\s*+\\S*+\\s*+(F|OK)?");
  private static final Pattern OWN_FAILURE =
      Pattern.compile("Test (\\w{1,12} )?failure|Test (timeout) \\(|Invalid number of GPUs: ");

  private static final Pattern KILLED_TASK =
      Pattern.compile(" tasks? [\\d,-]++: (Killed|Abort|Terminated|Out Of)");

  /** How mpirun, Hydra, Slurm and the shell report a process that ended badly. */
  private static final List<String> BAD_EXITS =
      List.of(
          "exited with non-zero status",
          "a non-zero exit code",
          "BAD TERMINATION",
          "Exited with exit code");

  private static final List<String> DEATHS =
      List.of(
          "exited on signal",
          "Segmentation fault",
          "Bus error",
          "(core dumped)",
          "Process received signal",
          "Caught signal ",
          " CANCELLED AT ",
          "Job step aborted",
          "oom-kill event",
          "oom_kill event",
          "unable to launch the specified application",
          "error while loading shared libraries");

  private final RunMerger rounds;
  private ProgramRun round = new ProgramRun("line 1");
  private RowScanner rows;
  private @Nullable Part reached;
  private @Nullable PerfProgram mentioned;
  private long number;
  private boolean unfinished;
  private boolean unfinishedAlone;
  private int tablesOfRanksum;

  private LogReader(RunMerger rounds) {
    this.rounds = rounds;
    rows = new RowScanner(rounds);
  }

  /** The last line may have been cut unless the text is {@code terminated} by a line break. */
  static void read(Stream<String> lines, boolean terminated, RunMerger into) {
    LogReader log = new LogReader(into);
    for (Iterator<String> each = lines.iterator(); each.hasNext(); ) {
      String line = each.next().replace('\u00A0', ' ');
      log.number++;
      if (line.length() >= SHORTEST_TELLING_LINE) {
        log.line(COLOUR.matcher(line).replaceAll(""), terminated || each.hasNext());
      }
    }
    if (log.reached != null) {
      into.add(log.round);
    }
  }

  private String where() {
    return "line " + number;
  }

  private void line(String line, boolean whole) {
    boolean row = RowScanner.startsRow(line);
    if (row) {
      enter(Part.ROWS);
    }
    if (row || reached == Part.ROWS) {
      rows.scan(line, where(), round);
    }
    opening(line);
    closing(line, whole);
    failure(line);
  }

  private void enter(Part part) {
    boolean repeats = part == Part.RANKS || part == Part.ROWS;
    if (reached != null && part.compareTo(reached) < (repeats ? 0 : 1)) {
      if (!round.ended && !round.failed) {
        unfinished = true;
        unfinishedAlone |= round.members.size() == 1;
      }
      rounds.add(round);
      reached = null;
    }
    if (reached == null) {
      round = new ProgramRun(where());
      round.hint = mentioned;
      mentioned = null;
      rows = new RowScanner(rounds);
    }
    reached = part;
  }

  private void opening(String line) {
    Matcher found;
    if ((found = find(line, "nccl-library=", LIBRARY)) != null) {
      enter(Part.VERSION);
      rounds.environment.version("nccl", found.group(1));
    } else if ((found = find(line, "Collective test ", PROGRAM)) != null) {
      if (found.group(1).equals("starting")) {
        enter(Part.PROGRAM);
      }
      // A closing line may be cut, so it only names a run whose opening was lost.
      if (round.program.isEmpty()) {
        round.program = found.group(2);
      }
    } else if (line.contains("nThread ") && line.contains("nGpus")) {
      enter(Part.SETTINGS);
      round.graph = setting(line, "graph: ") > 0;
      round.aggregated = setting(line, "agg iters: ");
      round.unaligned = setting(line, "unalign: ");
    } else if ((found = find(line, "Pid", RANK)) != null) {
      enter(Part.RANKS);
      round.member(
          Integer.parseInt(found.group(1)),
          Integer.parseInt(Objects.toString(found.group(2), "0")),
          found.group(3),
          Integer.parseInt(found.group(4)),
          found.group(5),
          found.group(6));
    } else if ((found = find(line, "algbw", HEADER)) != null) {
      enter(Part.HEADER);
      round.cpuTime = line.contains("cputime");
      rows.header(found.group());
    } else if (line.contains("Blocking Enabled")) {
      round.blocking = true;
    } else if (line.contains("# Back end: ") && ++tablesOfRanksum > 1) {
      rounds.damaged("this log of ranksum holds several tables. Compare its result.json");
    } else if (line.contains("_perf") && (reached == null || round.ended || round.failed)) {
      mentioned = PerfProgram.in(line);
    }
  }

  private void closing(String line, boolean whole) {
    Matcher found;
    if ((found = find(line, "Out of bounds values", BOUNDS)) != null) {
      if (reached != null && reached.compareTo(Part.BOUNDS) >= 0 && unfinished) {
        rounds.mixed(unfinishedAlone);
      }
      rows.requireWholeRow(where());
      enter(Part.BOUNDS);
      round.outOfBounds = !found.group(1).equals("0") || line.contains("FAILED");
    }
    if ((found = find(line, "Avg bus bandwidth", AVERAGE)) != null) {
      boolean tooSlow = "F".equals(found.group(1));
      // Scripts often print this line again, as their summary.
      if (reached == Part.BOUNDS) {
        reached = Part.AVERAGE;
        // A cut may have taken the word FAILED. Only in old logs is this line the last.
        round.ended = whole || found.group(1) != null || !rows.countsWrong();
        round.tooSlow = tooSlow;
      } else if (tooSlow) {
        rounds.fail(Status.SLOW, "slow", quote(line, found.start()));
      }
    }
    if (line.contains("# error: ")) {
      // This is NCCL's last warning, which a run that succeeds may also have.
      rounds.warn(quote(line, line.indexOf("# error: ")));
    }
  }

  private void failure(String line) {
    Matcher own =
        line.contains("Test ") || line.contains("GPUs: ") ? OWN_FAILURE.matcher(line) : null;
    if (own != null && own.find()) {
      // Each caller adds a line as the error returns through it; the first has the cause.
      if (!round.failed || !line.contains("Test failure")) {
        boolean hung = own.group(2) != null;
        rounds.fail(
            hung ? Status.HANG : Status.ERROR,
            hung ? "timeout" : "error",
            quote(line, own.start()));
      }
      round.failed = true;
    } else if (!round.failed) {
      // After closing lines that say FAILED, a bad exit says nothing new.
      int exit = round.outOfBounds || round.tooSlow ? -1 : indexOfAny(line, BAD_EXITS);
      int at = Math.max(exit, indexOfAny(line, DEATHS));
      if (at >= 0 || find(line, "srun: error: ", KILLED_TASK) != null) {
        rounds.fail(Status.ERROR, "crash", quote(line, at));
        round.failed = true;
      }
    }
  }

  private static int indexOfAny(String line, List<String> phrases) {
    return phrases.stream().mapToInt(line::indexOf).max().orElse(-1);
  }

  private String quote(String line, int at) {
    int start = Math.max(0, at - LONGEST_QUOTE / 2);
    String text = line.substring(start, Math.min(line.length(), start + LONGEST_QUOTE));
    return where() + ": " + text.strip().replaceAll("\\s+", " ");
  }

  /** Most lines are not nccl-tests' own, and the word rules them out faster than the pattern. */
  private static @Nullable Matcher find(String line, String word, Pattern pattern) {
    Matcher matcher = line.contains(word) ? pattern.matcher(line) : null;
    return matcher != null && matcher.find() ? matcher : null;
  }

  private static long setting(String line, String name) {
    Matcher value =
        line.contains(name) ? Pattern.compile(name + "(\\d{1,18})").matcher(line) : null;
    return value != null && value.find() ? Long.parseLong(value.group(1)) : 0;
  }
}
