package dev.ranksum.scenario.memory;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.MemoryUse;
import dev.ranksum.execute.FreeMemory;
import dev.ranksum.scenario.Session;
import java.util.Collections;
import java.util.List;

/** Reads every rank's memory at a moment when none is allocating. Its methods are collective. */
final class MemoryReader {
  /** The driver's own pools grow by 2 MiB at a time. */
  private static final long GPU_ALLOWANCE = 4 * Sizes.MIB;

  /** The JVM's compiler and the C allocator keep memory that they have once used. */
  private static final long HOST_ALLOWANCE = 32 * Sizes.MIB;

  private final Session session;
  private final boolean host;
  private final List<String> devices;

  MemoryReader(Session session) {
    this.session = session;
    host = session.device().info().onHost();
    devices = session.gather(FreeMemory.deviceOf(session));
  }

  List<MemoryUse> uses() {
    session.ranks().barrier();
    return session.gather(session.device().memoryUse());
  }

  List<HeldBytes> amounts() {
    return uses().stream().map(use -> new HeldBytes(use.reserved(), use.observed())).toList();
  }

  /** As {@link #amounts}, with the JVM's garbage kept from looking like growth on the host. */
  List<HeldBytes> settledAmounts() {
    if (host) {
      System.gc();
    }
    return amounts();
  }

  boolean isHost() {
    return host;
  }

  /** How many ranks are on this rank's device, itself included. */
  int sharers(int rank) {
    return Collections.frequency(devices, devices.get(rank));
  }

  /** By how much a rank's observed memory may rise with no leak behind it. */
  long allowance(int rank) {
    return host ? HOST_ALLOWANCE : GPU_ALLOWANCE * sharers(rank);
  }

  /** Whose memory {@link HeldBytes#observed} is. */
  String observedScope() {
    return host ? "process" : "whole GPU";
  }
}
