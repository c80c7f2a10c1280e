# shellcheck shell=bash disable=SC2154
# Gets mpi.jar: the site's own, or one compiled from the source of the Open MPI in use.

# Downloads the distribution's source package into the directory $1. Needs no root.
fetch_debian_source() {
  local file version apt=(apt-get -qq -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1/cache"
    -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$1/sources" -o "APT::Sandbox::User=$(id -un)")
  has apt-get || return
  mkdir -p "$1"/{lists/partial,cache,sources}
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    grep -qsiE 'debian|ubuntu' "$file" &&
      sed -E '/^deb-src/d; s/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$1/sources/${file##*/}"
  done
  # shellcheck disable=SC2016
  version=$(dpkg-query -W -f '${source:Version}' openmpi-bin 2>/dev/null)
  "${apt[@]}" update
  (cd "$1" && { "${apt[@]}" source --download-only "openmpi=$version" || "${apt[@]}" source --download-only openmpi; })
}

# Sets `source_archive` to an Open MPI source archive for version $2, using the directory $1.
fetch_source() {
  source_archive=${OPENMPI_SOURCE:-}
  [[ -z $source_archive ]] || return 0
  [[ ${RANKSUM_INSTALL:-} != off ]] || return
  local version=$2 pattern=$2
  # Where MPI has no Java library the jar only has to compile, so any version will do.
  [[ $mpi == openmpi && -n $(find -H "${mpi_dirs[@]}" -maxdepth 1 -name 'libmpi_java.so*') ]] || version=5.0.8 pattern='*'
  fetch_debian_source "$1" &>"$1/log"
  source_archive=$(compgen -G "$1/openmpi_$pattern.orig.tar.*[zZ2]") && return
  source_archive=$1/openmpi.tar.gz
  download "https://download.open-mpi.org/release/open-mpi/v${version%.*}/openmpi-$version.tar.gz" "$source_archive" 2>>"$1/log"
}

compile_mpi_jar() {
  mkdir -p "$1/java" "${2%/*}" &&
    tar -xf "$source_archive" -C "$1/java" --wildcards --transform 's:.*/::' '*/ompi/mpi/java/java/*.java' &&
    "$java_home/bin/javac" -nowarn -encoding ISO-8859-1 --release 25 -d "$1/classes" "$1"/java/*.java &&
    "$java_home/bin/jar" --create --file "$1/mpi.jar" -C "$1/classes" . &&
    cp "$1/mpi.jar" "$2.$$" && mv "$2.$$" "$2"
}

provide_mpi_jar() {
  local jar version scratch
  if find_site_mpi_jar; then
    jar=$site_mpi_jar
  else
    version=$("$mpirun" --version 2>&1 | grep -oE '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1)
    [[ $mpi == openmpi ]] || version=5.0.8
    jar=$tools/mpi-$version.jar
  fi
  if [[ ! -f $jar ]]; then
    echo "Open MPI $version has no mpi.jar: building one from its source."
    scratch=$(mktemp -d)
    if ! { fetch_source "$scratch" "$version" && compile_mpi_jar "$scratch" "$jar" &>"$scratch/log"; }; then
      tail -n 5 "$scratch/log" >&2 2>/dev/null
      rm -rf "$scratch"
      fail 3 "mpi.jar could not be built. Get the source archive of Open MPI $version (of 5.0, for version 6 and later) from open-mpi.org, and run: make OPENMPI_SOURCE=/path/to/openmpi.tar.gz"
    fi
    rm -rf "$scratch"
  fi
  if [[ -L $1 ]] || ! cmp -s "$jar" "$1"; then install -m 644 "$jar" "$1"; fi
}
