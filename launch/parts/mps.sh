# shellcheck shell=bash
# A private MPS daemon, without which ranks that share a GPU take turns of milliseconds.

# Whether $1 processes on the GPUs listed in $2 need a daemon that nobody has started.
mps_is_needed() {
  local visible
  [[ -n $2 && ${RANKSUM_MPS:-} != off && -z ${CUDA_MPS_PIPE_DIRECTORY:-} ]] || return
  [[ ! -e /tmp/nvidia-mps/nvidia-cuda-mps-control.pid ]] || return
  command -v nvidia-cuda-mps-control >/dev/null || return
  visible=$(grep -c . <<<"${CUDA_VISIBLE_DEVICES+${CUDA_VISIBLE_DEVICES//,/$'\n'}}")
  [[ -n ${CUDA_VISIBLE_DEVICES+set} ]] || visible=$(wc -l <<<"$2")
  ((visible > 0 && $1 > visible))
}

# Uses the daemon named $1, starting it if this is its first user. Each user holds a shared lock on
# descriptor 8, so the daemon stops when the last has gone, however that came about.
mps_join() {
  mps_dir=/tmp/ranksum-mps-$UID-$1
  mkdir -m 700 "$mps_dir" 2>/dev/null
  [[ -O $mps_dir && ! -L $mps_dir ]] || fail 3 "$mps_dir on $HOSTNAME is not yours. Remove it, or set RANKSUM_MPS=off."
  export CUDA_MPS_PIPE_DIRECTORY=$mps_dir CUDA_MPS_LOG_DIRECTORY=$mps_dir
  exec 8>"$mps_dir/users"
  flock --shared 8
  if (flock 9 && mps_start) 9>"$mps_dir/starting" 8>&- </dev/null >/dev/null 2>&1; then
    # The daemon has applied this setting, and numbers its GPUs afresh for its clients.
    unset CUDA_VISIBLE_DEVICES
  else
    echo "ranksum: MPS did not start on $HOSTNAME, so ranks that share a GPU will be slow." >&2
    unset CUDA_MPS_PIPE_DIRECTORY CUDA_MPS_LOG_DIRECTORY
  fi
}

mps_start() {
  [[ -e $mps_dir/started ]] && return
  setsid -f bash -c "$(declare -f mps_stop); mps_stop" 9>&-
  timeout 20 nvidia-cuda-mps-control -d 9>&- || return
  : >"$mps_dir/started"
  # The server takes about as long to start as the JVMs do, so let the two overlap.
  timeout 10 nvidia-cuda-mps-control <<<"start_server -uid $UID" 9>&- &
}

mps_stop() {
  local dir=$CUDA_MPS_PIPE_DIRECTORY daemon
  flock "$dir/users" true
  daemon=$(<"$dir/nvidia-cuda-mps-control.pid")
  if ! timeout 5 nvidia-cuda-mps-control <<<quit && [[ -n $daemon ]]; then
    # shellcheck disable=SC2046
    kill -KILL $(pgrep -P "$daemon") "$daemon"
  fi
  rm -rf "$dir"
}

# Lets go of the daemon, and waits up to $1 seconds for it to stop.
mps_leave() {
  local tries=$(($1 * 50))
  [[ -n ${mps_dir:-} ]] || return 0
  exec 8>&-
  while [[ -d $mps_dir ]] && ((tries--)); do sleep 0.02; done
}
