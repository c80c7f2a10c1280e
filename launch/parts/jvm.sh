# shellcheck shell=bash disable=SC2034,SC2154
# Starts one JVM, and turns the way it ended into one of ranksum's exit codes.

# What a rank returns for a wrong result under -np, because mpirun uses 1 for its own failures.
readonly WRONG_UNDER_MPIRUN=101

# Sets `jvm` to the java command.
jvm_command() {
  local jar classpath=$lib/ranksum.jar heap=1g library_path=$lib/native dir wrapper options LC_COLLATE=C
  for jar in "$lib"/*.jar; do
    [[ $jar == */ranksum.jar || $jar == */mpi.jar ]] || classpath+=:$jar
  done
  classpath+=:${site_mpi_jar:-$lib/mpi.jar}${RANKSUM_CLASSPATH:+:$RANKSUM_CLASSPATH}
  for dir in ${mpi_dirs+"${mpi_dirs[@]}"}; do library_path+=:$dir; done
  case ${args[0]:-} in
    plan) heap=1700m ;;
    report | compare) heap=768m ;;
  esac
  read -ra wrapper <<<"${RANKSUM_WRAPPER:-}"
  read -ra options <<<"${RANKSUM_JAVA_OPTS:-}"
  # These time nothing, and on every rank the optimizing compiler would cost more than it saves.
  [[ ! ${args[0]:-} =~ ^(check|sweep|selftest|memory|plan|nightly|locate)$ ]] || options=(-XX:TieredStopAtLevel=1 "${options[@]}")
  if [[ $lib/ranksum.aot -nt $lib/ranksum.jar && ${options[*]} != *AOT* ]]; then
    options+=("-XX:AOTCache=$lib/ranksum.aot" '-Xlog:aot*=off,cds*=off' -XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching -XX:-AOTReplayTraining)
  fi
  java_command
  # Java's threads run NCCL's topology search and Triton's compiler, which overflow its 1 MiB stack.
  jvm=("${wrapper[@]}" "${java[@]}" -Xss16m -Xms64m "-Xmx$heap" -XX:MaxDirectMemorySize=1t
    -XX:+UseSerialGC -XX:-UsePerfData -XX:+DisplayVMOutputToStderr
    --enable-native-access=ALL-UNNAMED
    "-Djava.library.path=$library_path${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
    "-Dranksum.home=$home" "-Dranksum.native=$lib/native" "${options[@]}"
    -cp "$classpath" "${RANKSUM_MAIN:-dev.ranksum.cli.Main}" "${args[@]}")
}

# Sets `verdict` to the exit code that a JVM left in the directory $1, if any.
read_verdict() {
  verdict=''
  [[ -s $1/verdict ]] && read -r verdict <"$1/verdict"
  [[ $verdict =~ ^[0-5]$ ]] || verdict=''
}

# With no locale, or one that is not installed, Java cannot spell a path that is not ASCII.
choose_locale() {
  local charmap
  charmap=$(locale charmap 2>&1)
  [[ $charmap != ANSI_X3.4* && $charmap != *[[:space:]]* ]] || export LC_ALL=C.UTF-8
}

# Runs beside the JVM $1, and clears up after it even if this script is killed.
attend_jvm() {
  watch_jvm "$1"
  [[ $rank != 0 ]] || forward_heartbeat
  [[ -z $own_dir ]] || rm -rf "$own_dir"
  if [[ -n $rank && $PPID != 0 ]] && is_in_state "$PPID" Z; then remove_orphaned_files; fi
}

run_jvm() {
  local job_dir=${RANKSUM_JOB_DIR:-} dir own_dir='' rank=${rank:-} first_limit=0 pid code
  unset RANKSUM_JOB_DIR
  dir=$job_dir
  if [[ ! -d $dir ]]; then
    # mpirun and srun clear PMIx's directory even when they kill this script.
    dir=$(mktemp -d -p "${PMIX_SERVER_TMPDIR:-${TMPDIR:-/tmp}}" ranksum.XXXXXX 2>/dev/null || mktemp -d /tmp/ranksum.XXXXXX) ||
      fail 3 "cannot make a temporary directory on $HOSTNAME. Set TMPDIR to one with room."
    own_dir=$dir
  fi
  if needs_mpi; then first_limit=$(timeout_option); fi
  prepare_heartbeat
  choose_locale
  jvm_command
  RANKSUM_VERDICT_FILE=$dir/verdict RANKSUM_HEARTBEAT_FILE=$heartbeat exec_tied KILL "${jvm[@]}" <&0 &
  pid=$!
  start_watcher attend_jvm "$pid"
  supervise "$pid"
  jvm_exit_code
  code=$?
  stop_watcher
  return "$code"
}

jvm_exit_code() {
  local who=${rank:+rank $rank on }$HOSTNAME
  read_verdict "$dir"
  if [[ -s $dir/frozen.${rank:-0} ]]; then
    read -r verdict <"$dir/frozen.${rank:-0}"
    status=$verdict
  fi
  forward_verdict
  if ((status == 1)) && [[ $verdict == 1 ]]; then
    [[ -z $job_dir ]] || return "$WRONG_UNDER_MPIRUN"
    return 1
  fi
  ((status == 0 || (status >= 2 && status <= 5))) && return "$status"
  [[ -z $stopped ]] || return "$stopped"
  ((status > 128)) || return 3
  local signal
  signal=$(kill -l "$status" 2>/dev/null)
  # mpirun ends the job when this script exits, so give the other ranks time to record the loss.
  [[ -z ${rank:-} ]] || sleep 2
  [[ -n $stopped || -s $dir/verdict ]] || echo "ranksum: the JVM of $who was ended by SIG$signal. Look for an hs_err file in $PWD, or for the out-of-memory killer in dmesg. result.json names the case under way, as \"running\"." >&2
  [[ -n ${rank:-} ]] && return 4
  return 3
}
