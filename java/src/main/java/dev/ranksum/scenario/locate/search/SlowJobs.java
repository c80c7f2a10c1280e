package dev.ranksum.scenario.locate.search;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Judges each job's times against its like: the round's jobs on as many equal nodes and hops. */
final class SlowJobs {
  /** A shorter delay is the host's scheduling, however short the call. */
  private static final double LEAST_DELAY_MICROS = 50;

  /** About five standard deviations, in units of the lower tercile of the deviations. */
  private static final int SCATTERS = 12;

  private record Like(int round, int nodes, String model, long sharedSwitches) {}

  /** The time of a healthy job, and how many times that is still not slow. */
  private record Usual(double micros, double limit) {}

  private SlowJobs() {}

  /** A sample for each passing job that has a like. {@code limit} is a ratio, such as 1.25. */
  static List<JobSample> judge(List<FleetNode> fleet, List<JobOutcome> jobs, double limit) {
    List<JobSample> samples = new ArrayList<>();
    jobs.stream()
        .filter(job -> !job.failed() && !job.micros().isEmpty())
        .filter(job -> job.models().stream().distinct().count() == 1)
        .collect(groupingBy(job -> like(fleet, job), LinkedHashMap::new, toList()))
        .values()
        .stream()
        .filter(alike -> alike.size() > 1)
        .forEach(
            alike -> {
              Map<String, Usual> usual = new HashMap<>();
              alike.forEach(job -> samples.add(judge(job, alike, usual, limit)));
            });
    return samples;
  }

  private static Like like(List<FleetNode> fleet, JobOutcome job) {
    List<String> first = fleet.get(job.nodes().getFirst()).switches();
    long shared =
        fleet.get(job.nodes().getLast()).switches().stream().filter(first::contains).count();
    return new Like(job.round(), job.nodes().size(), job.models().getFirst(), shared);
  }

  private static JobSample judge(
      JobOutcome job, List<JobOutcome> alike, Map<String, Usual> known, double limit) {
    JobSample worst = new JobSample(job, false, false, "");
    double worstRatio = 0;
    for (Map.Entry<String, Double> time : new TreeMap<>(job.micros()).entrySet()) {
      Usual usual = known.computeIfAbsent(time.getKey(), name -> usual(alike, name, limit));
      double ratio = time.getValue() / usual.micros();
      if (ratio > Math.max(usual.limit(), worstRatio)
          && time.getValue() - usual.micros() > LEAST_DELAY_MICROS) {
        String cause =
            "%s took %s us, where like jobs took %s us"
                .formatted(
                    time.getKey(), Words.number(time.getValue()), Words.number(usual.micros()));
        // Later rounds only serve as controls, and following up their noise would never end.
        boolean striking = job.round() <= 2 && ratio > Math.max(2, usual.limit() * usual.limit());
        worst = new JobSample(job, true, striking, cause);
        worstRatio = ratio;
      }
    }
    return worst;
  }

  private static Usual usual(List<JobOutcome> alike, String name, double limit) {
    double[] logs =
        alike.stream()
            .filter(job -> job.micros().containsKey(name))
            .mapToDouble(job -> Math.log(job.micros().getOrDefault(name, 0.0)))
            .toArray();
    double middle = lowerTercile(logs);
    double scatter = lowerTercile(Arrays.stream(logs).map(log -> Math.abs(log - middle)).toArray());
    // Of a few jobs, that deviation is as likely a slow node's as it is noise.
    double noise = logs.length < 2 * SCATTERS ? 1 : Math.exp(SCATTERS * scatter);
    return new Usual(Math.exp(middle), Math.max(limit, noise));
  }

  /** Not the median: a slow node slows its partner, so half the jobs are soon slow. */
  private static double lowerTercile(double[] values) {
    return Arrays.stream(values).sorted().toArray()[(values.length - 1) / 3];
  }
}
