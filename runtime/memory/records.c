#include "memory/records.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"

/* Through a pipe, since sandboxes and emulators refuse process_vm_readv. */
static bool host_can_read(const void *address) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    const bool can = syscall(SYS_write, ends[1], address, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return can;
}

bool address_is_reused(const void *address) {
    api_call quiet;
    call_begin(&quiet, "identify", (um_site){0});
    foreign_memory found;
    const bool is_known_to_cuda =
        backend_identify(address, &found) == UM_OK && found.space != UM_SPACE_DEFAULT;
    call_discard(&quiet);
    return is_known_to_cuda || host_can_read(address);
}
