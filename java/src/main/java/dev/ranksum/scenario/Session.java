package dev.ranksum.scenario;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.execute.RankContext;
import dev.ranksum.report.ResultRecorder;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;

/** What one rank of a started job works with. It belongs to that rank's thread. */
public interface Session extends RankContext {

  /** As {@code --backend} lists them. */
  List<Backend> backends();

  /** The timeout, {@code --algorithm} and {@code --tuning}. */
  CommunicatorOptions communicatorOptions();

  /** Whether any two ranks are on one GPU. */
  boolean sharesGpus();

  /** Standard output on rank 0; elsewhere it discards. */
  PrintStream out();

  /** Rank 0's recorder. On other ranks it writes nothing, so every rank may call it. */
  ResultRecorder results();

  /** Where rank 0 writes result.json. */
  Path outDirectory();

  /**
   * Says which case is starting, and counts as progress. A hang or an error is recorded against it,
   * and so is a scenario that ends without having added a case since.
   */
  void enter(String backend, String caseName);

  /** Collective. Every rank's value, by rank, passed as JSON. */
  <T> List<T> gather(T value, Class<T> type);

  /** Collective. As {@link #gather(Object, Class)}, for a record, string or number. */
  @SuppressWarnings("unchecked") // An object's class is the class of its type.
  default <T> List<T> gather(T value) {
    return gather(value, (Class<T>) value.getClass());
  }

  /** Such as "rank 3 (node-b, GPU 3)". */
  String describeRank(int rank);

  /**
   * A shell command that runs {@code arguments}, a command and its options, on a job of this shape.
   * It adds the ranks, device, nodes, seed and other common options that they do not give.
   */
  String reproducer(List<String> arguments);
}
