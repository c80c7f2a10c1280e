# shellcheck shell=bash disable=SC2154
# Installs a missing tool by the first way that this user may use, or says how to.

missing=() root_commands=() user_commands=()

as_root() {
  if ((EUID == 0)); then "$@"; else sudo -n "$@" 2>/dev/null; fi
}

install_system_packages() {
  as_root true || return
  # shellcheck disable=SC2086
  if has apt-get; then
    [[ -n ${lists_updated:-} ]] || as_root apt-get update -qq
    lists_updated=1
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1
  else
    has dnf && as_root dnf install -y -q $2
  fi
}

install_from_conda() {
  local conda
  for conda in micromamba mamba conda; do
    has "$conda" && "$conda" create -y -q -p "$tools/$1" --override-channels -c conda-forge "${@:2}" && return
  done
  return 1
}

download() { curl --fail --location --silent --show-error --connect-timeout 20 --output "$2" "$1"; }

# For systems that package no JDK 25 and have no conda.
install_temurin() {
  local url=https://api.adoptium.net/v3/binary/latest/25/ga/linux/${HOSTTYPE/x86_64/x64}/jdk/hotspot/normal/eclipse
  mkdir -p "$tools/jdk/lib/jvm" &&
    download "${RANKSUM_JDK_URL:-$url}" "$tools/jdk/jdk.tar.gz" &&
    tar -xf "$tools/jdk/jdk.tar.gz" --strip-components=1 -C "$tools/jdk/lib/jvm" &&
    rm "$tools/jdk/jdk.tar.gz"
}

# need WHAT TEST DIRECTORY APT_PACKAGES DNF_PACKAGES CONDA_PACKAGE
need() {
  local what=$1 test=$2 directory=$3 apt=$4 dnf=$5 conda=$6
  $test && return
  if [[ ${RANKSUM_INSTALL:-} != off ]]; then
    echo "$what is missing: installing it."
    install_system_packages "$apt" "$dnf" && $test && return
    install_from_conda "$directory" "$conda" && $test && return
    [[ $directory == jdk ]] && install_temurin && $test && return
  fi
  missing+=("$what")
  if has dnf; then
    root_commands+=("sudo dnf install $dnf")
  elif [[ $directory != jdk ]] || apt-cache show "$apt" &>/dev/null; then
    root_commands+=("sudo apt-get install $apt")
  fi
  user_commands+=("micromamba create -y -p $tools/$directory -c conda-forge $conda")
}

stop_if_missing() {
  ((${#missing[@]})) || return 0
  {
    printf 'ranksum: %s is missing.\n' "${missing[@]}"
    if ((${#root_commands[@]})); then
      echo "With root:"
      printf '  %s\n' "${root_commands[@]}"
    fi
    echo "Without root (conda or mamba will do; micromamba is one file, see mamba.readthedocs.io):"
    printf '  %s\n' "${user_commands[@]}"
    echo "Then run make again. JAVA_HOME and MPI_HOME name tools that are installed elsewhere."
  } >&2
  exit 3
}
