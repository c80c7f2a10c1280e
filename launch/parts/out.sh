# shellcheck shell=bash
# Keeps an earlier pass in --out from standing for a job that fails before it can write its own result.

# Takes the launcher's arguments. A run that has passed is over, so this needs no lock; rank 0 locks
# the directory, and moves any other earlier run (EarlierRuns.java).
retire_earlier_pass() {
  local out='' command='' head='' kept file
  is_first_process || return 0
  while (($#)); do
    case $1 in
      -h | --help | -V | --version) return 0 ;;
      --out) out=${2:-} && shift ;;
      --out=*) out=${1#*=} ;;
      -np | --np | --hostfile | --mpirun-arg) shift ;;
      -*) ;;
      *) command=${command:-$1} ;;
    esac
    shift || break
  done
  [[ $command != @(help|plan|report|nightly) && -n $out && -f $out/result.json ]] || return 0
  head=$(head -c 1000 -- "$out/result.json" | tr -d ' \t\r\n\0')
  [[ $head =~ \"status\":\"([a-z]*)\" && ${BASH_REMATCH[1]} == pass ]] || return 0
  # compare refuses to write over a run, which may be one of its sides.
  [[ $command != compare || $head == *'"command":"compare"'* ]] || return 0
  [[ $command =~ ^[a-z]+$ ]] || command=unknown

  {
    mkdir -p -- "$out/earlier-runs" &&
      kept=$(mktemp -d -p "$out/earlier-runs" "$(date -u +%Y-%m-%dT%H%M%SZ)-moved-XXX") &&
      chmod --reference="$out/earlier-runs" -- "$kept" &&
      mv -- "$out/result.json" "$kept"
  } 2>/dev/null || fail 3 "cannot write in $out, so its result.json is still an earlier run's pass. Choose a place that is writable and has room."
  for file in journal.jsonl summary.json sweep-finished report.html junit.xml result.csv; do
    [[ ! -e $out/$file ]] || mv -- "$out/$file" "$kept"
  done
  printf '{"format": 1, "command": "%s", "status": "incomplete", "started": "%s", "environment": {"device": "unknown"}, "cases": []}\n' \
    "$command" "$(date -u +%Y-%m-%dT%H:%M:%SZ)" >"$out/result.json"
}

# Likewise for the file of --prometheus, given as $1: absent metrics can raise an alert, a stale pass cannot.
retire_earlier_metrics() {
  [[ ${OMPI_COMM_WORLD_RANK:-${PMIX_RANK:-0}} == 0 && -f $1 ]] || return 0
  [[ ! -s $1 || $(head -c 15 -- "$1" | tr -d '\0') == '# HELP ranksum_' ]] ||
    fail 2 "--prometheus $1 would replace a file that holds no metrics of ranksum's."
  rm -f -- "$1" || fail 3 "cannot replace $1. Choose a place that is writable."
}
