package dev.ranksum.api.wiring;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class DeviceChoiceTest {
  @Test
  void onlyTheRankThatWouldShareIsAtFault() {
    List<String> uuids = List.of("GPU-a", "GPU-b", "GPU-a");

    assertThatCode(() -> DeviceChoice.requireOwnGpu(0, uuids, 2)).doesNotThrowAnyException();
    assertThatCode(() -> DeviceChoice.requireOwnGpu(1, uuids, 2)).doesNotThrowAnyException();
    assertThatThrownBy(() -> DeviceChoice.requireOwnGpu(2, uuids, 2))
        .hasMessageContainingAll("too few GPUs: it sees 2", "GPU-a with rank 0", "--share-gpus");
  }
}
