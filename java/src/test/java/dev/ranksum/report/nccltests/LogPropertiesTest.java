package dev.ranksum.report.nccltests;

import static dev.ranksum.report.nccltests.Logs.read;
import static dev.ranksum.report.nccltests.Logs.sample;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;

/** However a log is mangled, it never reads better than it was. */
@PropertyDefaults(tries = 300)
class LogPropertiesTest {
  private static final String BASE = sample("base.log");
  private static final List<String> CLEAN =
      Stream.of("base", "current", "no-root-column", "per-iteration", "log-allreduce-then-alltoall")
          .map(name -> sample(name + ".log"))
          .toList();
  private static final List<String> FAILED =
      List.of(
          sample("log-crashed-round-then-clean-round.log"),
          sample("log-crashed-mid-row.log"),
          sample("log-init-failure.log"),
          sample("log-min-bw-failed.log"),
          sample("log-wrong-half-row-then-hang.log") + "\n",
          BASE.replace("0.10      0\n", "0.10  1e+06\n").replace("0 OK", "1 FAILED"),
          sample("no-root-column.log").replace("0 OK", "2 FAILED"),
          BASE.substring(0, BASE.indexOf("# Out")));

  @Provide
  Arbitrary<String> failed() {
    return Arbitraries.of(FAILED);
  }

  @Provide
  Arbitrary<String> logs() {
    return Arbitraries.of(Stream.concat(CLEAN.stream(), FAILED.stream()).toList());
  }

  /** Each has a %s for the line. */
  @Provide
  Arbitrary<String> wrappers() {
    return Arbitraries.of(
        "%s",
        " 12: %s",
        "    17\t%s",
        "1767323045.123456 %s",
        "[1,0]<stdout>:%s",
        "[job-1@0,0]<stdout>: %s",
        "2026-01-02T03:04:05.123456789Z stdout F %s",
        "Jan 02 03:04:05 10.0.0.7 mpirun[4100]: %s",
        "[pod/nccl-launcher-x7/nccl] %s",
        "\033[36m(head, rank=0, pid=100)\033[0m %s\033[0m",
        "#12 3.141 %s",
        "> %s",
        "{\"log\":\"%s\\n\",\"stream\":\"stdout\"}");
  }

  @Provide
  Arbitrary<String> intrusions() {
    return Arbitraries.of(
        "[1,0]<stdout>:",
        "Fri Jan  2 03:04:05 2026[1,0]<stdout>:",
        "\n",
        "9a417c00f03b:100:100 [0] NCCL INFO Channel 00/02 :    0   1   2   3\n",
        "\nnode-a:100:100 [0] NCCL INFO Channel 01/08 : 1024 1025 1026 1027\n",
        "[1767323045.123456] [node-a:100  :0] ucp_context.c:1 UCX  WARN  no device\n",
        "NCCL version 2.28.3+cuda13.0\nload 1.50 2.25 0.75 4\n");
  }

  /** A refused file is no pass, but it must not stand for wrong results. */
  private static Status outcome(String log) {
    try {
      return read(log).outcome();
    } catch (RanksumException _) {
      return Status.ERROR;
    }
  }

  private static String joined(List<String> lines) {
    return String.join("\n", lines) + "\n";
  }

  @Example
  void aFailedLogCutAnywhereIsNoPass() {
    for (String log : FAILED) {
      for (int end = Math.max(0, log.length() - 400); end < log.length(); end++) {
        String cut = log.substring(0, end);
        assertThat(outcome(cut)).as(cut).isNotEqualTo(Status.PASS);
      }
    }
  }

  @Property
  void reorderedLinesAreNoPass(@ForAll("failed") String log, @ForAll Random random) {
    List<String> lines = new ArrayList<>(log.lines().toList());
    for (int swaps = 1 + random.nextInt(3); swaps > 0; swaps--) {
      Collections.swap(lines, random.nextInt(lines.size()), random.nextInt(lines.size()));
    }

    assertNoBetter(joined(lines), outcome(log));
  }

  @Property
  void repeatedLinesAreNoBetter(@ForAll("failed") String log, @ForAll Random random) {
    List<String> lines = new ArrayList<>(log.lines().toList());
    int from = random.nextInt(lines.size());
    List<String> again = List.copyOf(lines.subList(from, random.nextInt(from, lines.size()) + 1));
    lines.addAll(random.nextInt(lines.size() + 1), again);

    assertNoBetter(joined(lines), outcome(log));
  }

  @Property
  void twoLogsInTurnAreAsBadAsTheWorse(@ForAll("logs") String one, @ForAll("logs") String other) {
    assertThat(outcome(one + other)).isEqualTo(outcome(one).worst(outcome(other)));
  }

  @Property
  void twoLogsMixedAreNoPass(
      @ForAll("failed") String one, @ForAll("logs") String other, @ForAll Random random) {
    List<String> lines = new ArrayList<>(other.lines().toList());
    int at = 0;
    for (String line : one.lines().toList()) {
      at = Math.min(lines.size(), at + (random.nextInt(4) == 0 ? random.nextInt(8) : 0));
      lines.add(at++, line);
    }

    assertThat(outcome(joined(lines))).as(joined(lines)).isNotEqualTo(Status.PASS);
  }

  @Property
  void prefixesAndOutputBetweenThePartsChangeNothing(
      @ForAll("logs") String log,
      @ForAll("wrappers") String wrapper,
      @ForAll("intrusions") String intrusion) {
    String parted =
        log.replaceAll("(?m)^( +\\d+ +\\d+ +float +\\w+(?: +-1)?)(?=  )", "$1" + intrusion)
            .replaceAll(
                "( +[\\d.]+ +[\\d.]+ +[\\d.]+ +(?:0|\\de[+-]\\d\\d))(?=  +\\d+\\.\\d)",
                "$1" + intrusion);
    String wrapped =
        parted.lines().map(wrapper::formatted).collect(Collectors.joining("\n", "", "\n"));

    assertThat(outcome(wrapped)).as(wrapped).isEqualTo(outcome(log));
    assertThat(read(wrapped).cases())
        .filteredOn(each -> each.timeUs() != null)
        .isEqualTo(read(log).cases().stream().filter(each -> each.timeUs() != null).toList());
  }

  private static void assertNoBetter(String mangled, Status was) {
    Status now = outcome(mangled);
    assertThat(now).as(mangled).isNotEqualTo(Status.PASS);
    if (was == Status.WRONG || was == Status.ERROR) {
      assertThat(now).as(mangled).isGreaterThanOrEqualTo(was);
    }
  }
}
