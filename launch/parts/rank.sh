# shellcheck shell=bash disable=SC2154
# Runs one process of a job. Each file in starters/ has NAME_started_this, which tells whether that
# starter did, and if so sets `rank` and `neighbours` (the ranks on this host) and finds its MPI.

fail_without_mpi() {
  fail 3 "no Open MPI or MPICH was found on $HOSTNAME${MPI_HOME:+ under MPI_HOME=$MPI_HOME}. Load its module, put its mpirun on PATH, or set MPI_HOME. With no MPI, use torchrun, or one process with -g N."
}

# Before any MPI is looked for. In the order of LaunchVariables.java.
is_first_process() {
  local number=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-${PALS_RANKID:-${PMIX_RANK:-0}}}}
  [[ -z ${TORCHELASTIC_RUN_ID+set} || -n ${RANKSUM_LAUNCHED_RANKS:-} ]] || number=${RANK:-0}
  [[ $number == 0 ]]
}

# One process uses MPI if there is one, for the back ends that need it.
started_alone() {
  rank='' neighbours=1
  [[ ${RANKSUM_MPI_BINDING:-} != none ]] && find_mpi && return
  [[ -z ${MPI_HOME:-} || ${RANKSUM_MPI_BINDING:-} == none ]] || fail_without_mpi
  mpi=none
}

choose_binding() {
  if [[ $mpi == none ]]; then
    export RANKSUM_MPI_BINDING=none
    return
  fi
  export RANKSUM_LIBMPI=${RANKSUM_LIBMPI:-$libmpi}
  # mpi.jar would load Open MPI's own library, whichever was meant.
  [[ $mpi == openmpi && $RANKSUM_LIBMPI != *libmpi_abi* ]] || export RANKSUM_MPI_BINDING=${RANKSUM_MPI_BINDING:-ffm}
  [[ $mpi == openmpi ]] || return 0
  find_site_mpi_jar
  [[ $libmpi == /usr/lib/*-linux-gnu/libmpi.* ]] || export LD_LIBRARY_PATH=${libmpi%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  [[ -n $rank ]] || export OMPI_MCA_ess_singleton_isolated=1
}

run_rank() {
  local gpus code
  # Innermost first: torchrun may run under mpirun, and any of them under srun.
  torchrun_started_this || openmpi_started_this || mpich_started_this || srun_started_this || started_alone
  export_node_name
  choose_binding
  # These libraries would take over SIGSEGV, which a JVM raises in normal running.
  export UCX_ERROR_SIGNALS='' UCX_DEBUG_SIGNO=0 IPATH_NO_BACKTRACE=1 HFI_NO_BACKTRACE=1
  # Ranks of one JVM wait for each other, so they must not share a hardware queue.
  if [[ " ${args[*]}" =~ \ (-g|--ngpus|-t|--nthreads)[\ =0-9] ]]; then
    export CUDA_DEVICE_MAX_CONNECTIONS=${CUDA_DEVICE_MAX_CONNECTIONS:-32}
  fi

  if [[ -n $rank ]] && has_argument --share-gpus && [[ $(option_value --device) != host ]]; then
    gpus=$(list_gpus)
    if mps_is_needed "${neighbours%%[^0-9]*}" "$gpus"; then
      mps_join "$(cksum <<<"${PMIX_NAMESPACE:-} ${CUDA_VISIBLE_DEVICES:-} $gpus" | tr ' ' -)"
    fi
  fi
  run_jvm
  code=$?
  mps_leave 2
  return "$code"
}
