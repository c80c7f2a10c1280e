package dev.ranksum.scenario.memory;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.MemoryUse;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.TextTable;
import dev.ranksum.scenario.timing.Comments;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Prints what {@code memory} finds for one back end, as it goes. */
record MemoryReport(PrintStream out, MemoryReader reader, String backend) {
  private static final TextTable TABLE =
      new TextTable("[#                               ]  [    by ranksum]  [      observed]");

  void printHeader() {
    out.printf("#%n# %s: MiB on the rank where each figure is largest%n", backend);
    if (!reader.isHost() && reader.sharers(0) > 1) {
      Comments.print(
          out, "The whole GPU's figures hold those of all " + reader.sharers(0) + " ranks on it");
    }
    out.println(TABLE.row("#", "by ranksum", reader.observedScope()));
  }

  void printChange(String what, List<HeldBytes> byRank) {
    HeldBytes largest = HeldBytes.largest(byRank);
    out.println(
        TABLE.row(
            what, (double) largest.own() / Sizes.MIB, (double) largest.observed() / Sizes.MIB));
  }

  void printUses(List<MemoryUse> byRank) {
    for (int rank = 0; rank < byRank.size(); rank++) {
      MemoryUse use = byRank.get(rank);
      out.println(
          ("MEMORY REPORT: rank %s, %s: allocated %s, reserved %s, peak allocated %s,"
                  + " peak reserved %s, device used %s, device total %s%s")
              .formatted(
                  rank,
                  backend,
                  gibibytes(use.allocated()),
                  gibibytes(use.reserved()),
                  gibibytes(use.peakAllocated()),
                  gibibytes(use.peakReserved()),
                  gibibytes(use.deviceUsed()),
                  gibibytes(use.deviceTotal()),
                  scope(rank)));
    }
  }

  void printAllocators(List<AllocatorUse> byRank) {
    for (int rank = 0; rank < byRank.size(); rank++) {
      List<String> figures = new ArrayList<>();
      byRank.get(rank).bytes().forEach((name, bytes) -> figures.add(name + " " + gibibytes(bytes)));
      if (!figures.isEmpty()) {
        out.printf(
            "MEMORY REPORT: rank %s, %s: %s%s%n",
            rank,
            backend,
            String.join(", ", figures),
            reader.isHost() ? " (it counts only GPU memory)" : "");
      }
    }
  }

  void printVerdict(CaseResult result) {
    Comments.printFailures(out, result);
    if (result.note() != null) {
      Comments.print(out, backend + ", " + result.name() + ": " + result.note());
    }
  }

  private String scope(int rank) {
    if (reader.isHost()) {
      return " (device figures are the whole machine's)";
    }
    int sharers = reader.sharers(rank);
    return sharers == 1
        ? ""
        : " (device figures are the whole GPU's, which " + sharers + " ranks share)";
  }

  private static String gibibytes(long bytes) {
    return String.format(Locale.ROOT, "%.3f GiB", (double) bytes / Sizes.GIB);
  }
}
