/* Stands for this folder in a build without LLVM. */
#include "device/device.h"

device_build *device_check(program *checked, const options *given, const char *stem,
                           file_list *cache) {
    (void)checked, (void)given, (void)stem, (void)cache;
    report_error(
        NOWHERE,
        "this umgen was built without Clang and LLVM, so it cannot compile SOURCES for a "
        "GPU; install them in libclang's version (clang and llvm-dev on Debian and Ubuntu) "
        "and build um again, or build for the host alone with NO_NVCC");
    return NULL;
}

const device_code *device_compile(device_build *build, const model *described) {
    (void)build, (void)described;
    return NULL;
}
