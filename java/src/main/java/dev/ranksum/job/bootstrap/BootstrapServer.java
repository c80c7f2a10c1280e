package dev.ranksum.job.bootstrap;

import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** The listening socket. It admits each process of the job once, and drops everything else. */
public final class BootstrapServer implements AutoCloseable {
  /** How many silent callers may wait beyond the job's own, before the oldest is dropped. */
  private static final int SPARE_CALLERS = 64;

  private static final int BACKLOG = 4096;
  private static final long RETRY_NANOS = 10_000_000;

  private final ServerSocket server;
  private final BootstrapId id;
  private final int processes;
  private final Set<Integer> admitted = ConcurrentHashMap.newKeySet();
  private final Deque<Connection> unproven = new ConcurrentLinkedDeque<>();

  /**
   * Listens on the named interface; failing that, on loopback for a job on one machine, and on
   * every interface for a job on several.
   */
  public BootstrapServer(int processes, boolean oneMachine, @Nullable String interfaceName) {
    this.processes = processes;
    try {
      List<InetAddress> addresses =
          oneMachine && interfaceName == null
              ? List.of(InetAddress.getLoopbackAddress())
              : addressesOf(interfaceName);
      boolean everywhere = !oneMachine && interfaceName == null;
      server = new ServerSocket(0, BACKLOG, everywhere ? null : addresses.getFirst());
      id = BootstrapId.create(everywhere ? addresses : addresses.subList(0, 1), port());
    } catch (IOException e) {
      throw RanksumException.unfit(
          "cannot open the bootstrap socket: " + e.getMessage(),
          "Check this host's network, or choose another --bootstrap-interface");
    }
  }

  private int port() {
    return server.getLocalPort();
  }

  private static List<InetAddress> addressesOf(@Nullable String name) throws SocketException {
    List<NetworkInterface> all = Collections.list(NetworkInterface.getNetworkInterfaces());
    List<String> names = all.stream().map(NetworkInterface::getName).sorted().toList();
    if (name != null && !names.contains(name)) {
      throw Choices.unknown("--bootstrap-interface", name, names);
    }
    List<InetAddress> addresses = new ArrayList<>();
    for (NetworkInterface one : all) {
      if (one.isUp() && (name == null ? !one.isLoopback() : one.getName().equals(name))) {
        one.inetAddresses().filter(a -> !a.isLinkLocalAddress()).forEach(addresses::add);
      }
    }
    if (addresses.isEmpty()) {
      throw new SocketException((name == null ? "this host" : name) + " has no usable address");
    }
    addresses.sort(Comparator.comparingInt(address -> address.getAddress().length));
    return addresses;
  }

  public BootstrapId id() {
    return id;
  }

  /** From now on, gives {@code onArrival} each process that proves the secret, with its number. */
  public void start(ObjIntConsumer<Connection> onArrival) {
    Thread.ofPlatform().daemon().name("ranksum-server").start(() -> acceptAll(onArrival));
  }

  private void acceptAll(ObjIntConsumer<Connection> onArrival) {
    while (!server.isClosed()) {
      try {
        Connection link = new Connection(server.accept());
        unproven.add(link);
        Thread.ofPlatform()
            .daemon()
            .name("ranksum-handshake")
            .start(() -> examine(link, onArrival));
        if (unproven.size() > processes - admitted.size() + SPARE_CALLERS) {
          dropOldest();
        }
      } catch (IOException _) {
        LockSupport.parkNanos(RETRY_NANOS);
      }
    }
  }

  private void dropOldest() {
    Connection oldest = unproven.poll();
    if (oldest != null) {
      oldest.close();
    }
  }

  private void examine(Connection link, ObjIntConsumer<Connection> onArrival) {
    try {
      int process = link.admit(id);
      if (unproven.remove(link) && process < processes && admitted.add(process)) {
        onArrival.accept(link, process);
        return;
      }
    } catch (IOException _) {
      unproven.remove(link);
    }
    link.close();
  }

  /** Stops listening. Links that were admitted stay open. */
  @Override
  public void close() {
    try {
      server.close();
    } catch (IOException _) {
      // The port is given back when the process ends.
    }
    unproven.forEach(Connection::close);
  }
}
