# shellcheck shell=bash
# Sourced by the scripts that build um. On Debian and Ubuntu it installs what is missing; elsewhere
# it names it. Each prerequisite is given by its Debian package.

missing_packages=()
missing_needs=()
missing_wants=()

has_command() {
    command -v "$1" >/dev/null
}

has_header() {
    echo "#include <$1>" | "${CC:-cc}" -E -x c - >/dev/null 2>&1
}

has_package() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

has_libclang() {
    compgen -G '/usr/lib/llvm-*/include/clang-c/Index.h' >/dev/null || has_header clang-c/Index.h
}

is_debian() {
    has_command apt-get && has_command dpkg-query
}

# need PACKAGE NAME [PROBE...]: nothing works without it. The probe succeeds if it is there, however
# it was installed.
need() {
    is_present "$1" "${@:3}" || missing_needs+=("$2 ($1)")
}

# want PACKAGE NAME [PROBE...]: without it, some tests are skipped.
want() {
    is_present "$1" "${@:3}" || missing_wants+=("$2 ($1)")
}

is_present() {
    if { (($# > 1)) && "${@:2}" >/dev/null 2>&1; } || has_package "$1"; then return 0; fi
    missing_packages+=("$1")
    return 1
}

need_build_tools() {
    need build-essential "a C compiler" has_command "${CC:-cc}"
    need libc6-dev "the C library's headers" has_header stdio.h
    need cmake "CMake 3.22 or later" has_command cmake
    need ninja-build Ninja has_command ninja
    need libclang-dev "libclang 14 or later, with its headers" has_libclang
    want libjemalloc-dev "jemalloc 5.3 or later, with its header" has_header jemalloc/jemalloc.h
    want libdw-dev "libdw with its header, for um-watch" has_header elfutils/libdw.h
    need libxxhash-dev "xxHash's header" has_header xxhash.h
    if has_command nvcc || [[ -x /usr/local/cuda/bin/nvcc ]]; then
        need_gpu_tools
    fi
}

# umgen takes the newest libclang, and compiles SOURCES with the Clang and LLVM beside it.
need_gpu_tools() {
    local root suffix=
    root=$(compgen -G '/usr/lib/llvm-*/include/clang-c/Index.h' | sort -V | tail -n 1) || true
    root=${root%/include/clang-c/Index.h}
    [[ -z $root ]] || suffix=${root#/usr/lib/llvm}
    need g++ "a C++ compiler, for nvcc" has_command g++
    want "clang$suffix" "Clang, to build SOURCES for a GPU" test -x "${root:-/usr}/bin/clang"
    want "llvm$suffix-dev" "LLVM with its headers, to build SOURCES for a GPU" \
        test -e "${root:-/usr}/include/llvm-c/Core.h"
}

install_with_apt() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    if ((EUID != 0)); then
        has_command sudo || return 1
        apt=(sudo "${apt[@]}")
    fi
    echo "Installing: $*"
    # One unreachable source fails the update, but seldom the install.
    "${apt[@]}" update || true
    "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
}

# Settles every need and want so far. Fails if a need stays open.
install_missing() {
    local packages=("${missing_packages[@]}") needs=("${missing_needs[@]}")
    local wants=("${missing_wants[@]}")
    missing_packages=() missing_needs=() missing_wants=()
    ((${#packages[@]} > 0)) || return 0

    if is_debian; then
        install_with_apt "${packages[@]}" && return 0
        echo "Could not install. As root, run: apt-get install ${packages[*]}" >&2
    fi
    if ((${#wants[@]} > 0)); then
        echo "Some tests are skipped without these (Debian's package in brackets):" >&2
        printf '  %s\n' "${wants[@]}" >&2
    fi
    if ((${#needs[@]} > 0)); then
        echo "Please install these, and run this again (Debian's package in brackets):" >&2
        printf '  %s\n' "${needs[@]}" >&2
        return 1
    fi
}
