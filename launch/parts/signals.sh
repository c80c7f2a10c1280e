# shellcheck shell=bash disable=SC2034
# Waits for a child while passing requests to stop on to it.

# Waits for the process $1. Sets `status` to its exit status, and `stopped` to 128 plus the number
# of the signal that asked for a stop, if one came.
supervise() {
  child=$1 stopped=''
  trap 'stop_child 129' HUP
  trap 'stop_child 130' INT
  trap 'stop_child 138' USR1
  trap 'stop_child 143' TERM
  # A signal ends `wait` early. The shell's own notice of a killed child is of no use to anyone.
  # If the child ends at the same moment, bash may lose its status, and would wait for it for ever.
  while
    interrupted=''
    wait "$child"
    status=$?
    [[ -n $interrupted ]] && kill -0 "$child"
  do :; done 2>/dev/null
}

# Only once: on a second signal mpirun quits without ending its ranks.
stop_child() {
  interrupted=1
  [[ -n $stopped ]] || kill -TERM "$child" 2>/dev/null
  stopped=${stopped:-$1}
}

# Becomes the command $2..., which is sent the signal $1 should the launcher be killed outright.
exec_tied() {
  local signal=$1
  shift
  setpriv --pdeathsig "$signal" true 2>/dev/null && exec setpriv --pdeathsig "$signal" "$@"
  exec "$@"
}

kill_tree() {
  local children='' child
  read -r children 2>/dev/null <"/proc/$1/task/$1/children"
  kill -KILL "$1" 2>/dev/null
  for child in $children; do kill_tree "$child"; done
}

# Whether the process $1 is in one of the states $2, such as T for stopped. One that has gone is Z.
is_in_state() {
  local fields=') Z'
  read -r fields 2>/dev/null <"/proc/$1/stat"
  [[ ${fields##*) } == [$2]* ]]
}
