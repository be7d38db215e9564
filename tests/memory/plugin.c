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
