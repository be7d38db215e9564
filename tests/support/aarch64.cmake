# Builds for aarch64 with Clang, against Debian's cross libc and the packages that tests/run has
# unpacked in UM_AARCH64_ROOT. Programs run under qemu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER clang)
# As a flag, so that umgen gets it too.
set(CMAKE_C_FLAGS_INIT --target=aarch64-linux-gnu)

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES UM_AARCH64_ROOT)
set(libraries "${UM_AARCH64_ROOT}/usr/lib/aarch64-linux-gnu:${UM_AARCH64_ROOT}/lib/aarch64-linux-gnu")
set(CMAKE_FIND_ROOT_PATH "${UM_AARCH64_ROOT}")
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--disable-new-dtags,-rpath,${libraries}")
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${UM_AARCH64_ROOT}")
set(ENV{PKG_CONFIG_LIBDIR} "${UM_AARCH64_ROOT}/usr/lib/aarch64-linux-gnu/pkgconfig")

# A variable, not an option, so that a test can tell that it runs under qemu.
set(CMAKE_CROSSCOMPILING_EMULATOR env QEMU_LD_PREFIX=/usr/aarch64-linux-gnu qemu-aarch64)
