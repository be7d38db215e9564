/* All of a program, the start of CUDA too, on a thread with 32 KiB of stack. Two copies of cudart
 * have their thread-local storage there. */
#include <pthread.h>

#include "counting.um.h"
#include "table.um.h"

enum { STACK_SIZE = 32 << 10, COUNT = 1 << 20, SKIPPED = 77 };

static int on_host[COUNT];

static bool use_objects(void) {
    Tally *one = um_new(Tally), *many = um_new_array(Tally, 3), here;
    char *name = um_strdup("name");
    return one && many && name && (many = um_resize(many, 100)) && (many = um_resize(many, 1)) &&
           !um_construct(&here) && !um_destruct(&here) && !um_delete(name) && !um_delete(many) &&
           !um_delete(one) && um_delete(one) == UM_ERROR_DANGLING;
}

static void *work(void *is_well) {
    int *away = um_new_array_in(UM_SPACE_DEVICE, int, COUNT);
    int *near = um_new_array_in(UM_SPACE_PINNED, int, COUNT);
    *(bool *)is_well = away && near && (away = um_resize(away, 4 * COUNT)) &&
                       !um_launch(increment, COUNT, away) && !um_launch(increment, COUNT, near) &&
                       !um_sync() && near[COUNT - 1] == 1 &&
                       um_launch(increment, COUNT, on_host) == UM_ERROR_HOST_POINTER &&
                       !um_delete(near) && !um_delete(away) && um_trim() > 0 && use_objects();
    return NULL;
}

int main(void) {
    pthread_attr_t small;
    pthread_t thread;
    bool is_well = false;
    pthread_attr_init(&small);
    if (pthread_attr_setstacksize(&small, STACK_SIZE) != 0) {
        puts("Skipped: no stack is so small here");
        return SKIPPED;
    }
    return pthread_create(&thread, &small, work, &is_well) || pthread_join(thread, NULL) ||
           !is_well;
}
