# shellcheck shell=bash
# What the tests need, and how each configuration is built and run. Sourced from the project's root.

# shellcheck source=runtime/package/prerequisites.sh
source runtime/package/prerequisites.sh

# Compilers and clang-tidy are faster with their heap in huge pages.
readonly HUGE_PAGES=GLIBC_TUNABLES=glibc.malloc.hugetlb=1

need_test_tools() {
    need_build_tools
    need pkg-config pkg-config has_command pkg-config
    need libcriterion-dev "Criterion 2.4" pkg-config --exists criterion
    need python3 "Python 3.10 or later" has_command python3
    need make "GNU Make" has_command make
    need git Git has_command git
    want clang "Clang, for the fuzzers" has_command clang
    if is_debian; then
        want libclang-rt-dev "Clang's sanitizer libraries"
        want dpkg-dev dpkg-shlibdeps
        want file "file, for cpack" has_command file
    fi
    want meson Meson has_command meson
    want valgrind Valgrind has_command valgrind
    want graphviz Graphviz has_command dot
    want gdb GDB has_command gdb
    want libgoogle-perftools-dev tcmalloc has_header gperftools/tcmalloc.h
    want libopenmpi-dev "MPI's headers" has_command mpicc
    want openmpi-bin mpirun has_command mpirun
    if is_debian; then
        want libmpich-dev "MPICH's headers"
        want mpich MPICH
    fi
    want zlib1g-dev zlib has_header zlib.h
    want libsvm-dev LIBSVM has_header libsvm/svm.h
    want libsuitesparse-dev CXSparse has_header suitesparse/cs.h
    want libcjson-dev cJSON has_header cjson/cJSON.h
    want libmujoco-dev MuJoCo has_header mujoco/mujoco.h
    want libbwa-dev BWA has_header bwa/bwt.h
    want libgsl-dev GSL has_header gsl/gsl_matrix.h
    want libstb-dev "stb's headers" has_header stb/stb_perlin.h
    want libjsmn-dev jsmn has_header jsmn.h
    want libyaml-dev LibYAML has_header yaml.h
    want libigraph-dev igraph has_header igraph/igraph.h
}

need_aarch64_tools() {
    need clang Clang has_command clang
    need qemu-user "qemu for aarch64" has_command qemu-aarch64
    need binutils-aarch64-linux-gnu "a linker for aarch64"
    need libc6-dev-arm64-cross "the C library for aarch64"
    need "libgcc-$(gcc -dumpversion)-dev-arm64-cross" "GCC's support library for aarch64"
}

# unpack_for_aarch64 FOLDER: Debian's builds of what the tests link. The system is left as it is.
unpack_for_aarch64() {
    [[ ! -d $1 ]] || return 0
    local package work=$1.part
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State::Lists=$work/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$work")
    mkdir -p "$work/lists/partial"
    "${apt[@]}" update || true
    "${apt[@]}" install --download-only --yes --no-install-recommends \
        libcriterion-dev libjemalloc-dev libxxhash-dev >/dev/null || return
    for package in "$work"/archives/*.deb; do
        # The C library is the cross compiler's.
        [[ ${package##*/} =~ ^(libc6|libc-|linux-libc) ]] || dpkg-deb --extract "$package" "$work/root"
    done
    mv "$work/root" "$1"
    rm -r "$work"
}

# in_turn NAME COMMAND...: .ci/run has two lanes, and only one at a time may write to a folder.
in_turn() {
    mkdir -p "build-tests/$1"
    flock "build-tests/$1" "${@:2}"
}

# configure NAME [options for CMake]: the folder's cache keeps the options for later runs.
configure() {
    local name=$1 options=() compiler=${CC:-cc}
    read -ra options <<<"${UM_CMAKE_ARGS:-}"
    # With a sanitizer, more optimisation or debug information takes longer than the tests.
    [[ $name == plain ]] || options=("-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 -g1" "${options[@]}")
    case $name in
    address)
        if has_command clang; then compiler=clang; fi
        options=("-DUM_SANITIZE=address,undefined" -DUM_NO_NVCC=ON "${options[@]}")
        ;;
    thread)
        options=(-DUM_SANITIZE=thread -DUM_CUDA=OFF -DUM_MANAGED=OFF -DUM_MPI=OFF "${options[@]}")
        ;;
    aarch64)
        unpack_for_aarch64 "$PWD/build-tests/aarch64-root" || return
        options=(--toolchain "$PWD/tests/support/aarch64.cmake" -DUM_CUDA=OFF -DUM_MPI=OFF
            -DUM_EXAMPLES=OFF "-DUM_AARCH64_ROOT=$PWD/build-tests/aarch64-root"
            "-DUM_UMGEN=$PWD/build-tests/plain/bin/umgen" "${options[@]}")
        ;;
    esac
    CC=$compiler in_turn "$name" cmake -S . -B "build-tests/$name" -G Ninja --log-level=WARNING \
        --no-warn-unused-cli "-DUM_TEST_DATA=$PWD/build-tests/data" "${options[@]}" "${@:2}"
}

build() {
    local targets=(all)
    if [[ $1 == aarch64 ]]; then
        # umgen has to run on this machine.
        [[ -e build-tests/plain/build.ninja ]] || configure plain || return
        in_turn plain cmake --build build-tests/plain --target umgen || return
    fi
    [[ $1 != thread ]] || targets=(tests/threads/all test_allocator_threads test_sequences_plain)
    in_turn "$1" env "$HUGE_PAGES" cmake --build "build-tests/$1" --target "${targets[@]}" -- -k 0
}

# run_tests NAME [options for ctest]
run_tests() {
    local selection=() environment=()
    case $1 in
    address)
        selection=(--label-exclude '^(plain|once)$')
        # The sanitizers do not see into a GPU, so kernels run on the CPU.
        environment=(CUDA_VISIBLE_DEVICES=-1)
        ;;
    aarch64) selection=(--label-exclude '^(plain|once)$') ;;
    thread) selection=(--label-regex '^threads$') ;;
    esac
    env "${environment[@]}" ctest --test-dir "build-tests/$1" --output-on-failure --no-tests=error \
        --parallel "$(nproc)" "${selection[@]}" "${@:2}"
}
