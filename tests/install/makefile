#!/usr/bin/env bash
# The Makefile example builds with umgen and pkg-config, and rebuilds only after a change.
# shellcheck source=tests/install/scratch.sh
source "$(dirname "$0")/scratch.sh"

install_and_move
use_pkg_config
cp -r "$root"/docs/examples/{makefile,particles} .
make -C makefile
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
