#!/usr/bin/env bash
# The Makefile example builds with umgen and pkg-config, and rebuilds only after a change.
# shellcheck source=tests/install/scratch.sh
source "$(dirname "$0")/scratch.sh"

install_and_move
use_pkg_config
cp -r "$root"/docs/examples/{makefile,particles} .
make -C makefile NVCCFLAGS="-O2 -D APART=1 -DTEXT='(a b)'"
check_particles makefile/particles "$prefix"
if [[ $(pkg-config --libs um) == *jemalloc* ]]; then
    ldd makefile/particles | grep -F "libum_jemalloc.so.0 => $prefix" || fail "it has no jemalloc"
fi

make -C makefile
[[ -z $(find makefile -type f -newer result.txt) ]] || fail "make rebuilt when nothing had changed"

make -C makefile clean
make -C makefile NVCC= CFLAGS=
sed -i 's/UM_DEFAULT(64)/UM_DEFAULT(5)/' particles/world.h
make -C makefile NVCC= CFLAGS=
check_particles makefile/particles "$prefix"
grep -q 'for 720 particles' result.txt || fail "a changed default did not reach the program"

# PTX alone does not hide a refusal.
nvcc=$(cached UM_NVCC)
[[ $nvcc ]] || exit 0
echo '#include <um/um.h>' >bare.h
echo '__global__ void g(int **p) { *p = um_new(int); }' >own.cu
# shellcheck disable=SC2016
printf '%s\n' 'include $(shell pkg-config --variable=makefile um)' \
    'all: $(call um_generate,bare,bare.h,,own.cu)' >bare.mk
! make -f bare.mk NVCC="$nvcc" UM_ARCH=-arch=compute_75 2>errors.txt || fail "it was built"
grep um_new_and_um_delete_need errors.txt
[[ -z $(find um_generated -name '*.2.o') ]] || fail "the refused object was left"
