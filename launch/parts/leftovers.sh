# shellcheck shell=bash disable=SC2154
# Removes what Open MPI leaves on a host when mpirun, or its daemon, is killed outright.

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
