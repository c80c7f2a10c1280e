package dev.ranksum.launch;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Scratch;
import dev.ranksum.harness.TestHosts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** A real Slurm of test hosts, run from a private directory. It ends with the hosts. */
final class SlurmCluster implements AutoCloseable {
  private static final String CONFIGURATION =
      """
      ClusterName=test
      SlurmctldHost=node-a
      SlurmUser=root
      AuthInfo=socket=DIR/munge.socket
      StateSaveLocation=DIR/state
      SlurmdSpoolDir=DIR/spool-%n
      TmpFS=/dev/shm
      SlurmctldPidFile=DIR/slurmctld.pid
      SlurmdPidFile=DIR/%n.pid
      SlurmctldLogFile=DIR/slurmctld.log
      SlurmdLogFile=DIR/%n.log
      ProctrackType=proctrack/linuxproc
      TaskPlugin=task/none
      SelectType=select/cons_tres
      SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
      SlurmdParameters=config_overrides
      ReturnToService=2
      MailProg=/bin/true
      GresTypes=gpu
      TopologyPlugin=topology/tree
      NodeName=NODES CPUs=8 Gres=gpu:8
      PartitionName=test Nodes=ALL Default=YES
      """;

  private final TestHosts hosts;
  private final Path directory = Scratch.directory();

  SlurmCluster() throws IOException {
    this(2);
  }

  SlurmCluster(int count) throws IOException {
    Installation.require("Slurm and munge", "hash slurmctld slurmd sbatch munged");
    hosts = TestHosts.start(count);
    String nodes = String.join(",", IntStream.range(0, count).mapToObj(TestHosts::name).toList());
    write("slurm.conf", CONFIGURATION.replace("NODES", nodes));
    write("topology.conf", "SwitchName=leaf Nodes=" + nodes + "\n");
    // Slurm hands out any device file as a GPU, so the scripts' own requests can be granted.
    write("gres.conf", "Name=gpu File=DIR/gpu[0-7]\n");
    hosts.shell(
        0,
        inCluster(
            """
            for gpu in gpu{0..7}; do mknod $gpu c 1 3; done
            mungekey --create --keyfile=munge.key
            munged --force --key-file=$PWD/munge.key --socket=$PWD/munge.socket \
              --pid-file=$PWD/munge.pid --log-file=$PWD/munge.log --seed-file=$PWD/munge.seed
            slurmctld
            slurmd
            """));
    IntStream.range(1, count).forEach(host -> hosts.shell(host, inCluster("slurmd")));
  }

  /** The output of one of Slurm's commands. */
  String ask(String command) {
    return hosts.shell(0, inCluster(command)).stdout();
  }

  /** Submits a script of launch/ and waits for the job. Its log is the outcome's stdout. */
  Outcome submit(String siteOptions, String script, String arguments) {
    return submit(siteOptions, script, arguments, "");
  }

  /** Also runs shell code while the job, whose number is {@code $job}, is under way. */
  Outcome submit(String siteOptions, String script, String arguments, String meanwhile) {
    Path log = Scratch.file("job.log", "");
    // sbatch --wait would look only after 2, 10 and 42 seconds.
    String commands =
        """
        job=$(sbatch --parsable --output=%1$s %2$s '%3$s' %4$s)
        queued() { [[ -n $(squeue --noheader --jobs=$job) ]] && sleep 0.2; }
        %5$s
        while queued; do :; done
        cat %1$s
        exit $(scontrol show job $job | sed -En 's/.* ExitCode=([0-9]+):0.*/\\1/p' | grep . || echo 255)
        """;
    Path file = Installation.home().resolve("launch/" + script);
    return hosts.run(
        0, inCluster(commands.formatted(log, siteOptions, file, arguments, meanwhile)));
  }

  private String inCluster(String commands) {
    return """
    set -e
    cd %s
    export SLURM_CONF=$PWD/slurm.conf JAVA_HOME='%s' RANKSUM_JAVA_OPTS=-XX:TieredStopAtLevel=1
    export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
    %s
    """
        .formatted(directory, System.getProperty("java.home"), commands);
  }

  private void write(String name, String text) throws IOException {
    Files.writeString(directory.resolve(name), text.replace("DIR", directory.toString()));
  }

  @Override
  public void close() {
    hosts.close();
  }
}
