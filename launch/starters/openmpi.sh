# shellcheck shell=bash disable=SC2034,SC2154
# Open MPI's mpirun.

openmpi_started_this() {
  [[ -n ${OMPI_COMM_WORLD_RANK:-} ]] || return
  rank=$OMPI_COMM_WORLD_RANK neighbours=${OMPI_COMM_WORLD_LOCAL_SIZE:-1}
  find_openmpi || fail_without_mpi
  leave_single_core
}

# mpirun binds each of one or two ranks to a core by default, where the JIT compiler, the proxy and
# the watchdog would starve each other. A binding that the user asked for stays.
leave_single_core() {
  [[ ${OMPI_COMM_WORLD_SIZE:-} == [12] && -z ${OMPI_MCA_hwloc_base_binding_policy:-} ]] || return 0
  [[ $(tr '\0' ' ' <"/proc/$PPID/cmdline") != *-bind-to* ]] || return 0
  local allowed
  allowed=$(taskset -p "$PPID" 2>/dev/null) && taskset -p "${allowed##* }" $$ >/dev/null
  return 0
}

openmpi_command() {
  local name form=ordered
  starter=("$mpirun" -np "$ranks")
  [[ "${mpirun_args[*]} ${OMPI_MCA_rmaps:-} ${OMPI_MCA_rmaps_base_mapping_policy:-}" =~ (^|[ =])seq([ :]|$) ]] && form=ranks
  place_job "$form"
  if [[ -n $hostfile ]]; then
    # The sequential mapper knows this machine only by its name.
    [[ $form != ranks ]] || sed -i -E "s/^(localhost|127\.0\.0\.1)( |$)/$HOSTNAME\2/" "$job_dir/hosts"
    starter+=(--hostfile "$job_dir/hosts")
  fi
  [[ ${mpirun_args[*]} == *-bind-to* ]] || starter+=(--bind-to none)
  ((EUID)) || starter+=(--allow-run-as-root)
  [[ -z $local_job ]] || openmpi_prepare_local_job
  for name in $(forwarded_variables); do starter+=(-x "$name"); done
}

openmpi_prepare_local_job() {
  starter+=(--oversubscribe)
  # Probing for networks costs a second or more, and a local job uses none.
  if [[ -z ${OMPI_MCA_pml:-}${OMPI_MCA_btl:-} ]]; then
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    require_shared_memory
  fi
  # A killed mpirun leaves its ranks' segments behind, so they get a directory that goes with the job.
  if [[ -z ${OMPI_MCA_btl_vader_backing_directory:-} ]] && segment_dir=$(mktemp -d /dev/shm/ranksum.XXXXXX 2>/dev/null); then
    export OMPI_MCA_btl_vader_backing_directory=$segment_dir
  fi
  # Open MPI insists on finding a remote shell, even when it needs none.
  command -v ssh >/dev/null || export OMPI_MCA_plm_rsh_agent=${OMPI_MCA_plm_rsh_agent:-false}
  share_local_gpus
}

# Without room for one of its segments, Open MPI aborts with pages about unreachable processes.
require_shared_memory() {
  local dir=${OMPI_MCA_btl_vader_backing_directory:-/dev/shm} free least_kib=$((17 * 1024))
  ((ranks > 1)) && [[ -w $dir ]] && free=$(stat -f -c '%a*%S/1024' "$dir") || return 0
  ((free >= least_kib)) || fail 3 "ranks 0-$((ranks - 1)) ($HOSTNAME): too little shared memory: $dir has $((free)) KiB free, and Open MPI needs 17 MiB. Clear it or enlarge it (docker run --shm-size), or set OMPI_MCA_btl=self,tcp."
}

# Removes what mpirun, or its daemon, leaves on a host when it is killed outright.
remove_mpi_session() {
  local session
  for session; do
    [[ $session == */ompi.*/* || $session == */prte*.* ]] || continue
    rm -rf "$session"
    [[ $session != */ompi.*/* ]] || rmdir "${session%/*}" 2>/dev/null
  done
}

# For a rank whose starter has gone.
remove_orphaned_files() {
  remove_mpi_session "${OMPI_MCA_orte_jobfam_session_dir:-${PMIX_SERVER_TMPDIR:-}}"
  [[ ${OMPI_MCA_ess_base_jobid:-} =~ ^[0-9]+$ ]] || return 0
  rm -f "${OMPI_MCA_btl_vader_backing_directory:-/dev/shm}"/vader_segment.*."$(printf %x "$OMPI_MCA_ess_base_jobid")".*
}
