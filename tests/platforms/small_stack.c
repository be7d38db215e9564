/* Objects, launches, waits and their failures, on a thread with 32 KiB of stack. */
#include <limits.h>
#include <pthread.h>
#include <string.h>

#include "rig.h"
#include "support/require.h"

enum { STACK_SIZE = 32 << 10, LARGE = 4 << 20 };

static void *work(void *unused) {
    Table *table = um_new(Table, .n = 3);
    REQUIRE(table && (table->rows = um_resize(table->rows, 5000)));
    int *large = um_new_array(int, LARGE), *away = um_new_array_in(UM_SPACE_DEVICE, int, 5);
    REQUIRE(large && away && um_prefetch(table, UM_TO_DEVICE) == UM_OK);
    REQUIRE(um_launch(advance, 3, table) == UM_OK && um_sync() == UM_OK);
    REQUIRE(!um_new_array(char, (size_t)1 << 60) && strstr(um_last_error(), "most in int"));
    REQUIRE(um_report_leaks(stderr) == 4);
    REQUIRE(!um_delete(table) && !um_delete(large) && !um_delete(away) && um_trim() > 0);
    return unused;
}

static void work_on_a_small_stack(void) {
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    REQUIRE(pthread_attr_setstacksize(&small, STACK_SIZE) == 0);
    REQUIRE(pthread_create(&thread, &small, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

Test(small_stack, is_enough_on_either_back_end) {
    if (PTHREAD_STACK_MIN > STACK_SIZE) cr_skip_test("no stack is so small here");
    for (int i = 0; i < 2; i++) {
        set_variable("UM_BACKEND", i ? "cuda" : "host");
        stderr_of_child(work_on_a_small_stack);
    }
}
