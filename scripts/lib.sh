# shellcheck shell=bash
# What the scripts share. All that they say goes to stderr, which leaves stdout to the programs.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
cache=${XDG_CACHE_HOME:-~/.cache}/wavemma

say() { echo "${0##*/}: $*" >&2; }

fail() {
  say "$*"
  exit 1
}

# Answers --help with the script's opening comment, and refuses any other argument.
usage() {
  [[ $1 == --help || $1 == -h ]] || fail "cannot understand '$*'; see --help"
  sed -nE '1d; /^(# shellcheck|[^#]|$)/q; s/^# ?//p' "$0"
  exit
}

has() { command -v "$1" >/dev/null; }

has_header() { "${CXX:-g++}" -E -x c++ - <<<"#include <$1>" &>/dev/null; }

has_library() { [[ $("${CXX:-g++}" "-print-file-name=lib$1.so") == /* ]]; }

has_compiler() { "$root/tools/wavemma-cxx" --find "$1" &>/dev/null; }

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -oDPkg::Lock::Timeout=300)
  has apt-get || fail "please install the equivalent of these Debian packages: $*"
  if ((EUID != 0)); then
    has sudo || fail "please run as root: apt-get install $*"
    apt=(sudo "${apt[@]}")
  fi
  say "installing $*"
  # One unreachable source fails the update, yet the packages may come from another.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends --no-remove "$@" >/dev/null || fail "could not install $*"
}

# with_private_apt FUNCTION ARGUMENT...: calls it in an empty folder, where private_apt has package
# lists of its own. That needs no root, and leaves the system's lists and packages alone.
with_private_apt() (
  has apt-get || fail "this needs Debian's apt-get"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch"
  mkdir -p lists/partial
  private_apt update >&2 || true
  "$@" >&2
)

private_apt() {
  apt-get -qq "-oDir::State::Lists=$PWD/lists" -oDir::Cache::pkgcache= -oDir::Cache::srcpkgcache= \
    "-oAPT::Sandbox::User=$(id -un)" "$@"
}

# need THING=PACKAGE...: installs the package of each missing command, header or lib*.so.
need() {
  local item thing missing=()
  for item; do
    thing=${item%=*}
    case $thing in
      *.h | *.hpp) has_header "$thing" ;;
      lib*.so) thing=${thing#lib} && has_library "${thing%.so}" ;;
      *) has "$thing" ;;
    esac || missing+=("${item#*=}")
  done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# need_packages PACKAGE...: installs those that dpkg does not list.
need_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# conda_install FOLDER PACKAGE...: makes an environment of conda-forge's packages.
conda_install() {
  local log
  if has dpkg-query; then need_packages ca-certificates; fi
  # With -q it would not say why it failed.
  log=$(micromamba create -y -c conda-forge -p "$@" 2>&1) || fail "micromamba could not install ${*:2}:
$log"
}

# need_python_environment FOLDER PIP-ARGUMENT...: makes a virtual environment, unless that was done.
need_python_environment() {
  local home=$1
  shift
  [[ ! -f $home/complete ]] || return 0
  need python3=python3
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  say "installing $* in $home"
  python3 -m venv --clear "$home"
  "$home/bin/pip" install -q --no-compile --disable-pip-version-check "$@" >&2
  touch "$home/complete"
}

# need_python_packages FILE: puts first on PATH a Python with the packages of that requirements file.
need_python_packages() {
  local home
  home=$cache/python/$(sha256sum <"$1" | cut -c-16)
  need_python_environment "$home" -r "$1"
  PATH=$home/bin:$PATH
}

# need_python_tool NAME VERSION: puts that tool on PATH, from an environment of its own in the cache.
need_python_tool() {
  local home=$cache/python/$1-$2
  if [[ ! -x $home/tool/$1 ]]; then
    need_python_environment "$home" "$1==$2"
    mkdir -p "$home/tool"
    ln -s "$home/bin/$1" "$home/tool/"
  fi
  PATH=$home/tool:$PATH
}

need_build_tools() {
  need "${CXX:-g++}=g++" cmake=cmake python3=python3
  # With a GPU the machine may well be offline, and make will do.
  if [[ -z $(gpus) ]] || ! has make; then need ninja=ninja-build; fi
  need CLI/CLI.hpp=libcli11-dev nlohmann/json.hpp=nlohmann-json3-dev
  cmake --version | awk 'NR == 1 { print $3 "\n3.25" }' | sort -rVC || need_python_tool cmake 3.31.6
}

need_model() {
  need "${CXX:-g++}=g++" python3=python3
  need libboost_context.so=libboost-context-dev
}

# Prints the names of this machine's GPUs, one a line.
gpus() {
  {
    nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
      sed -nE 's/^([0-9]+)\.([0-9])$/sm_\1\2/p' | sed 's/^sm_90$/sm_90a/' || true
    # The kernel's number 90010 is gfx90a.
    awk '$1 == "gfx_target_version" && $2 { printf "gfx%d%x%x\n", $2 / 10000, $2 / 100 % 100, $2 % 100 }' \
      /sys/class/kfd/kfd/topology/nodes/*/properties 2>/dev/null || true
  } | sort -u
}

# Prints the GPUs that there is a compiler for, as a CMake list.
usable_gpus() {
  local gpu kind
  for gpu in $(gpus); do
    if [[ $gpu == sm_* ]]; then kind=cuda; else kind=hip; fi
    if has_compiler $kind || "$root/scripts/$kind-toolchain" >/dev/null; then
      echo "$gpu"
    else
      say "leaving out $gpu, for which there is no compiler"
    fi
  done | paste -sd ';'
}

# configure FOLDER OPTION...
configure() {
  local generator=()
  if [[ ! -f $1/CMakeCache.txt ]] && has ninja; then generator=(-G Ninja); fi
  cmake -S "$root" "${generator[@]}" --log-level=WARNING -B "$@" >&2
}
