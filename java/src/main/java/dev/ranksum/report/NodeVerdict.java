package dev.ranksum.report;

import dev.ranksum.data.Labelled;
import dev.ranksum.data.Status;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a search for bad nodes made of one node.
 *
 * @param localRank the rank within the node that its failures point to, where they agree
 * @param gpu that rank's GPU
 * @param reproducer a command that repeats one of its bad jobs
 */
public record NodeVerdict(
    String name,
    Health status,
    String reason,
    @Nullable Integer localRank,
    @Nullable String gpu,
    @Nullable String reproducer) {

  public static final Comparator<NodeVerdict> WORST_FIRST =
      Comparator.comparing(NodeVerdict::status).reversed();

  private static final int NAMES_SHOWN = 5;

  /** From best to worst. */
  public enum Health implements Labelled {
    PASS(Status.PASS),
    /** No job could tell. */
    UNTESTED(Status.UNSUPPORTED),
    SUSPECT(Status.INCOMPLETE),
    SLOW(Status.SLOW),
    ERROR(Status.ERROR),
    HANG(Status.HANG),
    WRONG(Status.WRONG);

    private final Status nearest;

    Health(Status nearest) {
      this.nearest = nearest;
    }

    /** The status of a case that is shown in the same way. */
    public Status nearest() {
      return nearest;
    }

    /** Whether the node is confirmed to be bad. */
    public boolean isBad() {
      return compareTo(SUSPECT) > 0;
    }
  }

  public NodeVerdict {
    Objects.requireNonNull(name, "a node has no name");
    Objects.requireNonNull(status, "a node has no status");
    Objects.requireNonNull(reason, "a node's status has no reason");
  }

  public NodeVerdict(String name, Health status, String reason) {
    this(name, status, reason, null, null, null);
  }

  /** Such as {@code 6 nodes passed, 1 wrong, 1 suspect}. */
  public static String tally(List<NodeVerdict> nodes) {
    StringBuilder text =
        new StringBuilder(Words.count(count(nodes, Health.PASS), "node") + " passed");
    for (Health health : List.of(Health.values()).reversed()) {
      if (health != Health.PASS && count(nodes, health) > 0) {
        text.append(", ").append(count(nodes, health)).append(' ').append(health.label());
      }
    }
    return text.toString();
  }

  static String summary(List<NodeVerdict> nodes) {
    String bad = badOnes(nodes);
    return tally(nodes) + (bad.isEmpty() ? "" : "; bad: " + bad);
  }

  /** The first few confirmed nodes by name, worst first; empty if there is none. */
  public static String badOnes(List<NodeVerdict> nodes) {
    List<String> bad =
        nodes.stream()
            .filter(node -> node.status().isBad())
            .sorted(WORST_FIRST)
            .map(NodeVerdict::name)
            .toList();
    return Words.some(bad, NAMES_SHOWN);
  }

  static Status worstOf(List<NodeVerdict> nodes) {
    return nodes.stream()
        .map(NodeVerdict::status)
        .filter(Health::isBad)
        .map(Health::nearest)
        .reduce(Status.PASS, Status::worst);
  }

  static long count(List<NodeVerdict> nodes, Health health) {
    return nodes.stream().filter(node -> node.status() == health).count();
  }
}
