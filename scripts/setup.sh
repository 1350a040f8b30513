# shellcheck shell=bash
# Sourced by the other scripts: enters the checkout, and installs tools on demand.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

root=$PWD
venv=$root/target/tools/venv
PATH=$venv/bin:$PATH

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# alone COMMAND...: steps that run side by side take turns to install.
alone() { flock "$root/scripts" "$@"; }

# need_system PACKAGE=PROOF...: installs each Debian package whose proof, a command or a file pattern, is missing.
need_system() {
    local pair missing=() sudo=()
    for pair; do
        command -v "${pair#*=}" >/dev/null || compgen -G "${pair#*=}" >/dev/null || missing+=("${pair%%=*}")
    done
    ((${#missing[@]})) || return 0
    command -v apt-get >/dev/null || die "install your system's counterparts of these Debian packages: ${missing[*]}"
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing ${missing[*]}"
    alone "${sudo[@]}" apt-get update -qq
    alone "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# need_python REQUIREMENT...: installs Python packages under target/.
need_python() {
    if [[ ! -x $venv/bin/pip ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || need_system python3-venv=python3-venv
        alone python3 -m venv "$venv"
    fi
    alone pip install --quiet --disable-pip-version-check "$@"
}

need_cmake() {
    hash cmake ninja 2>/dev/null || need_python cmake ninja
}

# need_nvrtc 12|13: names NVIDIA's run-time compiler, for that release of CUDA, in QUEST_NVRTC.
need_nvrtc() {
    [[ -z ${QUEST_NVRTC-} ]] || return 0
    if (($1 == 12)); then need_python nvidia-cuda-nvrtc-cu12; else need_python 'nvidia-cuda-nvrtc==13.0.*'; fi
    QUEST_NVRTC=$(find "$venv" -name "libnvrtc.so.$1" -print -quit)
    export QUEST_NVRTC
}

# build_with_cmake FOLDER OPTION...: every build shares target/ with cargo, so dependencies are compiled once.
# It builds everything, or else $target.
build_with_cmake() {
    need_cmake
    cmake -B "$1" -G Ninja --log-level=WARNING -Werror=author "-DQUEST_CARGO_TARGET_DIR=$root/target" "${@:2}"
    cmake --build "$1" --target "${target-all}" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# build_tests fp64|fp32|mpi TYPE: builds in build/NAME. The type is the library's; the test programs are unoptimised.
build_tests() {
    local options=(-DQUEST_BUILD_TESTS=ON -DQUEST_BUILD_BENCHMARKS=ON)
    case $1 in
        fp32) options+=(-DQUEST_FLOAT_PRECISION=1) ;;
        mpi) options+=(-DQUEST_ENABLE_MPI=ON -DQUEST_ENABLE_SUBCOMM=ON) ;;
    esac
    build_with_cmake "build/$1" "-DCMAKE_BUILD_TYPE=$2" -DCMAKE_{C,CXX}_FLAGS_"${2^^}"= "${options[@]}"
}
