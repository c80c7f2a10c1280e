package dev.ranksum.job;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LaunchVariablesTest {
  @ParameterizedTest
  @CsvSource({
    "TORCHELASTIC_RUN_ID=none RANK=0 WORLD_SIZE=4, 0, 4",
    "TORCHELASTIC_RUN_ID=x RANK=5 WORLD_SIZE=8 OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2, 5, 8",
    "RANK=1 WORLD_SIZE=2, 1, 2",
    "PMI_RANK=0 PMI_SIZE=8, 0, 8",
    "PMIX_RANK=3, 3, 4",
    "PMIX_RANK=0 SLURM_STEP_NUM_TASKS=16, 0, 16",
    "PALS_RANKID=0 PALS_LOCAL_SIZE=4, 0, 4",
    "SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=1, 1, 2",
    "SLURM_STEP_ID=0 SLURM_NTASKS=2 SLURM_PROCID=0, 0, 2",
    "SLURM_NTASKS=8 SLURM_PROCID=0, 0, 1",
    "SLURM_STEP_ID=4294967290 SLURM_NTASKS=8 SLURM_PROCID=0, 0, 1",
    "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 SLURM_STEP_NUM_TASKS=7 WORLD_SIZE=9, 1, 2",
    "RANKSUM_LAUNCHED_RANKS=2 OMPI_COMM_WORLD_RANK=1 TORCHELASTIC_RUN_ID=x RANK=0 WORLD_SIZE=1, 1, 2"
  })
  void theInnermostStarterSaysHowManyProcessesThereAre(String variables, int process, int least) {
    LaunchVariables launch =
        new LaunchVariables(
            Arrays.stream(variables.split(" ", -1))
                .map(each -> each.split("=", -1))
                .collect(toMap(pair -> pair[0], pair -> pair[1])));

    assertThat(launch.process()).isEqualTo(process);
    assertThat(launch.leastProcesses().map(LaunchVariables.Claim::value).orElse(1))
        .isEqualTo(least);
  }
}
