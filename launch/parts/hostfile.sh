# shellcheck shell=bash
# Reads a hostfile as people write them, and writes the one form that every Open MPI accepts.

readonly HOSTFILE_LIMIT_BYTES=1048576

# Prints "HOST slots=N" for each host of the file $1, for a job of $2 ranks. A form $3 of
# "ordered" leaves a host that has a line for each rank as it is; "ranks" gives every rank a line.
normalize_hostfile() {
  local file=$1 ranks=$2 size
  [[ -r $file && ! -d $file ]] || fail 2 "cannot read the hostfile $file."
  if [[ -f $file ]]; then
    size=$(wc -c <"$file")
    ((size <= HOSTFILE_LIMIT_BYTES)) || fail 2 "the hostfile $file has $size bytes; the limit is 1 MiB."
  fi
  head -c "$HOSTFILE_LIMIT_BYTES" -- "$file" | tr '\0' '\1' |
    FILE=$file LC_ALL=C awk -v ranks="$ranks" -v form="${3:-}" -f "${BASH_SOURCE[0]%/*}/hostfile.awk"
}

# Whether the normalized hostfile $1 names this machine alone.
hostfile_is_local() {
  local host _
  while read -r host _; do
    case ${host#*@} in
      localhost | 127.0.0.1 | "$HOSTNAME" | "${HOSTNAME%%.*}") ;;
      *) return 1 ;;
    esac
  done <"$1"
}
