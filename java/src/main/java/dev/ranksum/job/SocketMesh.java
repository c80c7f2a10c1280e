package dev.ranksum.job;

import dev.ranksum.data.Backoff;
import dev.ranksum.job.bootstrap.BootstrapId;
import dev.ranksum.job.bootstrap.BootstrapServer;
import dev.ranksum.job.bootstrap.Connection;
import dev.ranksum.job.bootstrap.Handshake;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Connects ranks to each other by TCP, on the bootstrap's interface and with its handshake. */
record SocketMesh(JobSettings settings, boolean oneMachine, Backoff backoff) {
  /** Collective. Each rank calls its lower peers, once for each wire. */
  List<Wire> open(Ranks ranks, RankWatch watch, List<Integer> peers, int wires) {
    List<Map<Integer, Connection>> connections =
        Stream.<Map<Integer, Connection>>generate(ConcurrentHashMap::new).limit(wires).toList();
    Set<Integer> callers = new HashSet<>();
    for (int peer : peers) {
      for (int wire = 0; wire < wires && peer > ranks.rank(); wire++) {
        callers.add(peer * wires + wire);
      }
    }
    try (BootstrapServer server =
        new BootstrapServer(callers, oneMachine, settings.bootstrapInterface())) {
      server.start((link, caller) -> connections.get(caller % wires).put(caller / wires, link));
      List<byte[]> ids = ranks.allGather(server.id().toBytes());
      for (int peer : peers) {
        for (int wire = 0; wire < wires && peer < ranks.rank(); wire++) {
          BootstrapId id = new BootstrapId(ids.get(peer));
          int caller = ranks.rank() * wires + wire;
          connections.get(wire).put(peer, Handshake.connect(id, caller, settings.connectLimit()));
          watch.progress();
        }
      }
      ranks.barrier();
      watch.await(-1, backoff, server::isComplete);
    }
    return connections.stream().<Wire>map(SocketWire::new).toList();
  }
}
