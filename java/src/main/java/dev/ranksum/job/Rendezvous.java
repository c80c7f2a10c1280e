package dev.ranksum.job;

import dev.ranksum.job.mpi.Mpi;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** How the processes of a job find each other, before they have sockets of their own. */
interface Rendezvous {
  /** Runs {@code firstStep} as soon as MPI has started, if the job uses MPI. */
  static Rendezvous open(ProcessMonitor monitor, Consumer<Mpi> firstStep) {
    LaunchVariables launch = LaunchVariables.ofThisProcess();
    if (launch.isTorchrun()) {
      return launch.hasCompany() ? new TorchrunRendezvous(launch, monitor) : new Alone();
    }
    if (Mpi.isOff()) {
      return new Alone();
    }
    Mpi mpi = Mpi.start();
    firstStep.accept(mpi);
    return new MpiRendezvous(mpi, monitor);
  }

  int process();

  /** A number that only the processes of this machine share. */
  int machine();

  /** Collective. Every process's bytes, in order. */
  List<byte[]> gather(byte[] mine);

  /** Collective, and the last call. */
  void finish();

  /** The job's MPI, if it has one. */
  default Optional<MpiRendezvous> mpi() {
    return Optional.empty();
  }

  /** A job of one process, with no MPI. */
  record Alone() implements Rendezvous {
    @Override
    public int process() {
      return 0;
    }

    @Override
    public int machine() {
      return 0;
    }

    @Override
    public List<byte[]> gather(byte[] mine) {
      return List.of(mine);
    }

    @Override
    public void finish() {}
  }
}
