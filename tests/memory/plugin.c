/* A library that leaves blocks of its own types behind when it is unloaded. */
#include "plugin.um.h"

double *plugin_numbers;
Guest *plugin_deleted;

__attribute__((constructor)) static void leave_blocks(void) {
    um_new(Guest, .n = 4);
    um_new_array(Guest *, 2);
    plugin_numbers = um_new_array(double, 100);
    plugin_deleted = um_new(Guest);
    um_delete(plugin_deleted);
}

um_status plugin_launch(void) {
    return um_launch(never_end, 1, um_new(int));
}

size_t plugin_invite(void) {
    Guest **guests = um_new(Guest *);
    if (um_reserve(NULL, 4096) || um_launch(invite, 1, guests) || um_sync()) return 0;
    const size_t count = um_count(*guests);
    return um_delete(guests) == UM_OK ? count : 0;
}
