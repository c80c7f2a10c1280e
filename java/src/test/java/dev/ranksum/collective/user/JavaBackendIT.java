package dev.ranksum.collective.user;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.cli.Main;
import dev.ranksum.collective.Backends;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.job.Ranks;
import dev.ranksum.job.Wire;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JavaBackendIT {
  /** It waits for the stream, so no graph can hold its calls. */
  static class Staged implements Communicator {
    private final Ranks ranks;
    private final Device device;
    private final Wire wire;

    Staged(Ranks ranks, Device device) {
      this.ranks = ranks;
      this.device = device;
      wire = ranks.openWire();
    }

    @Override
    public void allReduce(
        long input, long output, long count, ElementType type, ReduceOp op, Stream stream) {
      try (Arena arena = Arena.ofConfined()) {
        MemorySegment staged = arena.allocate(count * type.bytes(), type.bytes());
        stream.download(staged, input);
        contribute(staged);
        wire.allReduce(staged, type, op);
        stream.upload(output, staged);
      }
    }

    void contribute(MemorySegment mine) {}

    @Override
    public int rank() {
      return ranks.rank();
    }

    @Override
    public int size() {
      return ranks.size();
    }

    @Override
    public Buffer allocate(long bytes) {
      return device.allocate(bytes);
    }

    @Override
    public void close() {
      wire.close();
    }
  }

  static final class LosesRankOne extends Staged {
    LosesRankOne(Ranks ranks, Device device) {
      super(ranks, device);
    }

    @Override
    void contribute(MemorySegment mine) {
      if (rank() == 1) {
        mine.fill((byte) 0);
      }
    }
  }

  @Test
  void aUsersCommunicatorIsSweptAndItsGraphsAreUnsupported() {
    Outcome run =
        launch()
            .run(
                "sweep",
                "--backend",
                "java:" + Staged.class.getName(),
                "-d",
                "float",
                "-o",
                "sum",
                "--count",
                "9")
            .expect(0);

    assertThat(run.cases())
        .anyMatch(one -> one.path("checked_calls").asLong() > 1000)
        .filteredOn(one -> one.path("name").asText().contains("replays"))
        .isNotEmpty()
        .allMatch(one -> one.path("status").asText().equals("unsupported"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "check --count 256",
        "bench --sizes 1K -n 2 --samples 2",
        "sweep --case types,count=256"
      })
  void everyCommandNamesAFaultAndItsCulpritAlike(String command) {
    String line = command + " --backend java:" + LosesRankOne.class.getName();
    Outcome run = launch().run(line.split(" ", -1)).expect(1);

    assertThat(run.result().findValues("failures").stream().flatMap(JsonNode::valueStream))
        .anyMatch(
            one ->
                one.path("kind").asText().equals("missing-rank")
                    && one.path("culprit_rank").asInt() == 1);
  }

  @Test
  void aClassThatCannotServeIsRefusedWithTheCause() {
    assertThatThrownBy(() -> Backends.parse("java:no.Such"))
        .hasMessageContaining("RANKSUM_CLASSPATH");
    assertThatThrownBy(() -> Backends.parse("java:java.lang.String"))
        .hasMessageContaining("(Ranks, Device)");
  }

  private static Launch launch() {
    return Launch.ranks(2).main(Main.class).commonOptions(true);
  }
}
