package dev.ranksum.scenario.bench;

import dev.ranksum.device.DeviceInfo;
import dev.ranksum.scenario.Session;

/** What nccl-tests says of each rank, under the names in its JSON. */
record RankLine(
    int rank,
    int group,
    long pid,
    String hostname,
    int device,
    String deviceHex,
    String deviceInfo) {
  /** With {@code byBus}, a GPU is shown by its PCI address, as there; else by its UUID. */
  static RankLine of(Session session, RankGroups groups, boolean byBus) {
    int rank = session.ranks().rank();
    DeviceInfo info = session.device().info();
    return new RankLine(
        rank,
        groups.colours().get(rank),
        ProcessHandle.current().pid(),
        session.ranks().places().get(rank).host(),
        info.ordinal(),
        byBus ? session.device().pciAddress().orElse(info.uuid()) : info.uuid(),
        info.name());
  }
}
