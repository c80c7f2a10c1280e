# shellcheck shell=bash disable=SC2034,SC2154
# Finds ranksum's libraries, Java, MPI and the GPUs. Shared by the launcher and the set-up.

# Slurm hands every node the HOSTNAME of the one that submitted the job, and bash keeps it.
read -r HOSTNAME </proc/sys/kernel/hostname

fail() {
  echo "ranksum: $2" >&2
  exit "$1"
}

# Where the set-up puts what it installs without root.
tools=${RANKSUM_TOOLS:-${XDG_CACHE_HOME:-${HOME:-}/.cache}/ranksum}

# Sets `lib`.
find_installation() {
  for lib in "$home/lib" "$home/build/lib"; do
    [[ -f $lib/ranksum.jar ]] && return
  done
  fail 3 "nothing is built in $home. Run 'make build' there."
}

is_java_25() {
  local line
  [[ -x $1/bin/$2 && -r $1/release ]] || return
  while read -r line; do
    [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]] && ((BASH_REMATCH[1] >= 25)) && return
  done <"$1/release"
  return 1
}

# Sets `java_home` to a Java of version 25 or newer that has the tool $1.
# shellcheck disable=SC2120
find_java() {
  local tool=${1:-java} on_path
  for java_home in "$home/runtime" "${JAVA_HOME:-}"; do
    is_java_25 "$java_home" "$tool" && return
  done
  on_path=$(readlink -f "$(command -v "$tool")")
  for java_home in "${on_path%/bin/*}" /usr/lib/jvm/*25* "$tools/jdk/lib/jvm" /usr/lib/jvm/* \
    /usr/java/* /opt/java/* /opt/*jdk* "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/*; do
    is_java_25 "$java_home" "$tool" && return
  done
  return 1
}

# Sets `mpi` to openmpi or mpich, `mpi_prefix`, `mpirun`, `libmpi`, and `mpi_dirs`, the directories
# that may hold the Java bindings.
find_mpi() {
  if [[ ${RANKSUM_STARTER:-} == mpiexec ]]; then find_mpich; else find_openmpi || find_mpich; fi
}

find_openmpi() {
  local prefix dir
  if [[ -n ${MPI_HOME:-} ]]; then
    prefix=$MPI_HOME mpirun=$MPI_HOME/bin/mpirun
  else
    mpirun=$(command -v mpirun) || mpirun=$tools/mpi/bin/mpirun
    prefix=$(readlink -f "$mpirun") || prefix=/usr
    # Debian keeps both in /usr/bin, and mpirun is the chosen one.
    [[ $prefix != *.hydra || -n ${OMPI_COMM_WORLD_RANK:-} ]] || return
    prefix=${prefix%/bin/*}
  fi
  mpi=openmpi mpi_prefix=$prefix libmpi='' mpi_dirs=()
  for dir in "$prefix"/{lib,lib64,"lib/$HOSTTYPE-linux-gnu"}{,/openmpi/lib}; do
    [[ -d $dir ]] && mpi_dirs+=("$dir")
    [[ -z $libmpi && -f $dir/libmpi.so.40 ]] && libmpi=$dir/libmpi.so.40
  done
  # A later Open MPI may change the library's version number.
  [[ -z $libmpi && -x $prefix/bin/ompi_info && -f $prefix/lib/libmpi.so ]] && libmpi=$prefix/lib/libmpi.so
  [[ -n $libmpi ]]
}

# Any MPI with MPICH's or MPI 5's binary interface. The prefix $1, if given, is tried first.
# shellcheck disable=SC2120
find_mpich() {
  local on_path prefixes=("${MPI_HOME:-}")
  if [[ -z ${MPI_HOME:-} ]]; then
    on_path=$(readlink -f "$(command -v mpiexec.hydra)")
    prefixes=("${CRAY_MPICH_DIR:-}" "${on_path%/bin/*}" "${I_MPI_ROOT:-}" /usr /usr/lib64/mpich)
  fi
  for mpi_prefix in "${1:-}" "${prefixes[@]}"; do
    for libmpi in "$mpi_prefix"/{lib,lib64,lib/release,"lib/$HOSTTYPE-linux-gnu"}/libmpi{.so.12,ch.so.12,_cray.so.12,_abi.so.1}; do
      [[ -n $mpi_prefix && -f $libmpi ]] || continue
      mpi=mpich mpirun=$mpi_prefix/bin/mpiexec.hydra mpi_dirs=("${libmpi%/*}")
      [[ -x $mpirun ]] || mpirun=$mpi_prefix/bin/mpiexec
      return 0
    done
  done
  return 1
}

# Sets `site_mpi_jar` to the mpi.jar that belongs to the Open MPI found.
find_site_mpi_jar() {
  local dir
  for dir in "${mpi_dirs[@]}"; do
    site_mpi_jar=$dir/mpi.jar
    [[ -f $site_mpi_jar ]] && return
  done
  site_mpi_jar=''
  return 1
}

# Prints a line for each GPU of this machine, a lost one included.
list_gpus() {
  if command -v nvidia-smi >/dev/null; then
    timeout 20 nvidia-smi -L 2>/dev/null | grep -E '^(GPU |Unable)'
  else
    compgen -G '/dev/nvidia[0-9]*'
  fi
}
