package dev.ranksum.scenario.doctor;

import static dev.ranksum.report.Words.number;

import dev.ranksum.data.Status;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How fast a link must be: within fixed limits, and not far behind the others of its kind. */
final class SpeedLimits {
  /** Half of what gigabit Ethernet carries. */
  private static final double LEAST_GBS = 0.05;

  private static final double MOST_LATENCY_US = 5000;
  private static final double FACTOR_ON_GPUS = 2;
  private static final double FACTOR_ON_CPUS = 20;

  /** A switch or two more on the way is no fault, so latency gets more room. */
  private static final double LATENCY_ROOM = 2;

  private final DoctorOptions options;
  private final JobFacts allocation;
  private final Map<String, LinkReading> typical = new HashMap<>();

  SpeedLimits(
      DoctorOptions options, JobFacts allocation, Collection<PairMeasurement> measurements) {
    this.options = options;
    this.allocation = allocation;
    Map<String, List<LinkReading>> byKind = new HashMap<>();
    for (PairMeasurement each : measurements) {
      if (each.overall().status() == Status.PASS) {
        byKind
            .computeIfAbsent(allocation.kindOf(each.pair()), _ -> new ArrayList<>())
            .add(each.overall());
      }
    }
    byKind.forEach((kind, readings) -> typical.put(kind, bestQuartile(readings)));
  }

  /** Not the median, since one bad node of three spoils most of the links. */
  private static LinkReading bestQuartile(List<LinkReading> readings) {
    int place = (readings.size() - 1) / 4;
    double[] latencies = readings.stream().mapToDouble(LinkReading::latencyUs).sorted().toArray();
    double[] bandwidths =
        readings.stream().mapToDouble(LinkReading::bandwidthGbs).sorted().toArray();
    return LinkReading.timed(latencies[place], bandwidths[bandwidths.length - 1 - place]);
  }

  /** The measurement as one reading, whose status is slow if it falls short. */
  LinkReading judge(PairMeasurement measurement) {
    LinkReading found = measurement.overall();
    String shortfall = found.status() == Status.PASS ? shortfall(measurement, found) : "";
    return shortfall.isEmpty()
        ? found
        : new LinkReading(Status.SLOW, found.latencyUs(), found.bandwidthGbs(), shortfall);
  }

  private String shortfall(PairMeasurement measurement, LinkReading found) {
    RankPair pair = measurement.pair();
    boolean gpus = !allocation.of(pair.low()).device().onHost() && !allocation.sharesGpus();
    double factor = limit(pair, options.slowFactor(), gpus ? FACTOR_ON_GPUS : FACTOR_ON_CPUS);
    double leastGbs = limit(pair, options.minBandwidthGbs(), LEAST_GBS);
    double mostUs = limit(pair, options.maxLatencyUs(), MOST_LATENCY_US);
    LinkReading others = typical.getOrDefault(allocation.kindOf(pair), found);
    double gbs = found.bandwidthGbs();
    double micros = found.latencyUs();
    boolean behind = gbs * factor < others.bandwidthGbs();
    if (behind || gbs < leastGbs) {
      return number(gbs)
          + " GB/s"
          + measurement.slowDirection()
          + (behind
              ? " where others reach " + number(others.bandwidthGbs())
              : ", under the limit of " + number(leastGbs) + " (--min-bandwidth)");
    }
    boolean late = micros > LATENCY_ROOM * factor * others.latencyUs();
    if (late || micros > mostUs) {
      return "a latency of "
          + number(micros)
          + " us"
          + (late
              ? " where others have " + number(others.latencyUs())
              : ", over the limit of " + number(mostUs) + " (--max-latency)");
    }
    return "";
  }

  /** NaN, which no figure falls short of, where a time shows only who else used the device. */
  private double limit(RankPair pair, @Nullable Double given, double byDefault) {
    return Objects.requireNonNullElse(given, allocation.isRealLink(pair) ? byDefault : Double.NaN);
  }
}
