package dev.ranksum.scenario.doctor;

import static java.util.stream.Collectors.joining;

import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.job.Place;
import dev.ranksum.report.Link;
import dev.ranksum.report.TextTable;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The allocation and the link matrices, as lines for a terminal. */
final class DoctorPrintout {
  private static final int MOST_RANKS_IN_MATRIX = 32;
  private static final int MOST_HOSTS = 128;

  private DoctorPrintout() {}

  /** Hosts with the same versions are listed together. */
  static List<String> allocation(JobFacts allocation) {
    List<String> lines = new ArrayList<>();
    Map<Map<String, String>, List<String>> alike = new LinkedHashMap<>();
    for (var host : allocation.hosts().entrySet()) {
      Map<String, String> versions = allocation.of(host.getValue().getFirst()).versions();
      alike.computeIfAbsent(versions, _ -> new ArrayList<>()).add(host.getKey());
    }
    alike.forEach(
        (versions, hosts) -> {
          lines.add("versions on " + SetupAudit.named(hosts));
          versions.forEach((name, version) -> lines.add("  %-14s %s".formatted(name, version)));
        });
    allocation.hosts().entrySet().stream()
        .limit(MOST_HOSTS)
        .forEach(host -> lines.addAll(host(allocation, host.getKey(), host.getValue())));
    if (allocation.hosts().size() > MOST_HOSTS) {
      lines.add("and " + Words.count(allocation.hosts().size() - MOST_HOSTS, "more host"));
    }
    return lines;
  }

  private static List<String> host(JobFacts allocation, String host, List<Place> ranks) {
    RankFacts first = allocation.of(ranks.getFirst());
    String ports =
        first.ports().stream()
            .map(p -> "%s %s %s".formatted(p.name(), p.layer(), p.active() ? p.rate() : "down"))
            .collect(joining(", "));
    List<String> lines = new ArrayList<>();
    lines.add(
        "%s: %s MiB free in /dev/shm; RDMA ports: %s"
            .formatted(
                host, first.sharedMemoryBytes() / Sizes.MIB, ports.isEmpty() ? "none" : ports));
    for (Place rank : ranks) {
      DeviceInfo device = allocation.of(rank).device();
      String gpu =
          "; GPU %s, %s, %s, %s"
              .formatted(
                  device.ordinal(),
                  device.name(),
                  device.uuid(),
                  device.underMps() ? "under MPS" : "no MPS");
      lines.add(
          "  rank %s: CPUs %s%s"
              .formatted(
                  rank.jobRank(), allocation.of(rank).cpus(), allocation.onGpus() ? gpu : ""));
    }
    allocation
        .topologyOf(ranks.getFirst())
        .filter(topology -> !topology.problem().isEmpty())
        .ifPresent(topology -> lines.add("  topology not read: " + topology.problem()));
    return lines;
  }

  static List<String> matrices(int ranks, List<Link> links) {
    if (ranks > MOST_RANKS_IN_MATRIX) {
      return List.of("the matrix is too wide to print: see report.html and result.json");
    }
    List<String> lines = new ArrayList<>();
    if (ranks > 1) {
      lines.add("latency, us one way (. not tested, * slow, ? unconfirmed)");
      lines.addAll(matrix(ranks, links, Link::latencyUs));
    }
    lines.add("bandwidth, GB/s from row to column (the diagonal is to host memory)");
    lines.addAll(matrix(ranks, links, Link::bandwidthGbs));
    return lines;
  }

  private static List<String> matrix(
      int ranks, List<Link> links, Function<Link, @Nullable Double> figure) {
    Map<List<Integer>, String> cells = new LinkedHashMap<>();
    links.forEach(
        link -> cells.put(List.of(link.from(), link.to()), cell(link, figure.apply(link))));
    TextTable table = new TextTable("[  rank]" + "[   figure]".repeat(ranks));
    List<String> lines = new ArrayList<>();
    for (int row = -1; row < ranks; row++) {
      List<Object> line = new ArrayList<>(List.of(row < 0 ? "rank" : row));
      for (int column = 0; column < ranks; column++) {
        line.add(row < 0 ? column : cells.getOrDefault(List.of(row, column), "."));
      }
      lines.add(table.row(line.toArray()));
    }
    return lines;
  }

  private static String cell(Link link, @Nullable Double value) {
    return switch (link.status()) {
      case PASS, SLOW ->
          value == null
              ? "."
              : Words.number(value)
                  + (link.status() == Status.SLOW ? "*" : link.unconfirmed() ? "?" : "");
      case HANG -> "BROKEN";
      default -> link.status().name();
    };
  }
}
