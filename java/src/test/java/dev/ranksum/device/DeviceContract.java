package dev.ranksum.device;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.collective.CallOrder;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the layers above may expect of either device. */
abstract class DeviceContract {
  private static final long DELAY_NANOS = 20_000_000;

  final Device device;
  final Stream stream;
  private final CompletableFuture<Boolean> gate = new CompletableFuture<>();

  DeviceContract(DeviceKind kind) {
    device = Devices.open(kind, 0);
    stream = device.createStream();
  }

  @AfterEach
  void closeDevice() {
    gate.complete(true);
    device.close();
  }

  byte[] read(Buffer buffer) {
    byte[] bytes = new byte[(int) buffer.bytes()];
    stream.download(MemorySegment.ofArray(bytes), buffer.address());
    return bytes;
  }

  private void hold(Stream held) {
    held.hostCall(() -> assertThat(gate.join()).isTrue());
  }

  private void delay(Stream delayed) {
    device
        .kernel("utility", "delay", Long.BYTES)
        .launch(delayed, 2, 32, Arena.ofAuto().allocateFrom(JAVA_LONG, DELAY_NANOS));
  }

  @Test
  void movesBytesInAndOutAtAnyLengthAndOffset() {
    byte[] sent = new byte[(int) (2 * Sizes.MIB + 3)];
    new Random(1).nextBytes(sent);
    Buffer first = device.allocate(sent.length + 1L);
    Buffer second = device.allocate(sent.length);

    stream.upload(first.address() + 1, MemorySegment.ofArray(sent));
    stream.copy(second.address(), first.address() + 1, sent.length);

    assertThat(first.address() % 256).isZero();
    assertThat(read(second)).isEqualTo(sent);
    assertThat(read(device.allocate(0))).isEmpty();
  }

  @Test
  void pinnedMemoryStartsZeroedAndIsSeenByBothSides() {
    PinnedBuffer pinned = device.allocatePinned(4);

    stream.fill(pinned.address() + 1, (byte) -3, 2);
    stream.synchronize();

    assertThat(pinned.segment().toArray(JAVA_BYTE)).containsExactly(0, -3, -3, 0);
  }

  @Test
  void aRankOfTheSameProcessMapsSharedMemory() {
    SharedBuffer shared = device.allocateShared(100);
    try (Device peer = Devices.open(device.info().kind(), 0);
        Buffer mapped = peer.map(shared.handle());
        Stream peers = peer.createStream()) {
      peers.fill(mapped.address(), (byte) 7, mapped.bytes());
    }

    assertThat(read(shared)).hasSize(100).containsOnly(7);
    assertThatThrownBy(() -> device.map(new byte[3])).hasMessageContaining("not a handle");
  }

  @Test
  void countsWhatIsAllocatedAndFreesOnce() {
    Buffer buffer = device.allocate(3 * Sizes.MIB + 1);
    MemoryUse held = device.memoryUse();
    buffer.close();
    buffer.close();
    MemoryUse freed = device.memoryUse();

    assertThat(held.allocated()).isEqualTo(3 * Sizes.MIB + 1);
    assertThat(held.reserved()).isGreaterThan(held.allocated());
    assertThat(held.deviceUsed()).isBetween(1L, held.deviceTotal());
    assertThat(freed.allocated()).isZero();
    assertThat(freed.reserved()).isZero();
    assertThat(freed.peakAllocated()).isEqualTo(held.allocated());
  }

  @Test
  void refusesMoreMemoryThanThereIsAndGoesOn() {
    assertThatThrownBy(() -> device.allocate(1L << 46))
        .isInstanceOf(RanksumException.class)
        .hasMessageContainingAll("too little", "64 TiB");
    assertThatThrownBy(() -> device.allocateShared(1L << 46)).hasMessageContaining("too little");
    assertThatThrownBy(() -> device.allocate(-1)).isInstanceOf(RanksumException.class);
    assertThat(device.allocate(8).bytes()).isEqualTo(8);
  }

  @Test
  void workIsQueuedAndAnEventOrdersAnotherStream() {
    Buffer buffer = device.allocate(8);
    Stream other = device.createStream();
    Event event = device.createEvent();

    hold(other);
    other.fill(buffer.address(), (byte) 1, 8);
    other.record(event);
    stream.waitFor(event);
    stream.fill(buffer.address(), (byte) 2, 4);

    assertThat(event.hasHappened()).isFalse();
    assertThat(stream.isIdle()).isFalse();
    gate.complete(true);
    assertThat(read(buffer)).containsExactly(2, 2, 2, 2, 1, 1, 1, 1);
    assertThat(event.hasHappened()).isTrue();
    assertThat(stream.isIdle()).isTrue();
  }

  @Test
  void aLaunchTakesItsArgumentsAtOnceAndEventsTimeIt() {
    Kernel delay = device.kernel("utility", "delay", Long.BYTES);
    MemorySegment nanos = Arena.ofAuto().allocateFrom(JAVA_LONG, DELAY_NANOS);
    Event start = device.createEvent();
    Event end = device.createEvent();

    hold(stream);
    stream.record(start);
    delay.launchOverlapped(stream, 3, 32, nanos);
    nanos.set(JAVA_LONG, 0, 0);
    stream.record(end);
    gate.complete(true);
    stream.synchronize();

    // Only a lower bound, which no load on the machine can break.
    assertThat(end.microsSince(start)).isGreaterThan(0.9 * DELAY_NANOS / 1e3);
    assertThat(delay.residentBlocks(1024)).isGreaterThanOrEqualTo(device.info().multiprocessors());
  }

  @Test
  void refusesAKernelWhoseArgumentsDiffer() {
    assertThatThrownBy(() -> device.kernel("utility", "delay", 16))
        .hasMessageContaining("takes 8 bytes of arguments, but is given 16");
    assertThatThrownBy(() -> device.kernel("utility", "absent", 8)).hasMessageContaining("absent");
    assertThatThrownBy(() -> device.kernel("absent", "delay", 8)).hasMessageContaining("missing");
  }

  @Test
  void structsAndConstantsAreThoseOfTheLoadedBuild() {
    KernelModule layer = KernelModule.withElements(device, "layer");
    Struct fill = layer.struct("FillArgs").set("seed", -2).set("rows", -1).setFloating("scale", 1);
    assertThat(fill.memory().toArray(java.lang.foreign.ValueLayout.JAVA_INT))
        .containsExactly(0, 0, -2, -1, 0, -1, 0, 0, 0, Float.floatToIntBits(1));
    assertThat(fill.get("rows")).isEqualTo(0xffffffffL);
    assertThatThrownBy(() -> fill.set("colour", 1)).hasMessageContaining("no colour in FillArgs");
    assertThatThrownBy(() -> fill.set("scale", 1)).hasMessageContaining("another type for scale");
    assertThatThrownBy(() -> fill.field("rows", 1)).hasMessageContaining("no rows[1]");
    assertThatThrownBy(() -> layer.struct("Absent")).hasMessageContaining("Absent");
    assertThatThrownBy(() -> layer.requireCodes("OpCode", ReduceOp.class, op -> op.code() ^ 1))
        .hasMessageContaining("kSum = 0, not 1");
  }

  @Test
  void aGraphRunsOnlyWhenReplayedEvenIfClosedMeanwhile() {
    Kernel empty = device.kernel("utility", "empty", Long.BYTES);
    MemorySegment arguments = Arena.ofAuto().allocate(JAVA_LONG);
    Buffer buffer = device.allocate(4);
    AtomicInteger runs = new AtomicInteger();
    Graph graph =
        stream.capture(
            () -> {
              stream.fill(buffer.address(), (byte) 5, 4);
              empty.launchOverlapped(stream, 1, 32, arguments);
              empty.launchOverlapped(stream, 2, 32, arguments);
              stream.hostCall(runs::incrementAndGet);
              empty.launchOverlapped(stream, 1, 32, arguments);
            });
    stream.synchronize();
    assertThat(runs).hasValue(0);
    assertThat(graph.nodeCount()).isEqualTo(5);

    delay(stream);
    graph.launch(stream);
    graph.launch(stream);
    graph.close();

    assertThat(read(buffer)).containsOnly(5);
    assertThat(runs).hasValue(2);
  }

  @Test
  void aFailedCaptureLeavesTheStreamUsable() {
    assertThatThrownBy(() -> stream.capture(stream::synchronize)).hasMessageContaining("capturing");

    assertThat(stream.isCapturing()).isFalse();
    assertThat(stream.capture(() -> {}).nodeCount()).isZero();
  }

  @Test
  void aHostCallsFailureReachesWhoeverWaits() {
    Runnable failing =
        () -> {
          throw RanksumException.hang("lost");
        };
    stream.hostCall(failing);
    assertThatThrownBy(stream::synchronize).hasMessage("lost");

    Stream other = device.createStream();
    stream.capture(() -> stream.hostCall(failing)).launch(other);
    assertThatThrownBy(other::synchronize).hasMessage("lost");
  }

  @Test
  void callsKeepTheirOrderAcrossStreamsAndReplays() {
    List<String> ran = new CopyOnWriteArrayList<>();
    Stream second = device.createStream();
    Stream third = device.createStream();
    CallOrder order = new CallOrder(device);
    Graph graph =
        third.capture(
            () -> {
              order.enter(third);
              third.hostCall(() -> ran.add("replay"));
            });

    order.enter(stream);
    delay(stream);
    stream.hostCall(() -> ran.add("first"));
    graph.launch(second);
    order.enter(third);
    third.hostCall(() -> ran.add("last"));
    third.synchronize();

    assertThat(ran).containsExactly("first", "replay", "last");
    order.close();
    assertThatThrownBy(() -> graph.launch(second)).hasMessageContaining("closed");
  }

  @ParameterizedTest
  @EnumSource(names = {"HALF", "BFLOAT16", "FLOAT"})
  void multipliesRowMajorMatrices(ElementType type) {
    Buffer left = matrix(type, 1, 2, 3, 4, 5, 6);
    Buffer right = matrix(type, 1, 0, 2, -1, 0, 1, 3, 1, 2, 2, 0, 4);
    Buffer product = device.allocate(8L * type.bytes());

    try (Blas blas = device.openBlas()) {
      blas.multiply(
          new Blas.Shape(2, 3, 4, type),
          left.address(),
          right.address(),
          product.address(),
          stream);
      assertThat(read(product)).isEqualTo(read(matrix(type, 7, 8, 8, 13, 16, 17, 23, 25)));
      assertThat(blas.name()).isNotBlank();
    }
  }

  private Buffer matrix(ElementType type, float... values) {
    MemorySegment elements = MemorySegment.ofArray(new byte[values.length * type.bytes()]);
    for (int i = 0; i < values.length; i++) {
      Elements.set(elements, type, i, values[i]);
    }
    Buffer buffer = device.allocate(elements.byteSize());
    stream.upload(buffer.address(), elements);
    return buffer;
  }
}
