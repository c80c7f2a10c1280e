package dev.ranksum.device.support;

import dev.ranksum.device.MemoryUse;

/** Counts the device memory that one rank holds. */
public final class MemoryCounter {
  private long allocated;
  private long peakAllocated;
  private long reserved;
  private long peakReserved;

  public synchronized void add(long bytes, long reservedBytes) {
    allocated += bytes;
    reserved += reservedBytes;
    peakAllocated = Math.max(peakAllocated, allocated);
    peakReserved = Math.max(peakReserved, reserved);
  }

  public void remove(long bytes, long reservedBytes) {
    add(-bytes, -reservedBytes);
  }

  public synchronized void resetPeaks() {
    peakAllocated = allocated;
    peakReserved = reserved;
  }

  public synchronized long allocated() {
    return allocated;
  }

  public synchronized MemoryUse use(long deviceUsed, long deviceTotal, long observed) {
    return new MemoryUse(
        allocated, peakAllocated, reserved, peakReserved, deviceUsed, deviceTotal, observed);
  }
}
