package dev.ranksum.cli;

import dev.ranksum.data.RanksumException;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.memory.Memory;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "memory",
    description = "Measure the device memory that communicators take, and look for leaks.",
    footer = {
      "  ranksum -np 8 memory --backend ll,nccl",
      "  ranksum -np 8 memory --groups 4 --group-ranks 0-3 --cycles 10"
    })
final class MemoryCommand extends JobCommand {
  private static final int MOST_GROUPS = 256;
  private static final int MOST_CYCLES = 1000;
  private static final Pattern RANKS =
      Pattern.compile("\\s*(\\d{1,5})\\s*(?:-\\s*(\\d{1,5})\\s*)?");

  @Option(
      names = "--groups",
      paramLabel = "N",
      description = "Communicators to open beside the world's (default 2).")
  int groups = 2;

  @Option(
      names = "--group-ranks",
      paramLabel = "LIST",
      description = "Their members, such as 0,2 or 0-3 (default: all ranks).")
  @Nullable String groupRanks;

  @Option(
      names = "--count",
      paramLabel = "N",
      description = "Floats to all-reduce on each communicator (default 32M).")
  String count = "32M";

  @Option(
      names = "--cycles",
      paramLabel = "N",
      description = "Open and close them all N times, and fail if memory grows (default 1).")
  int cycles = 1;

  @Override
  Scenario scenario() {
    long floats = CaseOptions.parseCount(count);
    if (floats == 0) {
      throw RanksumException.badInput("--count 0 would leave nothing to check");
    }
    if (groupRanks != null && groups == 0) {
      throw RanksumException.badInput("--group-ranks needs --groups of 1 or more");
    }
    return new Memory(
        Bounds.within("--groups", groups, 0, MOST_GROUPS),
        groupRanks == null ? List.of() : ranks(groupRanks),
        floats,
        Bounds.within("--cycles", cycles, 1, MOST_CYCLES));
  }

  private static List<Integer> ranks(String list) {
    return Arrays.stream(list.split(",", -1))
        .flatMapToInt(item -> range(item, list))
        .distinct()
        .sorted()
        .boxed()
        .toList();
  }

  private static IntStream range(String item, String list) {
    Matcher range = RANKS.matcher(item);
    if (range.matches()) {
      int first = Integer.parseInt(range.group(1));
      int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
      if (first <= last) {
        return IntStream.rangeClosed(first, last);
      }
    }
    throw RanksumException.badInput(
        "--group-ranks takes ranks and rising ranges, such as 0,2,4-7, not '" + list + "'");
  }
}
