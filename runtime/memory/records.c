#include "memory/records.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"

/* A wait on a futex reads its word, and needs no descriptor. Sandboxes and emulators refuse
 * process_vm_readv. */
bool host_can_read(const void *address) {
    const int saved_errno = errno;
    const uintptr_t word = (uintptr_t)address & -(uintptr_t)sizeof(uint32_t);
    const bool can =
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, UINT32_MAX - 1, &(struct timespec){0}) == 0 ||
        errno != EFAULT;
    errno = saved_errno;
    return can;
}

/* Whether an address that um lost to a reset has been given to someone else since. */
static bool address_is_reused(const void *address) {
    api_call quiet;
    call_begin(&quiet, "identify", (um_site){0});
    foreign_memory found;
    const bool is_known_to_cuda =
        backend_identify(address, &found) == UM_OK && found.space != UM_SPACE_DEFAULT;
    call_discard(&quiet);
    return is_known_to_cuda || host_can_read(address);
}

static block_state find_in_lot(lot *in, const char *address, block *found) {
    enum { PAGE_GRAINS = (1 << PAGE_BITS) / UM_GRAIN_ };
    size_t grain = (size_t)(address - in->run.start) / UM_GRAIN_;
    while (grain % PAGE_GRAINS > 0 && !record_word(&in->run.records[grain])) grain--;
    if (!record_word(&in->run.records[grain]))
        grain = __atomic_load_n(&in->covers[grain / PAGE_GRAINS], __ATOMIC_RELAXED);
    block_record *record = &in->run.records[grain];
    const uint64_t word = record_word(record);
    char *start = in->run.start + grain * UM_GRAIN_;
    if (!word || (size_t)(address - start) / UM_GRAIN_ > (word >> RECORD_SIZE_SHIFT) / UM_GRAIN_)
        return BLOCK_VACANT;
    *found =
        (block){start, word >> RECORD_SIZE_SHIFT, record, &in->run, in->run.space, in->run.device};
    return (block_state)(word & RECORD_STATE_MASK);
}

block_state block_find_rarely(slot_run *in, const void *address, block_state state, block *found) {
    if (in->is_lot) state = find_in_lot((lot *)in, address, found);
    if (!run_is_lost(in)) return state;
    if (address_is_reused(address)) return BLOCK_FOREIGN;
    return state == BLOCK_LIVE ? BLOCK_LOST : state;
}
