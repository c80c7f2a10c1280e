# shellcheck shell=bash disable=SC2034
# PyTorch's torchrun. Its ranks meet in its own store, and load no MPI.

torchrun_started_this() {
  [[ -n ${TORCHELASTIC_RUN_ID+set} && -z ${RANKSUM_LAUNCHED_RANKS:-} ]] || return
  rank=${RANK:-0} neighbours=${LOCAL_WORLD_SIZE:-1} mpi=none
}
