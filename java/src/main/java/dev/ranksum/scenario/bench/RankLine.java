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
  static RankLine of(Session session) {
    int rank = session.ranks().rank();
    DeviceInfo info = session.device().info();
    return new RankLine(
        rank,
        0,
        ProcessHandle.current().pid(),
        session.ranks().places().get(rank).host(),
        info.ordinal(),
        info.uuid(),
        info.name());
  }
}
