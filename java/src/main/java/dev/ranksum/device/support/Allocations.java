package dev.ranksum.device.support;

import dev.ranksum.device.Allocation;
import dev.ranksum.device.Buffer;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A device's plain memory that peers could map, by address. */
public final class Allocations {
  private final NavigableMap<Long, Allocation> byAddress = new ConcurrentSkipListMap<>();

  /** Makes {@code memory} such an allocation. {@code exporter} is as {@link Allocation#handle}. */
  public Allocation add(Buffer memory, Supplier<Optional<byte[]>> exporter) {
    Runnable free =
        () -> {
          byAddress.remove(memory.address());
          memory.close();
        };
    Allocation allocation = new Allocation(memory.address(), memory.bytes(), exporter, free);
    byAddress.put(memory.address(), allocation);
    return allocation;
  }

  /** Frees those that were closed while a peer still had them mapped, if it has let go since. */
  public void freeClosed() {
    byAddress.values().forEach(Allocation::retryClose);
  }

  @Nullable Allocation holding(long address, long bytes) {
    Map.Entry<Long, Allocation> below = byAddress.floorEntry(address);
    return below != null && below.getValue().holds(address, bytes) ? below.getValue() : null;
  }
}
