# shellcheck shell=bash disable=SC2034,SC2154
# A rank with a Python back end is a Python process, which starts the JVM inside itself.

# A user's own Java program names its back ends itself, so it asks for Python by RANKSUM_PYTHON.
wants_python() {
  local backends
  backends=$(option_value --backend)
  [[ ${backends,,} =~ (^|[,[:space:]])(py:|torch($|[:,[:space:]])) || -n ${RANKSUM_MAIN:+${RANKSUM_PYTHON:-}} ]]
}

# Prints the absolute path of the interpreter $1. Links stay, as a virtual environment needs them.
python_path() {
  local path
  path=$(type -P -- "$1") && realpath --no-symlinks -- "$path"
}

# Before mpirun, which puts its own directory first on the ranks' PATH.
export_python() {
  local path
  if wants_python && path=$(python_path "${RANKSUM_PYTHON:-python3}"); then export RANKSUM_PYTHON=$path; fi
}

# Sets `java` to the words that start Java. Java itself reports a missing Python, once for the job.
java_command() {
  local path python=${RANKSUM_PYTHON:-} prefix=${VIRTUAL_ENV:-${CONDA_PREFIX:-}}
  java=("$java_home/bin/java")
  wants_python && needs_mpi || return 0
  [[ -n $python || -z $prefix || ! -x $prefix/bin/python3 ]] || python=$prefix/bin/python3
  if path=$(python_path "${python:-python3}"); then
    java=("$path" "$home/python/start_jvm.py" "${java[@]}")
  else
    java+=("-Dranksum.python.problem=there is no program ${python:-python3}")
  fi
}
