package dev.ranksum.scenario.doctor;

import dev.ranksum.data.SystemFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads /proc, /sys and /dev under {@code root}. What cannot be read is empty. */
record LinuxHost(Path root, Map<String, String> environment) {
  private static final Pattern LIBRARY =
      Pattern.compile(
          "/(lib(?:mpi|pmix|ucp|fabric|ibverbs|cuda))(\\.so[\\d.]*)$", Pattern.MULTILINE);
  private static final Pattern RDMA_TRANSPORT = Pattern.compile("\\b(all|ib|rc|dc|ud)(\\b|_)");
  private static final Pattern RDMA_BTL = Pattern.compile("openib|uct|ofi");

  static LinuxHost here() {
    return new LinuxHost(Path.of("/"), System.getenv());
  }

  /** The kernel's release, and the file name of each library that carries the traffic. */
  Map<String, String> versions() {
    Map<String, String> versions = new TreeMap<>();
    versions.put("Linux", read(root.resolve("proc/sys/kernel/osrelease")));
    LIBRARY
        .matcher(read(root.resolve("proc/self/maps")))
        .results()
        .forEach(found -> versions.put(found.group(1), found.group(1) + found.group(2)));
    return versions;
  }

  String allowedCpus() {
    return wordAfter("proc/thread-self/status", "Cpus_allowed_list:");
  }

  String cpusNear(String pciBusId) {
    return read(pciDirectory(pciBusId).resolve("local_cpulist"));
  }

  /** NVML gives a bus ID in capitals and with a longer domain than Linux does. */
  Path pciDirectory(String pciBusId) {
    String id = pciBusId.toLowerCase(Locale.ROOT).replaceFirst("^0000(?=\\w{4}:)", "");
    return root.resolve("sys/bus/pci/devices").resolve(id);
  }

  long freeSharedMemory() {
    Path shm = root.resolve("dev/shm");
    return Files.isWritable(shm) ? shm.toFile().getUsableSpace() : 0;
  }

  long lockableMemory() {
    String limit = wordAfter("proc/self/limits", "Max locked memory");
    return limit.matches("\\d{1,18}") ? Long.parseLong(limit) : Long.MAX_VALUE;
  }

  List<RankFacts.Port> ports() {
    List<RankFacts.Port> ports = new ArrayList<>();
    portDirectories()
        .forEach(
            (name, port) ->
                ports.add(
                    new RankFacts.Port(
                        name,
                        read(port.resolve("link_layer")),
                        read(port.resolve("state")).endsWith(" ACTIVE"),
                        read(port.resolve("rate")))));
    return ports;
  }

  /** Of the RDMA ports, by names such as {@code mlx5_0:1}. */
  Map<String, Path> portDirectories() {
    Map<String, Path> ports = new LinkedHashMap<>();
    for (Path adapter : list(root.resolve("sys/class/infiniband"))) {
      for (Path port : list(adapter.resolve("ports"))) {
        ports.put(adapter.getFileName() + ":" + port.getFileName(), port);
      }
    }
    return ports;
  }

  /** A counter's value; a file of PCIe errors ends with their total. */
  static OptionalLong lastNumberIn(Path file) {
    String last = read(file).replaceFirst("(?s).*\\s", "");
    return last.matches("\\d{1,18}") ? OptionalLong.of(Long.parseLong(last)) : OptionalLong.empty();
  }

  /** MPI may open an adapter and still be told not to use it. */
  boolean usesRdma() {
    String transports = environment.getOrDefault("UCX_TLS", "all");
    String btl = environment.getOrDefault("OMPI_MCA_btl", "^");
    boolean barred =
        environment.getOrDefault("OMPI_MCA_pml", "").equals("ob1")
            ? !btl.startsWith("^") && !RDMA_BTL.matcher(btl).find()
            : !transports.startsWith("^") && !RDMA_TRANSPORT.matcher(transports).find();
    return !barred && list(root.resolve("proc/self/fd")).stream().anyMatch(LinuxHost::isAdapter);
  }

  private static boolean isAdapter(Path descriptor) {
    try {
      return Files.readSymbolicLink(descriptor).toString().matches("/dev/(infiniband/|hfi1).*");
    } catch (IOException _) {
      return false; // It was closed meanwhile.
    }
  }

  private String wordAfter(String file, String label) {
    return read(root.resolve(file))
        .lines()
        .filter(line -> line.startsWith(label))
        .map(line -> line.substring(label.length()).strip().replaceFirst("\\s.*", ""))
        .findFirst()
        .orElse("");
  }

  private static String read(Path file) {
    return SystemFiles.read(file).strip();
  }

  private static List<Path> list(Path directory) {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.sorted().toList();
    } catch (IOException | UncheckedIOException _) {
      return List.of();
    }
  }
}
