package dev.ranksum.scenario.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Status;
import dev.ranksum.device.Topology;
import dev.ranksum.job.Place;
import dev.ranksum.report.BandwidthAdvice;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Link;
import dev.ranksum.report.ResultRecorder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** From a machine's description to the sentences beside its figures. */
class LinkCapacitiesTest {
  private String model = "NVIDIA H100 80GB HBM3";
  private boolean bridgedPairs;
  private boolean shared;
  private final List<RankFacts.Port> ports = new ArrayList<>();

  @Test
  void aNodeOfH100sIsSetBesideItsNvlinksAndAzuresLimits() {
    assertThat(advice(1, 360))
        .satisfiesExactly(
            line ->
                assertThat(line)
                    .startsWith(
                        "links to host memory: 50 GB/s, 79% of the 63 GB/s of PCIe 5 x16. Published for H100: 48 GB/s"),
            line ->
                assertThat(line)
                    .contains("links in a node: 45 GB/s, 10% of the 450 GB/s", ": 335 GB/s"),
            line ->
                assertThat(line)
                    .isEqualTo(
                        "nccl: a bus bandwidth of 360 GB/s at 1 GiB, 80% of the 450 GB/s of a ring over"
                            + " a GPU's 18 NVLinks. Published for 8 H100: 460 GB/s (at 16 GiB; Azure's"
                            + " pass limit, in Azure/azurehpc-health-checks, conf/)."));
  }

  @Test
  void acrossNodesTheFastestPortsAreTheLimitAndWithoutThemThereIsNone() {
    assertThat(advice(2, 100)).noneMatch(line -> line.startsWith("nccl"));
    ports.addAll(Collections.nCopies(4, new RankFacts.Port("", "", true, "400 Gb/sec (4X NDR)")));
    ports.add(new RankFacts.Port("", "", true, "100 Gb/sec (4X EDR)"));
    ports.add(new RankFacts.Port("", "", false, "400 Gb/sec (4X NDR)"));
    assertThat(advice(2, 100).getLast())
        .endsWith("50% of the 200 GB/s of a ring over 4 x a port of 400 Gb/s.");
  }

  @Test
  void anotherMachineBorrowsNoFigures() {
    model = "NVIDIA H100 PCIe";
    bridgedPairs = true;
    assertThat(advice(1, 31.5).getLast()).endsWith("50% of the 63 GB/s of a ring over PCIe 5 x16.");
    model = "NVIDIA GH200 480GB";
    assertThat(advice(1, 31.5)).isNotEmpty().noneMatch(line -> line.contains("Published"));
    shared = true;
    assertThat(advice(1, 31.5)).isEmpty();
  }

  private List<String> advice(int nodes, double busGbs) {
    List<Place> places = Allocations.even(nodes, 8);
    Environment job =
        Environment.builder()
            .shape(places.size(), nodes)
            .hosts(places.stream().map(Place::host).toList())
            .gpus(
                places.stream().map(at -> new Environment.Gpu(at.jobRank(), 0, model, "")).toList())
            .sharedGpus(shared, shared)
            .build();
    List<Topology.Gpu> gpus =
        IntStream.range(0, 8)
            .mapToObj(i -> new Topology.Gpu("" + i, model, "", 1, 5, 16, 16, 18))
            .toList();
    List<Topology.Link> links =
        IntStream.range(1, 8)
            .mapToObj(
                i ->
                    new Topology.Link(
                        "" + (i - 1), "" + i, bridgedPairs && i % 2 == 0 ? "SYS" : "NV18", ""))
            .toList();
    ResultRecorder run = ResultRecorder.inMemory("doctor", job);
    run.detail(
        BandwidthAdvice.DETAIL, LinkCapacities.of(new Topology("", gpus, links, ""), 90, ports));
    run.links(
        List.of(
            new Link(0, 0, Status.PASS, null, 50.0, null),
            new Link(0, 1, Status.PASS, 2.0, 45.0, null)));
    run.add(timed(Status.PASS, busGbs));
    run.add(timed(Status.WRONG, 2 * busGbs));
    return BandwidthAdvice.of(run.snapshot());
  }

  private static CaseResult timed(Status status, double busGbs) {
    return CaseResult.of("nccl")
        .call(ElementType.FLOAT, ReduceOp.SUM, 1 << 28)
        .bandwidth(1, busGbs)
        .status(status)
        .build();
  }
}
