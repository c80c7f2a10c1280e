package dev.ranksum.report;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One case: what was run, and how it ended.
 *
 * @param backend as written after {@code --backend}; null for a floor or a check of the machine
 * @param name what tells this case from others with the same type, operation, size, placement and
 *     method, such as a pattern or a forced algorithm; the same in every run
 * @param algorithm the one that ran
 * @param collective null stands for all-reduce
 * @param root null unless the collective has one
 * @param method how it was timed; times are compared only within one method
 * @param algbwGbs bytes over time, in 10^9 bytes per second
 * @param checkedCalls how many calls were judged; 0 for a case that was timed but not checked
 * @param note why it is unsupported, or anything else to show beside it
 */
public record CaseResult(
    @Nullable String backend,
    @Nullable String name,
    @Nullable String algorithm,
    @Nullable String collective,
    @Nullable Integer root,
    @Nullable String type,
    @Nullable String op,
    @Nullable Long count,
    @Nullable Long bytes,
    @Nullable Boolean inPlace,
    Status status,
    @Nullable String method,
    @Nullable Timing timeUs,
    @Nullable Double algbwGbs,
    @Nullable Double busbwGbs,
    long checkedCalls,
    long wrongElements,
    @Nullable String note,
    List<Failure> failures,
    Map<String, Object> details) {

  private static final String ALL_REDUCE = "all_reduce";

  public CaseResult {

    Objects.requireNonNull(status, "a case has no status");
    if (wrongElements > 0) {
      status = Status.WRONG;
    } else if (!failures.isEmpty() && status.worst(Status.PASS) == Status.PASS) {
      status = Status.ERROR;
    }
    failures = List.copyOf(failures);
    details =
        details.isEmpty() ? Map.of() : Collections.unmodifiableMap(new LinkedHashMap<>(details));
  }

  /** Starts a case of a back end. It is incomplete until it is given a status. */
  public static Builder of(String backend) {
    Builder builder = new Builder();
    builder.backend = backend;
    return builder;
  }

  /** Starts a case that belongs to no back end: a floor, or a check of the machine. */
  public static Builder named(String name) {
    return new Builder().name(name);
  }

  /** Identifies the case across runs and resumptions; the outcome and algorithm are no part. */
  public String key() {
    return backend + "|" + keyWithinBackend();
  }

  /**
   * An all-reduce's key does not name the collective, as in results from before there were others.
   */
  public String keyWithinBackend() {
    String key = name + "|" + type + "|" + op + "|" + bytes + "|" + inPlace + "|" + method;
    return isOtherCollective() ? key + "|" + collective + "|" + root : key;
  }

  /** Null for a case that makes no call, such as a check of the machine. */
  public @Nullable String collectiveOrDefault() {
    return collective == null && op != null ? ALL_REDUCE : collective;
  }

  private boolean isOtherCollective() {
    return collective != null && !collective.equals(ALL_REDUCE);
  }

  /** For people, without the back end: {@code exact, float sum, 4 KiB, in place}. */
  public String title() {
    return describe(bytes);
  }

  /** The title less the size, which the cases along one curve of a chart share. */
  public String curve() {
    return describe(null);
  }

  private String describe(@Nullable Long size) {
    if (name != null && type != null && name.contains(type)) {
      return name; // A sweep's name says it all.
    }
    String title =
        Stream.of(
                isOtherCollective() ? collective + (root == null ? "" : " root " + root) : null,
                name,
                type == null ? op : type + (op == null || op.equals("none") ? "" : " " + op),
                size == null ? null : Sizes.format(size),
                Boolean.TRUE.equals(inPlace) ? "in place" : null,
                method)
            .filter(Objects::nonNull)
            .collect(Collectors.joining(", "));
    return title.isEmpty() ? "the run" : title;
  }

  /** The first diagnosis, else the note, else the status. */
  public String explanation() {
    return failures.isEmpty()
        ? Objects.requireNonNullElse(note, status.label())
        : failures.getFirst().diagnosis();
  }

  /** Whether it ended in anything but a pass or a refusal. */
  public boolean failed() {
    return status != Status.PASS && status != Status.UNSUPPORTED;
  }

  public Builder toBuilder() {
    return new Builder(this);
  }

  /** Collects a case's fields. */
  public static final class Builder {
    private @Nullable String backend;
    private @Nullable String name;
    private @Nullable String algorithm;
    private @Nullable String collective;
    private @Nullable Integer root;
    private @Nullable String type;
    private @Nullable String op;
    private @Nullable Long count;
    private @Nullable Long bytes;
    private @Nullable Boolean inPlace;
    private @Nullable Status status;
    private @Nullable String method;
    private @Nullable Timing timeUs;
    private @Nullable Double algbwGbs;
    private @Nullable Double busbwGbs;
    private long checkedCalls;
    private long wrongElements;
    private @Nullable String note;
    private final List<Failure> failures = new ArrayList<>();
    private final Map<String, Object> details = new LinkedHashMap<>();

    private Builder() {}

    private Builder(CaseResult from) {
      backend = from.backend;
      name = from.name;
      algorithm = from.algorithm;
      collective = from.collective;
      root = from.root;
      type = from.type;
      op = from.op;
      count = from.count;
      bytes = from.bytes;
      inPlace = from.inPlace;
      status = from.status == Status.INCOMPLETE ? null : from.status;
      method = from.method;
      timeUs = from.timeUs;
      algbwGbs = from.algbwGbs;
      busbwGbs = from.busbwGbs;
      checkedCalls = from.checkedCalls;
      wrongElements = from.wrongElements;
      note = from.note;
      failures.addAll(from.failures);
      details.putAll(from.details);
    }

    public Builder name(String value) {
      name = value;
      return this;
    }

    public Builder algorithm(@Nullable String value) {
      algorithm = value;
      return this;
    }

    /** Sets the collective, root, type, operation, count and bytes. */
    public Builder call(Call call, int ranks) {
      Collective kind = call.collective();
      return collective(kind.id(), kind.hasRoot() ? call.root() : null)
          .call(call.type().label(), kind.reduces() ? call.op().label() : "none", call.count())
          .bytes(call.bytes(ranks));
    }

    /** The same for an all-reduce. */
    public Builder call(ElementType elementType, ReduceOp reduceOp, long elements) {
      return call(elementType.label(), reduceOp.label(), elements)
          .bytes(elements * elementType.bytes());
    }

    /** As read from another tool, whose types may be unknown here. Leaves the bytes unset. */
    public Builder call(String typeName, String opName, long elements) {
      type = typeName;
      op = opName;
      count = elements;
      return this;
    }

    public Builder collective(String label, @Nullable Integer rootRank) {
      collective = label;
      root = rootRank;
      return this;
    }

    public Builder bytes(long value) {
      bytes = value;
      return this;
    }

    public Builder inPlace(boolean value) {
      inPlace = value;
      return this;
    }

    /** Keeps the most severe of the statuses given, so that a pass cannot hide a failure. */
    public Builder status(Status value) {
      status = status == null ? value : status.worst(value);
      return this;
    }

    /** A refusal by the back end, which is an error if the user asked for this case by name. */
    public Builder unsupported(String reason, boolean askedByName) {
      return askedByName
          ? failure(Status.ERROR, Failure.of("refused", reason, null))
          : note(reason).status(Status.UNSUPPORTED);
    }

    public Builder failure(Status severity, Failure failure) {
      failures.add(failure);
      return status(severity);
    }

    public Builder checked(long calls, long wrong) {
      checkedCalls = calls;
      wrongElements = wrong;
      return this;
    }

    /** Names the timing method before there is a time, so that the key is whole. */
    public Builder method(String value) {
      method = value;
      return this;
    }

    public Builder timed(String timingMethod, Timing timing) {
      timeUs = timing;
      return method(timingMethod);
    }

    /** In 10^9 bytes per second. */
    public Builder bandwidth(double algorithmGbs, double busGbs) {
      algbwGbs = Double.isFinite(algorithmGbs) ? Timing.rounded(algorithmGbs) : null;
      busbwGbs = Double.isFinite(busGbs) ? Timing.rounded(busGbs) : null;
      return this;
    }

    public Builder note(String value) {
      note = value;
      return this;
    }

    /** Adds a number, string, list, map or record; a record's fields are stored in snake case. */
    public Builder detail(String key, Object value) {
      details.put(key, ResultJson.plain(value));
      return this;
    }

    Builder withoutDetail(String key) {
      details.remove(key);
      return this;
    }

    public CaseResult build() {
      return new CaseResult(
          backend,
          name,
          algorithm,
          collective,
          root,
          type,
          op,
          count,
          bytes,
          inPlace,
          status == null ? Status.INCOMPLETE : status,
          method,
          timeUs,
          algbwGbs,
          busbwGbs,
          checkedCalls,
          wrongElements,
          note,
          failures,
          details);
    }
  }
}
