# shellcheck shell=bash disable=SC2034,SC2154
# Gets a Python with PyTorch for the tests, and the linters of the Python source.

readonly PYTHON_PACKAGES=(python=3.12 pytorch-cpu=2.13 triton numpy ruff=0.16 mypy=1.20)

has_python_tools() { [[ -x $tools/python/bin/ruff && -x $tools/python/bin/mypy && -x $tools/python/bin/torchrun ]]; }

# Sets `python_tools` to their directory. Only conda-forge has them all, and some machines lack it.
provide_python() {
  python_tools=$tools/python/bin
  has_python_tools && return
  if [[ ${RANKSUM_INSTALL:-} != off ]]; then
    echo "PyTorch, ruff and mypy are missing: installing them (3 GB)."
    install_from_conda python "${PYTHON_PACKAGES[@]}" && has_python_tools && return
  fi
  local command="micromamba create -y -p $tools/python -c conda-forge ${PYTHON_PACKAGES[*]}"
  [[ ${CI:-} != true ]] || fail 3 "PyTorch is missing. Run: $command"
  echo "No PyTorch: the Python back ends are neither linted nor tested. To get it, run"
  echo "  $command"
  python_tools=''
}
