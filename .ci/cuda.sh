# shellcheck shell=bash
# Sourced by .ci/run: the parts of CUDA that it needs, from NVIDIA's wheels.

# fetch_wheels FOLDER REQUIREMENT...
fetch_wheels() {
    [[ ! -d $1 ]] || return 0
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check \
        --no-deps --only-binary :all: --upgrade --target "$1.part" "${@:2}"
    mv "$1.part" "$1"
}

# Puts nvcc on the path. A toolkit that is installed already comes first.
provide_cuda_13() {
    has_command nvcc || PATH=$PATH:/usr/local/cuda/bin
    has_command nvcc && return 0

    local wheels=$PWD/build-tests/cuda-13
    local toolkit=$wheels/nvidia/cu13
    fetch_wheels "$wheels" nvidia-{cuda-nvcc,cuda-crt,nvvm}==13.0.88 nvidia-cuda-runtime==13.0.96 \
        nvidia-{cuda-cccl,cuda-culibos,nvtx}==13.0.85
    # The wheels lack these names, which nvcc and CMake look for.
    ln -sfn lib "$toolkit/lib64"
    ln -sfn libcudart.so.13 "$toolkit/lib/libcudart.so"
    PATH=$toolkit/bin:$PATH
}

# The back end differs by release, so it is compiled against the first and the last of CUDA 12.
compile_against_cuda_12() {
    local release wheels managed source
    for release in 12.0 12.9; do
        wheels=build-tests/cuda-$release
        fetch_wheels "$wheels" "nvidia-"{cuda-runtime,cuda-nvcc,nvtx}"-cu12==$release.*"
        for managed in 0 1; do
            echo "CUDA $release, UM_MANAGED=$managed"
            for source in runtime/backend/cuda/*.c; do
                gcc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -Iinclude -Iruntime \
                    -isystem"$wheels"/nvidia/{cuda_runtime,cuda_nvcc,nvtx}/include \
                    -D_GNU_SOURCE -DUM_STDBOOL=1 -DUM_CUDA=1 -DUM_MANAGED="$managed" "$source"
            done
        done
    done
}
