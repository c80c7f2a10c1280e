package dev.ranksum.scenario.locate;

import dev.ranksum.data.RanksumException;
import dev.ranksum.report.NodeVerdict;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.Words;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Hands the confirmed nodes to the scheduler: as files, and on request by draining them. */
final class NodeDrain {
  static final String BAD_NODES = "bad-nodes.txt";
  static final String SCRIPT = "drain.sh";

  private final List<NodeVerdict> bad;
  private final Path directory;

  NodeDrain(List<NodeVerdict> verdicts, Path directory) {
    bad = verdicts.stream().filter(node -> node.status().isBad()).toList();
    this.directory = directory;
  }

  private List<String> command(NodeVerdict node) {
    return Slurm.drainCommand(
        node.name(),
        "ranksum: " + node.status().label() + ", see " + Words.printable(directory.toString()));
  }

  List<String> lines() {
    return bad.stream().map(this::command).map(Words::command).toList();
  }

  void writeFiles() {
    write(BAD_NODES, bad.stream().map(NodeVerdict::name).toList());
    write(SCRIPT, lines());
  }

  private void write(String name, List<String> lines) {
    String text = lines.stream().map(line -> line + "\n").collect(Collectors.joining());
    OutputFiles.replace(directory.resolve(name), out -> out.write(text));
  }

  /** Drains them all, or none if they are more than {@code most}. Returns those that it drained. */
  List<String> drain(int most, Consumer<List<String>> scontrol, Consumer<String> warn) {
    if (bad.size() > most) {
      warn.accept(
          "no node was drained: %s to drain, and --max-drain allows %s. Read the evidence, and then run %s"
              .formatted(Words.count(bad.size(), "node"), most, directory.resolve(SCRIPT)));
      return List.of();
    }
    List<String> drained = new ArrayList<>();
    for (NodeVerdict node : bad) {
      try {
        scontrol.accept(command(node));
        drained.add(node.name());
      } catch (RanksumException e) {
        warn.accept(node.name() + " was not drained: " + e.getMessage());
      }
    }
    return drained;
  }
}
