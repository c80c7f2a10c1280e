# shellcheck shell=bash disable=SC2154
# Tells a rank that `locate` has started which of the search's nodes it is on.

# RANKSUM_SPLIT_NODES lists the nodes that one machine stands for, and RANKSUM_HOSTS real ones.
export_node_name() {
  [[ -n ${RANKSUM_SPLIT_NODES+set}${RANKSUM_HOSTS+set} ]] || return 0
  local names name own=${SLURMD_NODENAME:-$HOSTNAME}
  IFS=, read -ra names <<<"${RANKSUM_SPLIT_NODES:-${RANKSUM_HOSTS:-$own}}"
  export RANKSUM_NODE=${names[${rank:-0} * ${#names[@]} / ${RANKSUM_LAUNCHED_RANKS:-1}]:-$own}
  [[ -z ${RANKSUM_SPLIT_NODES:-} ]] || return 0
  # Slurm places ranks in its own order, so a name that fits this host wins over the rank's place.
  for name in "${names[@]}"; do
    if [[ $name == "$own" || $name == "$own".* || $own == "$name".* ]]; then RANKSUM_NODE=$name; fi
  done
}
