# shellcheck shell=bash disable=SC2034,SC2154
# Slurm's srun: --mpi=pmix for Open MPI, --mpi=pmi2 for MPICH. Also any other starter that speaks PMI.

srun_started_this() {
  [[ -n ${PMIX_RANK:-}${PMI_RANK:-} ]] || return
  rank=${PMIX_RANK:-$PMI_RANK} neighbours=${SLURM_STEP_TASKS_PER_NODE:-1}
  if [[ -z ${PMIX_RANK:-} ]] && ! openmpi_speaks_pmi2; then
    find_mpich && return
  fi
  find_mpi || fail_without_mpi
}

openmpi_speaks_pmi2() {
  local dir
  find_openmpi || return
  for dir in "${mpi_dirs[@]}"; do
    compgen -G "$dir/openmpi*/mca_pmix_s2.so" >/dev/null && return
  done
  return 1
}

srun_command() {
  [[ -z $hostfile ]] || fail 2 "--hostfile is for mpirun; srun takes its hosts from Slurm."
  command -v srun >/dev/null || fail 3 "RANKSUM_STARTER is srun, but no srun is on PATH."
  starter=(srun --ntasks="$ranks" --export=ALL --kill-on-bad-exit=1)
  # A Cray's own MPICH takes the site's default.
  if [[ $mpi == openmpi ]]; then starter+=(--mpi=pmix); elif [[ -z ${CRAY_MPICH_DIR:-} ]]; then starter+=(--mpi=pmi2); fi
  [[ -z ${SLURM_JOB_GPUS:-} ]] || starter+=(--gpu-bind=none)
  [[ -z ${SLURM_CPUS_PER_TASK:-} ]] || starter+=(--cpus-per-task="$SLURM_CPUS_PER_TASK")
}
