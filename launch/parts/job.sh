# shellcheck shell=bash disable=SC2034,SC2154
# Runs a whole job for -np: starts mpirun or srun, cleans up, and settles the exit code.

end_job() {
  mps_leave 8
  remove_job_files
}

remove_job_files() { rm -rf "$job_dir" ${segment_dir:+"$segment_dir"}; }

# Without room for one of its segments, Open MPI aborts with pages about unreachable processes.
require_shared_memory() {
  local dir=${OMPI_MCA_btl_vader_backing_directory:-/dev/shm} free least_kib=$((17 * 1024))
  ((ranks > 1)) && [[ -w $dir ]] && free=$(stat -f -c '%a*%S/1024' "$dir") || return 0
  ((free >= least_kib)) || fail 3 "ranks 0-$((ranks - 1)) ($HOSTNAME): too little shared memory: $dir has $((free)) KiB free, and Open MPI needs 17 MiB. Clear it or enlarge it (docker run --shm-size), or set OMPI_MCA_btl=self,tcp."
}

# Settings for a job that stays on this machine, outside Slurm.
prepare_local_job() {
  local gpus=''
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

  [[ $(option_value --device) == host ]] || gpus=$(list_gpus)
  [[ -n $gpus && $gpus != *$'\n'* ]] && export RANKSUM_SHARE_GPUS=1
  if [[ ${RANKSUM_SHARE_GPUS:-} == 1 ]] || has_argument --share-gpus; then
    mps_is_needed "$ranks" "$gpus" && mps_join "${job_dir##*.}"
  fi
}

# Sets `starter` to mpirun and its options.
mpirun_command() {
  local name local_job=1 form=ordered
  [[ -x $mpirun ]] || fail 3 "$mpirun does not exist. Install Open MPI's programs, or set MPI_HOME."
  starter=("$mpirun" -np "$ranks")
  [[ -z ${SLURM_JOB_ID:-}${PBS_JOBID:-}${LSB_JOBID:-} ]] || local_job=''
  [[ " ${mpirun_args[*]}" =~ \ (-H|--?(host|hostfile|machinefile|rankfile))([ =]|$) ]] && local_job=''
  if [[ -n $hostfile ]]; then
    [[ "${mpirun_args[*]} ${OMPI_MCA_rmaps:-} ${OMPI_MCA_rmaps_base_mapping_policy:-}" =~ (^|[ =])seq([ :]|$) ]] && form=ranks
    normalize_hostfile "$hostfile" "$ranks" "$form" >"$job_dir/hosts" || exit 2
    # Open MPI's sequential mapper knows this machine only by its name.
    [[ $form != ranks ]] || sed -i -E "s/^(localhost|127\.0\.0\.1)( |$)/$HOSTNAME\2/" "$job_dir/hosts"
    starter+=(--hostfile "$job_dir/hosts")
    hostfile_is_local "$job_dir/hosts" || local_job=''
  fi
  [[ ${mpirun_args[*]} == *-bind-to* ]] || starter+=(--bind-to none)
  ((EUID)) || starter+=(--allow-run-as-root)
  export HWLOC_COMPONENTS=${HWLOC_COMPONENTS:--gl,-opencl}
  [[ -z $local_job ]] || prepare_local_job
  for name in $(compgen -e); do
    case $name in
      CUDA_VISIBLE_DEVICES | CUDA_MPS_*_DIRECTORY) ;;
      RANKSUM_* | NCCL_* | MSCCLPP_* | CUDA_* | CUBLAS_* | UCX_* | FI_* | HWLOC_* | \
        PYTHON* | TORCH* | PYTORCH_* | GLOO_* | TRITON_* | CONDA_PREFIX | MASTER_ADDR | \
        OFI_NCCL_* | SHARP_* | OMPI_MCA_* | LD_LIBRARY_PATH | LD_PRELOAD | MPI_HOME | JAVA_HOME)
        starter+=(-x "$name")
        ;;
    esac
  done
}

srun_command() {
  [[ -z $hostfile ]] || fail 2 "--hostfile is for mpirun; srun takes its hosts from Slurm."
  command -v srun >/dev/null || fail 3 "RANKSUM_STARTER is srun, but no srun is on PATH."
  starter=(srun --mpi=pmix --ntasks="$ranks" --export=ALL --kill-on-bad-exit=1)
  [[ -z ${SLURM_JOB_GPUS:-} ]] || starter+=(--gpu-bind=none)
  [[ -z ${SLURM_CPUS_PER_TASK:-} ]] || starter+=(--cpus-per-task="$SLURM_CPUS_PER_TASK")
}

# Copies its input, less mpirun's boxed notices that a rank has exited: ranksum has said why.
# Heartbeats from other hosts go to their files. Fails if ranksum said nothing.
drop_exit_notices() {
  local line box='' told='' rule='^-{50,}$'
  local notice='terminated normally, but|exited with non-zero status|MPI_ABORT was invoked'
  while IFS= read -r line || [[ -n $line ]]; do
    if [[ $line =~ $BEAT_MARK\ ([0-9]+)\ ([^ ]+\ [0-9]+\ [a-z]+\ [0-9]+\ [14])$ ]]; then
      echo "${BASH_REMATCH[2]}" 2>/dev/null 1<>"$job_dir/heartbeat.${BASH_REMATCH[1]}"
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
  [[ $mpirun == /usr/bin/* || $mpirun == /bin/* ]] || export MPI_HOME=${MPI_HOME:-$(dirname "$(dirname "$(readlink -f "$mpirun")")")}
  # mpirun gives every rank a terminal of its own, so only the launcher can tell.
  if [[ -t 1 ]]; then export RANKSUM_TERMINAL=1; else export RANKSUM_TERMINAL=0; fi
  # Heartbeats from other hosts come on standard error, unless the user has sent that elsewhere.
  export RANKSUM_FORWARD_BEATS=1
  [[ ! "${mpirun_args[*]} ${!OMPI_MCA_orte_@} ${!SLURM_STDERR@}" =~ output[-_]file|stderr|STDERR|xml|--error|(^| )-e ]] || RANKSUM_FORWARD_BEATS=0
  case ${RANKSUM_STARTER:-mpirun} in
    mpirun) mpirun_command ;;
    srun) srun_command ;;
    *) fail 2 "RANKSUM_STARTER must be mpirun or srun, not '$RANKSUM_STARTER'." ;;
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
