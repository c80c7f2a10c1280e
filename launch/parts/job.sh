# shellcheck shell=bash disable=SC2034,SC2154
# Runs a whole job for -np: calls a starter, cleans up, and settles the exit code. NAME_command in
# starters/ sets `starter` to the command and its options.

end_job() {
  mps_leave 8
  remove_job_files
}

remove_job_files() { rm -rf "$job_dir" ${segment_dir:+"$segment_dir"}; }

# Writes the hostfile in the form $1, and sets `local_job` if the job stays on this machine, outside
# a batch system.
place_job() {
  [[ -x $mpirun ]] || fail 3 "$mpirun does not exist. Install MPI's programs, set MPI_HOME, or set RANKSUM_STARTER=srun."
  export HWLOC_COMPONENTS=${HWLOC_COMPONENTS:--gl,-opencl}
  local_job=1
  [[ -z ${SLURM_JOB_ID:-}${PBS_JOBID:-}${LSB_JOBID:-} ]] || local_job=''
  [[ " ${mpirun_args[*]}" =~ \ (-H|-f|--?(hosts?|hostfile|machinefile|rankfile))([ =]|$) ]] && local_job=''
  [[ -n $hostfile ]] || return 0
  normalize_hostfile "$hostfile" "$ranks" "$1" >"$job_dir/hosts" || exit 2
  hostfile_is_local "$job_dir/hosts" || local_job=''
}

share_local_gpus() {
  local gpus=''
  [[ $(option_value --device) == host ]] || gpus=$(list_gpus)
  [[ -n $gpus && $gpus != *$'\n'* ]] && export RANKSUM_SHARE_GPUS=1
  if [[ ${RANKSUM_SHARE_GPUS:-} == 1 ]] || has_argument --share-gpus; then
    mps_is_needed "$ranks" "$gpus" && mps_join "${job_dir##*.}"
  fi
}

# Prints the names of the variables that other hosts get.
forwarded_variables() {
  local name
  for name in $(compgen -e); do
    case $name in
      CUDA_VISIBLE_DEVICES | CUDA_MPS_*_DIRECTORY) ;;
      RANKSUM_* | NCCL_* | MSCCLPP_* | CUDA_* | CUBLAS_* | UCX_* | FI_* | HWLOC_* | OFI_NCCL_* | SHARP_* | \
        PYTHON* | TORCH* | PYTORCH_* | GLOO_* | TRITON_* | CONDA_PREFIX | MASTER_ADDR | \
        OMPI_MCA_* | MPICH_* | MPIR_CVAR_* | I_MPI_* | LD_LIBRARY_PATH | LD_PRELOAD | MPI_HOME | JAVA_HOME)
        echo "$name"
        ;;
    esac
  done
}

# Copies its input, less mpirun's boxed notices that a rank has exited: ranksum has said why.
# Heartbeats and verdicts from other hosts go to their files. Fails if ranksum said nothing.
drop_exit_notices() {
  local line box='' told='' rule='^-{50,}$'
  local notice='terminated normally, but|exited with non-zero status|MPI_ABORT was invoked'
  while IFS= read -r line || [[ -n $line ]]; do
    if [[ $line =~ $BEAT_MARK\ ([0-9]+)\ ([^ ]+\ [0-9]+\ [a-z]+\ [0-9]+\ [14])$ ]]; then
      echo "${BASH_REMATCH[2]}" 2>/dev/null 1<>"$job_dir/heartbeat.${BASH_REMATCH[1]}"
      continue
    elif [[ $line =~ $VERDICT_MARK\ ([1-5])$ ]]; then
      [[ -s $job_dir/verdict ]] || echo "${BASH_REMATCH[1]}" >"$job_dir/verdict"
      continue
    fi
    [[ $line != ranksum:* ]] || told=1
    if [[ -z $box && ! $line =~ $rule || $line == ranksum:* ]]; then
      printf '%s\n' "$line"
    elif [[ -n $box && $line =~ $rule ]]; then
      [[ $box =~ $notice ]] || printf '%s\n' "$box$line"
      box=''
    else
      box+=$line$'\n'
    fi
  done
  printf '%s' "$box"
  [[ -n $told ]]
}

job_exit_code() {
  [[ -z $stopped ]] || return "$stopped"
  read_verdict "$job_dir"
  # A pass counts only if every rank also ended well.
  ((${verdict:-0} == 0)) || return "$verdict"
  [[ ! -s $job_dir/frozen ]] || return "$(<"$job_dir/frozen")"
  if ((status != 0)) && [[ ! -e $job_dir/told && -z ${RANKSUM_MAIN:-} ]]; then
    echo "ranksum: the job failed in ${starter[0]##*/}, MPI or Java, started from $HOSTNAME (status $status). Read their messages above, and check that a plain MPI program runs on these hosts." >&2
  fi
  case $status in
    0 | 2 | 3 | 4 | 5) return "$status" ;;
    "$WRONG_UNDER_MPIRUN") return 1 ;;
    137) return 4 ;;
    *) return 3 ;;
  esac
}

run_job() {
  local filter pid first_limit=0
  job_dir=$(mktemp -d -t ranksum.XXXXXX) || fail 3 "cannot make a temporary directory on $HOSTNAME. Set TMPDIR to one with room."
  trap end_job EXIT
  export_python
  export RANKSUM_LAUNCHED_RANKS=$ranks RANKSUM_JOB_DIR=$job_dir
  # For reproducers: the words, between unit separators.
  RANKSUM_MPIRUN_ARGS=$(IFS=$'\037' && echo "${mpirun_args[*]}")
  export RANKSUM_MPIRUN_ARGS
  # A remote shell may not load the modules that this one has.
  [[ $java_home == "$home/runtime" ]] || export JAVA_HOME=$java_home
  [[ $mpi_prefix == /usr ]] || export MPI_HOME=$mpi_prefix
  # mpirun gives every rank a terminal of its own, so only the launcher can tell.
  if [[ -t 1 ]]; then export RANKSUM_TERMINAL=1; else export RANKSUM_TERMINAL=0; fi
  # Heartbeats from other hosts come on standard error, unless the user has sent that elsewhere.
  export RANKSUM_FORWARD_BEATS=1
  [[ ! "${mpirun_args[*]} ${!OMPI_MCA_orte_@} ${!SLURM_STDERR@}" =~ output[-_]file|errfile|stderr|STDERR|xml|--error|(^| )-e ]] || RANKSUM_FORWARD_BEATS=0
  case ${RANKSUM_STARTER:-mpirun} in
    mpirun | mpiexec) "${mpi}_command" ;;
    srun) srun_command ;;
    *) fail 2 "RANKSUM_STARTER must be mpirun, mpiexec or srun, not '$RANKSUM_STARTER'." ;;
  esac

  # srun may wait in a queue first.
  [[ ${starter[0]} == srun || $RANKSUM_FORWARD_BEATS == 0 ]] || first_limit=$(timeout_option)

  mkfifo "$job_dir/errors"
  # Groups of their own keep Ctrl-C from reaching these two directly.
  set -m
  {
    trap '' HUP INT TERM USR1
    drop_exit_notices <"$job_dir/errors" >&2 && : >"$job_dir/told"
    kill -0 $$ 2>/dev/null || remove_job_files
  } 8>&- &
  filter=$!
  exec_tied TERM "${starter[@]}" "${mpirun_args[@]}" "$self" "${args[@]}" </dev/null 2>"$job_dir/errors" &
  pid=$!
  set +m
  start_watcher watch_starter "$pid"
  supervise "$pid"
  stop_watcher
  ((status != 137)) || remove_mpi_session "${TMPDIR:-/tmp}"/ompi.*/"pid.$pid"
  wait "$filter"
  job_exit_code
}
