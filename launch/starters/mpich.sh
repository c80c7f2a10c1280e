# shellcheck shell=bash disable=SC2034,SC2154
# Hydra, the mpiexec of MPICH and Intel MPI; and that of PALS, on a Cray.

mpich_started_this() {
  [[ -n ${MPI_LOCALRANKID:-}${PALS_RANKID:-} ]] || return
  local proxy
  rank=${PMI_RANK:-${PMI_ID:-${PALS_RANKID:-}}} neighbours=${MPI_LOCALNRANKS:-${PALS_LOCAL_SIZE:-1}}
  # The library that belongs with this mpiexec lies beside its proxy.
  proxy=$(readlink "/proc/$PPID/exe")
  [[ $proxy == */hydra_pmi_proxy ]] || proxy=''
  find_mpich "${proxy%/bin/*}" || find_mpi || fail_without_mpi
  # So that a reproducer starts the same MPI.
  [[ $mpi != mpich ]] || export RANKSUM_STARTER=mpiexec MPI_HOME=$mpi_prefix
}

mpich_command() {
  local names
  starter=("$mpirun" -n "$ranks")
  place_job ordered
  if [[ -n $hostfile ]]; then
    ! grep -qE '^\+| port=' "$job_dir/hosts" || fail 2 "$hostfile has port= or a relative host, which only Open MPI takes."
    sed -i -E 's/ slots=/:/; s/ username=/ user=/; s/^([^ @]+)@(.*)/\2 user=\1/' "$job_dir/hosts"
    starter+=(-f "$job_dir/hosts")
  fi
  [[ -z $local_job ]] || share_local_gpus
  # By default Hydra passes every variable on, the choice of GPUs included.
  names=$(forwarded_variables)
  starter+=(-genvlist "${names//$'\n'/,}")
}
