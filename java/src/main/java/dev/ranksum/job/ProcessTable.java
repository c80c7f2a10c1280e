package dev.ranksum.job;

import dev.ranksum.data.RanksumException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The job's processes, and whether and where their ranks can run. */
record ProcessTable(List<Entry> processes) {
  /**
   * What a process says of itself.
   *
   * @param machine a number that it shares with the processes that can share memory with it
   */
  record Entry(String host, int machine, int ranks, List<String> options) {
    byte[] encode() {
      Codec.Writer out = new Codec.Writer().text(host).number(machine).number(ranks);
      return out.list(options, Codec.Writer::text).done();
    }

    static Entry decode(byte[] bytes) {
      Codec.Reader in = new Codec.Reader(bytes);
      return new Entry(in.text(), in.number(), in.number(), in.list(Codec.Reader::text));
    }
  }

  int machines() {
    return (int) processes.stream().map(Entry::machine).distinct().count();
  }

  MonitorTree monitorTree() {
    return new MonitorTree(processes.stream().map(Entry::machine).toList());
  }

  /** Throws unless this process belongs with the first, in a job of the size that was meant. */
  void check(int process, JobSettings settings, Optional<LaunchVariables.Claim> launched) {
    Entry first = processes.getFirst();
    Entry own = processes.get(process);
    if (!own.options().equals(first.options()) || own.ranks() != first.ranks()) {
      throw RanksumException.unfit(
          "started with different options: it has %s where rank 0 (%s) has %s"
              .formatted(onlyIn(own, first), first.host(), onlyIn(first, own)),
          "Give every rank the same command line, and the same version of ranksum");
    }
    if (launched.isPresent() && launched.get().value() > processes.size()) {
      throw RanksumException.unfit(
          "the launcher started %s processes (%s) but the job sees %s"
              .formatted(launched.get().value(), launched.get().variable(), processes.size()),
          "Install an MPI and use its own mpirun or mpiexec (see MPI_HOME), or srun --mpi=pmix for Open"
              + " MPI and --mpi=pmi2 for MPICH; or use torchrun, which needs none");
    }
    int ranks = processes.size() * own.ranks();
    if (settings.expectedRanks() != 0 && settings.expectedRanks() != ranks) {
      throw RanksumException.unfit(
          "--expect-ranks is %s but the job has %s".formatted(settings.expectedRanks(), ranks),
          "Check the launch command, and that its MPI is the one that ranksum loads");
    }
    int nodes = settings.nodes();
    if (nodes != 0 && machines() > 1 && nodes != machines()) {
      throw RanksumException.badInput(
          "--nodes %s splits one machine, but the job is on %s. Leave it out"
              .formatted(nodes, machines()));
    }
    if (nodes != 0 && machines() == 1 && ranks % nodes != 0) {
      throw RanksumException.badInput(
          "--nodes %s cannot split %s ranks into equal nodes. Use a multiple of %s ranks"
              .formatted(nodes, ranks, nodes));
    }
  }

  private static String onlyIn(Entry one, Entry other) {
    List<String> extra = new ArrayList<>(one.options());
    extra.removeAll(other.options());
    if (extra.isEmpty() && one.ranks() != other.ranks()) {
      return one.ranks() + " ranks in its process";
    }
    return extra.isEmpty() ? "nothing" : "'" + String.join(" ", extra) + "'";
  }

  /** Every rank's place, with one machine split into {@code nodes} unless that is 0. */
  List<Place> places(int nodes) {
    int perProcess = processes.getFirst().ranks();
    int ranks = processes.size() * perProcess;
    List<Integer> machines = processes.stream().map(Entry::machine).distinct().toList();
    Map<Integer, Integer> filled = new HashMap<>();
    List<Place> places = new ArrayList<>();
    for (int rank = 0; rank < ranks; rank++) {
      Entry process = processes.get(rank / perProcess);
      int node =
          nodes != 0 && machines.size() == 1
              ? rank / (ranks / nodes)
              : machines.indexOf(process.machine());
      places.add(new Place(rank, node, filled.merge(node, 1, Integer::sum) - 1, process.host()));
    }
    return List.copyOf(places);
  }
}
