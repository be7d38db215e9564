#include "memory/records.h"

#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"

static bool host_can_read(const void *address) {
    char byte;
    const struct iovec to = {&byte, 1}, from = {(void *)address, 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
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
