package dev.ranksum.scenario.doctor;

import static dev.ranksum.data.Status.ERROR;
import static dev.ranksum.data.Status.PASS;
import static dev.ranksum.data.Status.SLOW;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.Status;
import dev.ranksum.job.Place;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SetupAuditTest {
  /** A change to rank 2, which is alone on node-c, and the one concern that it must raise. */
  record Flaw(Status status, String text, Consumer<Allocations.Draft> change) {}

  static Stream<Flaw> flaws() {
    List<RankFacts.Port> roce = List.of(new RankFacts.Port("mlx5_0:1", "Ethernet", true, ""));
    return Stream.of(
        new Flaw(
            ERROR,
            "MPI differs: 4.1.4 on node-a, node-b; 5.0.7 on node-c",
            rank -> rank.versions.put(JobFacts.MPI, "5.0.7")),
        new Flaw(PASS, "none on node-c", rank -> rank.versions.remove("NVIDIA driver")),
        new Flaw(PASS, "rank 2 (node-c) share GPU-0 without MPS", rank -> rank.uuid = "GPU-0"),
        new Flaw(PASS, "rank 2 (node-c): fewer NVLinks", rank -> rank.nvlinks = 12),
        new Flaw(PASS, "rank 2 (node-c): the PCIe link", rank -> rank.pcieWidth = 8),
        new Flaw(PASS, "rank 2 (node-c): bound to one CPU", rank -> rank.cpus = "3"),
        new Flaw(PASS, "rank 2 (node-c): bound only to CPUs far", rank -> rank.cpus = "8-9,12"),
        new Flaw(PASS, "node-c has 1 MiB free in /dev/shm", rank -> rank.sharedMemory = 1 << 20),
        new Flaw(ERROR, "node-c has 0", rank -> rank.sharedMemory = 0),
        new Flaw(SLOW, "MPI runs over TCP on node-c", rank -> rank.rdmaOpen = false),
        new Flaw(
            PASS,
            "MPI runs over TCP on node-c",
            rank -> {
              rank.ports = roce;
              rank.rdmaOpen = false;
            }),
        new Flaw(PASS, "ports differs: 1 on node-a, node-b; 0 on", rank -> rank.ports = List.of()),
        new Flaw(PASS, "ulimit -l", rank -> rank.lockable = 65536));
  }

  @ParameterizedTest
  @MethodSource("flaws")
  void eachFlawIsNamed(Flaw flaw) {
    List<Concern> concerns = audit(Allocations.places(1, 1, 1), flaw.change());
    assertThat(concerns).singleElement().extracting(Concern::status).isEqualTo(flaw.status());
    assertThat(concerns.getFirst().text()).contains(flaw.text());
  }

  @Test
  void aHealthyAllocationRaisesNothing() {
    assertThat(audit(Allocations.places(8, 8), _ -> {})).isEmpty();
  }

  @Test
  void unequalNodesAreNamed() {
    assertThat(audit(Allocations.places(3, 1), _ -> {}))
        .singleElement()
        .extracting(Concern::text)
        .asString()
        .contains("3 on node-a; 1 on node-b");
  }

  @Test
  void sharingUnderMpsIsToldFromTimeSlicing() {
    JobFacts allocation =
        Allocations.allocation(
            Allocations.places(2),
            (_, draft) -> {
              draft.uuid = "GPU-0";
              draft.mps = true;
            });
    assertThat(new SetupAudit(allocation).all().get("GPUs"))
        .singleElement()
        .asString()
        .contains("under MPS");
  }

  private static List<Concern> audit(List<Place> places, Consumer<Allocations.Draft> ofRankTwo) {
    JobFacts allocation =
        Allocations.allocation(
            places,
            (place, draft) -> {
              if (place.jobRank() == 2) {
                ofRankTwo.accept(draft);
              }
            });
    return new SetupAudit(allocation).all().values().stream().flatMap(List::stream).toList();
  }
}
