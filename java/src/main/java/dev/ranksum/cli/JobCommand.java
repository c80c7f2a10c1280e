package dev.ranksum.cli;

import dev.ranksum.scenario.Scenario;
import picocli.CommandLine.Mixin;

/** A command that runs on every rank of an MPI job. Other commands are a {@code Callable}. */
abstract class JobCommand {
  @Mixin CommonOptions common = new CommonOptions();

  /**
   * Checks the command's own options, before MPI starts, and makes what one rank runs. It is called
   * once for each rank of this JVM. What it throws is printed once for the whole job.
   */
  abstract Scenario scenario();

  int ranksPerProcess() {
    return common.gpusPerProcess;
  }
}
