# shellcheck shell=bash disable=SC2154
# The launcher's own deadline, for when no JVM is left to keep one. Each JVM rewrites a file with
# "HOST COUNT STAGE TIMEOUT CODE". A rank's launcher watches its own; that of -np watches rank 0's.

# Seconds beyond the timeout. They let a JVM that still runs report first, with the better message.
readonly RANK_GRACE=10 JOB_GRACE=30 FIRST_BEAT_GRACE=10
readonly BEAT_MARK=ranksum-heartbeat VERDICT_MARK=ranksum-verdict

# Prints --timeout in whole seconds; 0 if there is none, or if only the JVM can know it.
timeout_option() {
  local word previous='' value=60
  for word in "${args[@]}"; do
    [[ $previous != -T && $previous != --timeout ]] || value=$word
    [[ ! $word =~ ^(-T=?|--timeout=)(.+)$ ]] || value=${BASH_REMATCH[2]}
    previous=$word
  done
  [[ -z ${RANKSUM_MAIN:-} && $value =~ ^([0-9]{0,7})(\.0*([0-9]*))?$ ]] || { echo 0 && return; }
  echo $((10#0${BASH_REMATCH[1]} + (${#BASH_REMATCH[3]} > 0)))
}

# Follows the heartbeat in the file $1, and calls $3 each second. Succeeds once it has been still for
# $2 seconds beyond the timeout, and fails when standard input ends. It counts only the seconds in
# which this script runs, so a job that was suspended, as by Ctrl-Z, has not hung when it resumes.
await_silence() {
  local beat='' latest beats=0
  stage=starting limit=$first_limit code=4 silent=0
  while read -r -t 1 _; (($? > 128)); do
    if read -r latest 2>/dev/null <"$1" && [[ $latest != "$beat" ]]; then
      beat=$latest silent=0
      read -r _ beats stage limit code <<<"$beat"
    elif ! is_in_state $$ T; then
      ((++silent))
    fi
    # A user's own program may go on for as long as it likes after it has left the job.
    [[ $stage != left || -z ${RANKSUM_MAIN:-} ]] || limit=0
    "$3"
    ((limit == 0 || silent < limit + $2 + (beats ? 0 : FIRST_BEAT_GRACE))) || return 0
  done
  return 1
}

# Sets `heartbeat`, this rank's file, and tells the JVM where the others' are if it can see them.
prepare_heartbeat() {
  local shared=''
  if [[ -z $own_dir && ${RANKSUM_FORWARD_BEATS:-} == 1 ]]; then
    shared=$dir
  elif [[ -d ${PMIX_SERVER_TMPDIR:-} && ${OMPI_COMM_WORLD_LOCAL_SIZE:-} == "${OMPI_COMM_WORLD_SIZE:-none}" ]]; then
    shared=$PMIX_SERVER_TMPDIR
  fi
  heartbeat=${shared:-$dir}/heartbeat.${rank:-0}
  if [[ -n $shared ]]; then export RANKSUM_HEARTBEATS=$shared; else unset RANKSUM_HEARTBEATS; fi
  echo "$HOSTNAME 0 starting $first_limit 4" >"$heartbeat"
}

# Each second on a rank that cannot see the others' heartbeats: passes its own to the launcher of
# -np, and names a JVM that does not start, before rank 0 gives up on it.
report_heartbeat() {
  [[ -n ${rank:-} && -z ${RANKSUM_HEARTBEATS:-} && $limit != 0 ]] || return 0
  if [[ $stage == starting ]] && ((silent == limit * 3 / 4 + 1)); then
    echo "warning: rank $rank ($HOSTNAME) has not joined the job: its JVM has been frozen or stuck for $silent s." >&2
  fi
  ((++ticks))
  if [[ $rank == 0 || ($stage == starting && $((ticks % (limit / 8 + 1))) == 0) ]]; then
    forward_heartbeat
  fi
}

forward_heartbeat() {
  local beat
  [[ ${RANKSUM_FORWARD_BEATS:-} == 1 && -n $own_dir ]] && read -r beat 2>/dev/null <"$heartbeat" &&
    echo "$BEAT_MARK $rank $beat" >&2
}

# A starter may mix its ranks' exit codes, so a failure's code goes the way of the heartbeats.
forward_verdict() {
  [[ ${RANKSUM_FORWARD_BEATS:-} != 1 || -z $own_dir || ${verdict:-0} == 0 ]] || echo "$VERDICT_MARK $verdict" >&2
}

# Ends the JVM $1 if it freezes. Rank 0 goes first, and its exit usually ends the others.
watch_jvm() {
  local ticks=0
  await_silence "$heartbeat" $((RANK_GRACE + (${rank:-0} ? 5 : 0))) report_heartbeat || return 0
  echo "ranksum: hang: the JVM of ${rank:+rank $rank on }$HOSTNAME has been frozen for $silent s, and nothing else has ended the job. Look at what stopped it; result.json holds the cases that had ended." >&2
  echo "$code" >"$dir/frozen.${rank:-0}"
  kill_tree "$1"
  read -r _
}

# Ends the starter $1 if nothing is heard from rank 0: its launcher is frozen too, or never ran.
watch_starter() {
  local patience=10
  await_silence "$job_dir/heartbeat.0" "$JOB_GRACE" : || return 0
  echo "ranksum: hang: rank 0 has shown no sign of life for $silent s, so ${starter[0]##*/}, started from $HOSTNAME, is stuck or a host is frozen. Check that a plain MPI program runs on these hosts." >&2
  echo "$code" >"$job_dir/frozen"
  kill -CONT "$1" && kill -TERM "$1"
  while ((patience--)); do
    read -r -t 1 _
    (($? > 128)) || return 0
  done
  kill_tree "$1"
}

# Runs the command $1... beside this script, in a process group of its own. Its standard input ends
# with stop_watcher, or with this script, even if that is killed outright.
start_watcher() {
  set -m
  coproc {
    trap '' HUP INT TERM USR1 PIPE TTOU
    "$@"
  } 8>&-
  set +m
  watcher=$! watcher_input=${COPROC[1]}
}

stop_watcher() {
  exec {watcher_input}>&-
  wait "$watcher"
}
