package dev.ranksum.scenario.locate;

import dev.ranksum.data.RanksumException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** What {@code scontrol} is asked and told. Outside an allocation it is asked nothing. */
public final class Slurm {
  private static final Pattern SWITCH =
      Pattern.compile(
          "(?m)^(?:Switch|Block)Name=(\\S+) (?:Level=(\\d{1,9}) )?.*?\\bNodes=([^\\s(]\\S*)");

  private Slurm() {}

  static List<String> allocation() {
    String nodes = System.getenv("SLURM_JOB_NODELIST");
    return nodes == null ? List.of() : expand(nodes).lines().toList();
  }

  private static String expand(String nodes) {
    return run(List.of("scontrol", "show", "hostnames", nodes));
  }

  static Map<String, List<String>> switchesByNode() {
    return System.getenv("SLURM_JOB_NODELIST") == null
        ? Map.of()
        : switchesByNode(run(List.of("scontrol", "show", "topology")), Slurm::expand);
  }

  /** Each node's switches, lowest first. {@code expand} gives a range of nodes one to a line. */
  static Map<String, List<String>> switchesByNode(String topology, UnaryOperator<String> expand) {
    Map<String, List<String>> byNode = new HashMap<>();
    Comparator<MatchResult> byLevel =
        Comparator.comparing(line -> line.group(2) == null ? 0 : Integer.parseInt(line.group(2)));
    for (MatchResult line : SWITCH.matcher(topology).results().sorted(byLevel).toList()) {
      for (String node : expand.apply(line.group(3)).lines().toList()) {
        byNode.computeIfAbsent(node, _ -> new ArrayList<>()).add(line.group(1));
      }
    }
    return byNode;
  }

  /** Fails now, rather than after the search, if there is no Slurm to drain nodes in. */
  public static void requireController() {
    run(List.of("scontrol", "show", "config"));
  }

  static List<String> drainCommand(String node, String reason) {
    return List.of("scontrol", "update", "NodeName=" + node, "State=DRAIN", "Reason=" + reason);
  }

  static String run(List<String> command) {
    String what = String.join(" ", command.subList(0, 3));
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      process.getOutputStream().close();
      String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      if (process.onExit().join().exitValue() != 0) {
        throw RanksumException.unfit(
            what + " failed: " + output.strip(), "Check Slurm, and your rights in it");
      }
      return output;
    } catch (IOException e) {
      throw RanksumException.unfit(
          "cannot run " + what + ": " + e.getMessage(), "Put Slurm's commands on PATH");
    }
  }
}
