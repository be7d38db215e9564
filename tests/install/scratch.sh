# shellcheck shell=bash
# Sourced by tests whose first argument is um's build folder. They then run in a scratch folder
# outside the checkout, which goes when they end.
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "$1")
scratch=$(mktemp -d)
prefix=$scratch/moved
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset LD_LIBRARY_PATH

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "Skipped: $*"
    exit 77
}

# The value of a variable in the build's CMake cache.
cached() {
    sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

# Leaves um in $prefix, which is not where it was installed.
install_and_move() {
    cmake --install "$build" --prefix "$scratch/installed" >/dev/null
    mv "$scratch/installed" "$prefix"
}

use_pkg_config() {
    PKG_CONFIG_PATH=$prefix/$(cached CMAKE_INSTALL_LIBDIR)/pkgconfig
    export PKG_CONFIG_PATH
}

# build_particles PREFIX: builds a copy of the main example as ./particles-build/particles.
build_particles() {
    cp -r "$root/docs/examples/particles" .
    cmake -S particles -B particles-build "-DCMAKE_PREFIX_PATH=$1"
    cmake --build particles-build
}

# check_particles PROGRAM FOLDER: it gets the right result with the libum in that folder.
check_particles() {
    local library
    library=$(ldd "$1" | sed -n 's/^\tlibum\.so\.[0-9]* => \(.*\) (0x.*/\1/p')
    [[ $(realpath "$library") == "$(realpath "$2")"/* ]] || fail "$1 loads '$library', not from $2"
    "$1" 12 20 | tee result.txt
    grep -q 'check: *passed' result.txt || fail "$1 did not confirm its result"
}
