package dev.ranksum.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Several hosts on this machine, joined by a bridge and cut off from every other network. Each has
 * its own address, host name, processes and /dev/shm; the rest of the file system is shared.
 */
public final class TestHosts implements AutoCloseable {
  // The host's first process. It ends when its input closes, and takes all the others with it.
  private static final String INIT =
      """
      set -e
      echo "$1" >/proc/sys/kernel/hostname
      mount --bind "$2/hosts" /etc/hosts
      mount -t tmpfs tmpfs /dev/shm
      ip link set lo up
      echo ready
      read -r _
      """;

  // Stands in for ssh, which also starts its command with none of the caller's environment.
  private static final String REMOTE_SHELL =
      """
      #!/bin/bash
      exec env -i PATH="$PATH:/usr/sbin" HOME="$HOME" nsenter --target "$(<"${0%/*}/$1.pid")" \
        --net --uts --mount --pid bash -c "${*:2}"
      """;

  private final Path directory = Scratch.directory();
  private final List<Process> hosts = new ArrayList<>();
  private final List<Long> initPids = new ArrayList<>();

  private TestHosts() {}

  /** Starts the hosts {@code node-a}, {@code node-b} and so on; skips the test without root. */
  public static TestHosts start(int count) {
    Installation.require(
        "root and iproute2, for network namespaces",
        "unshare --net --mount --pid --fork --mount-proc ip link add type veth");
    TestHosts cluster = new TestHosts();
    try {
      cluster.create(count);
      return cluster;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void create(int count) throws IOException {
    StringBuilder names = new StringBuilder("127.0.0.1 localhost\n");
    for (int host = 0; host < count; host++) {
      names.append(address(host)).append(' ').append(name(host)).append('\n');
    }
    Files.writeString(directory.resolve("hosts"), names);
    Files.writeString(directory.resolve("rsh"), REMOTE_SHELL);
    Running.run(Map.of(), "chmod", "+x", directory.resolve("rsh").toString()).expect(0);
    for (int host = 0; host < count; host++) {
      boot(host);
    }
    // The first host is the switch too, and its bridge is its interface.
    shell(0, "ip link add eth0 type bridge");
    for (int host = 1; host < count; host++) {
      String link = "ip link add port" + host + " netns " + initPids.getFirst() + " type veth";
      Running.run(Map.of(), "bash", "-c", link + " peer eth0 netns " + initPids.get(host))
          .expect(0);
      shell(0, "ip link set port" + host + " master eth0 up");
    }
    for (int host = 0; host < count; host++) {
      shell(host, "ip addr add " + address(host) + "/24 dev eth0 && ip link set eth0 up");
    }
  }

  private void boot(int host) throws IOException {
    List<String> command =
        new ArrayList<>(List.of("unshare", "--net", "--uts", "--mount", "--pid", "--fork"));
    command.addAll(List.of("--mount-proc", "bash", "-c", INIT, "init", name(host)));
    command.add(directory.toString());
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    hosts.add(process);
    String reply = process.inputReader(StandardCharsets.UTF_8).readLine();
    if (!"ready".equals(reply)) {
      throw new IOException(name(host) + " did not start: " + reply);
    }
    long pid = process.children().findFirst().orElseThrow().pid();
    initPids.add(pid);
    Files.writeString(directory.resolve(name(host) + ".pid"), Long.toString(pid));
  }

  public static String name(int host) {
    return "node-" + (char) ('a' + host);
  }

  public static String address(int host) {
    return "10.77.0." + (host + 1);
  }

  /** A job that starts on the first host and has {@code ranksPerHost} ranks on each. */
  public Launch launch(int ranksPerHost) {
    StringBuilder hostfile = new StringBuilder();
    for (int host = 0; host < hosts.size(); host++) {
      hostfile.append(name(host)).append(" slots=").append(ranksPerHost).append('\n');
    }
    return launch(ranksPerHost * hosts.size(), hostfile.toString());
  }

  /** A job that starts on the first host, from a hostfile with this text. */
  public Launch launch(int ranks, String hostfile) {
    return onFirstHost(ranks, hostfile)
        .mpirunArgs("--mca", "plm_rsh_agent", directory.resolve("rsh").toString())
        .mpirunArgs("--mca", "plm_rsh_no_tree_spawn", "1")
        .mpirunArgs("--mca", "mpi_yield_when_idle", "1")
        .mpirunArgs("--mca", "pml", "ob1");
  }

  /** As {@link #launch}, for the mpiexec of MPICH. */
  public Launch launchWithHydra(int ranks, String hostfile) {
    return onFirstHost(ranks, hostfile)
        .mpirunArgs("-launcher", "rsh", "-launcher-exec", directory.resolve("rsh").toString());
  }

  private Launch onFirstHost(int ranks, String hostfile) {
    // mpirun and the first host's ranks keep this machine's /proc, to reach the other hosts by.
    String first = initPids.getFirst().toString();
    String withNames = "mount --bind \"$0/hosts\" /etc/hosts && exec \"$@\"";
    return Launch.under(
            "nsenter",
            "--target",
            first,
            "--net",
            "--uts",
            "unshare",
            "--mount",
            "bash",
            "-c",
            withNames,
            directory.toString())
        .launcherOptions("-np", Integer.toString(ranks))
        .launcherOptions("--hostfile", Scratch.file("hostfile", hostfile).toString());
  }

  /** Runs a shell command on a host, and expects it to succeed. */
  public Outcome shell(int host, String command) {
    return run(host, command).expect(0);
  }

  public Outcome run(int host, String command) {
    return Running.run(Map.of(), directory.resolve("rsh").toString(), name(host), command);
  }

  /** The JVMs on a host other than the first: those in the PID namespace made for it. */
  public List<ProcessHandle> jvms(int host) {
    String own = pidNamespace(initPids.get(host));
    return ProcessHandle.allProcesses()
        .filter(process -> process.info().command().orElse("").endsWith("/java"))
        .filter(process -> !own.isEmpty() && pidNamespace(process.pid()).equals(own))
        .toList();
  }

  private static String pidNamespace(long pid) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/" + pid + "/ns/pid")).toString();
    } catch (IOException _) {
      return ""; // It has just ended.
    }
  }

  /** Limits all that a host sends to a rate such as {@code 10mbit}. */
  public void slow(int host, String rate) {
    shell(host, "tc qdisc replace dev eth0 root tbf rate " + rate + " burst 16k latency 200ms");
  }

  /** Silently drops every packet between two hosts. */
  public void cut(int host, int other) {
    // Frames go to a hardware address that no host has.
    String astray = "ip neigh replace %s lladdr 02:00:00:00:00:01 dev eth0 nud permanent";
    shell(host, astray.formatted(address(other)));
    shell(other, astray.formatted(address(host)));
  }

  @Override
  public void close() {
    for (Process host : hosts) {
      host.children().forEach(ProcessHandle::destroyForcibly);
    }
    hosts.forEach(host -> host.onExit().join());
  }
}
