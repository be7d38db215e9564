/* A library with no generated file, so nothing tells um when it is unloaded. */
#include <um/um.h>

typedef void action(void);

float **plugin_rows, *plugin_mirror;
action **plugin_actions;

__attribute__((constructor)) static void leave_blocks(void) {
    plugin_rows = um_new_array(float *, 2);
    if (plugin_rows) plugin_mirror = um_mirror(plugin_rows[1] = um_new(float));
    plugin_actions = um_new_array(action *, 3);
}
