# shellcheck shell=bash disable=SC2154
# The body of the Slurm batch scripts.

# shellcheck source=launch/parts/locate.sh
source "$home/launch/parts/locate.sh"

# Sets `results`, and `options` to the arguments that are ranksum's own. Runs the site's set-up.
read_batch_arguments() {
  local setup=${RANKSUM_SETUP:-}
  results=${RANKSUM_RESULTS:-$PWD/results} options=()
  while (($#)); do
    [[ $1 =~ ^(--home|--results|--setup|--starter)=(.*)$ ]] && set -- "${BASH_REMATCH[@]:1}" "${@:2}"
    case $1 in
      --home | --results | --setup | --starter)
        [[ -n ${2:-} ]] || fail 2 "$1 needs a value."
        case $1 in
          --results) results=$2 ;;
          --setup) setup=$2 ;;
          --starter) export RANKSUM_STARTER=$2 ;;
        esac
        shift
        ;;
      *) options+=("$1") ;;
    esac
    shift
  done
  # A node whose driver is gone must fail, not pass on its CPU.
  is_given --device || options+=(--device cuda)
  count_tasks
  ((tasks > 0)) || fail 2 "submit this script with sbatch, and keep --ntasks-per-node."
  # Under sbatch --export=NONE, the steps would lose what the set-up file loads.
  export SLURM_EXPORT_ENV=ALL
  [[ -z $setup ]] || run_site_setup "$setup"
}

# Sets `tasks`. Some versions of Slurm set no SLURM_NTASKS for --ntasks-per-node.
count_tasks() {
  local group nodes=${SLURM_JOB_NUM_NODES:-${SLURM_NNODES:-0}} groups=${SLURM_TASKS_PER_NODE:-}
  tasks=${SLURM_NTASKS:-$((${SLURM_NTASKS_PER_NODE:-0} * nodes))}
  ((tasks == 0)) || return 0
  # Such as 8(x2),4.
  for group in ${groups//,/ }; do
    [[ $group =~ ^([0-9]+)(\(x([0-9]+)\))?$ ]] && ((tasks += BASH_REMATCH[1] * ${BASH_REMATCH[3]:-1}))
  done
}

is_given() { [[ " ${options[*]}" == *" $1"[\ =]* ]]; }

run_site_setup() {
  # The site's file may use these names for its own ends.
  local home=$home tasks=$tasks results=$results options=()
  [[ -f $1 && -r $1 ]] || fail 2 "cannot read the set-up file $1."
  # An `exit 1` in it must not read as a wrong result.
  trap 'fail 3 "the set-up file ended the job on $HOSTNAME."' EXIT
  # shellcheck source=/dev/null
  source <(sed '1s/^\xEF\xBB\xBF//; s/\r$//' "$1") || { trap - EXIT && fail 3 "the set-up file $1 failed on $HOSTNAME."; }
  trap - EXIT
}

run_command() {
  read_batch_arguments "$@"
  [[ ${options[0]} != -* ]] || options=(check "${options[@]}")
  is_given --out || options+=(--out "$results/$(date -u +%Y-%m-%dT%H%M%SZ)-${options[0]}-job$SLURM_JOB_ID")
  exec "$home/launch/ranksum" -np "$tasks" "${options[@]}"
}

run_night() {
  read_batch_arguments "$@"
  exec "$home/launch/ranksum" -np "$tasks" nightly --results "$results" "${options[@]}"
}
