package dev.ranksum.job.bootstrap;

import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** The listening socket. It admits each expected caller once, and drops everything else. */
public final class BootstrapServer implements AutoCloseable {
  /** How many silent callers may wait beyond the job's own, before the oldest is dropped. */
  private static final int SPARE_CALLERS = 64;

  private static final int BACKLOG = 4096;
  private static final long RETRY_NANOS = 10_000_000;

  private final ServerSocketChannel server;
  private final BootstrapId id;
  private final int expected;
  private final Thread.Builder handshakes;
  private final Set<Integer> awaited = ConcurrentHashMap.newKeySet();
  private final AtomicInteger admitted = new AtomicInteger();
  private final Deque<SocketChannel> unproven = new ConcurrentLinkedDeque<>();
  private volatile @Nullable IOException acceptFailure;

  /**
   * Listens on the named interface; failing that, on loopback if all callers are on this machine,
   * and otherwise on every interface.
   */
  public BootstrapServer(Set<Integer> callers, boolean oneMachine, @Nullable String interfaceName) {
    awaited.addAll(callers);
    expected = callers.size();
    // A small job does not wait for the scheduler of virtual threads to start.
    handshakes = expected > SPARE_CALLERS ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
    try {
      List<InetAddress> addresses =
          oneMachine && interfaceName == null
              ? List.of(InetAddress.getLoopbackAddress())
              : addressesOf(interfaceName);
      boolean everywhere = !oneMachine && interfaceName == null;
      server = ServerSocketChannel.open();
      server.bind(new InetSocketAddress(everywhere ? null : addresses.getFirst(), 0), BACKLOG);
      id = BootstrapId.create(everywhere ? addresses : addresses.subList(0, 1), port());
    } catch (IOException e) {
      throw RanksumException.unfit(
          "cannot open the bootstrap socket: " + e.getMessage(),
          "Check this host's network, or choose another --bootstrap-interface");
    }
  }

  private int port() {
    return server.socket().getLocalPort();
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
    if (addresses.isEmpty() && name != null) {
      throw new SocketException(name + " has no usable address");
    }
    if (addresses.isEmpty()) {
      // Several agents of torchrun on one host count as machines.
      addresses.add(InetAddress.getLoopbackAddress());
    }
    addresses.sort(Comparator.comparingInt(address -> address.getAddress().length));
    return addresses;
  }

  public BootstrapId id() {
    return id;
  }

  /** From now on, gives {@code onArrival} each caller that proves the secret, with its number. */
  public void start(ObjIntConsumer<Connection> onArrival) {
    Thread.ofPlatform().daemon().name("ranksum-server").start(() -> acceptAll(onArrival));
  }

  /** Whether every caller has been handed over. */
  public boolean isComplete() {
    return admitted.get() == expected;
  }

  /** Throws if callers are missing because this process could not accept them. */
  public void requireDescriptors() {
    IOException failure = acceptFailure;
    if (failure != null && !isComplete()) {
      throw Handshake.noDescriptor(
          "accept more than %s of the job's %s connections".formatted(admitted, expected), failure);
    }
  }

  private void acceptAll(ObjIntConsumer<Connection> onArrival) {
    while (server.isOpen()) {
      try {
        SocketChannel channel = server.accept();
        unproven.add(channel);
        handshakes.start(() -> examine(channel, onArrival));
        if (unproven.size() > awaited.size() + SPARE_CALLERS) {
          Optional.ofNullable(unproven.poll()).ifPresent(Handshake::close);
        }
      } catch (IOException e) {
        acceptFailure = e;
        LockSupport.parkNanos(RETRY_NANOS);
      }
    }
  }

  private void examine(SocketChannel channel, ObjIntConsumer<Connection> onArrival) {
    try {
      int caller = Handshake.answer(channel.socket(), id);
      if (unproven.remove(channel) && awaited.remove(caller)) {
        onArrival.accept(new Connection(channel), caller);
        admitted.incrementAndGet();
        return;
      }
    } catch (IOException _) {
      unproven.remove(channel);
    }
    Handshake.close(channel);
  }

  /** Stops listening. Connections that were admitted stay open. */
  @Override
  public void close() {
    Handshake.close(server);
    unproven.forEach(Handshake::close);
  }
}
