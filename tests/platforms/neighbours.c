/* One thread pushes pinned rows, while another writes to blocks that lie between them. The program
 * is built with ThreadSanitizer and um is not, as a user's would be. */
#include <pthread.h>
#include <stdatomic.h>

#include "everyday.um.h"
#include "support/require.h"

enum { ROWS = 2000, LENGTH = 70, STEP = 10 };

static int *others[ROWS / STEP];
static atomic_bool are_written; /* relaxed, so that it hides no race */

static void *write_others(void *unused) {
    for (int i = 0; i < ROWS / STEP; i++) *others[i] = 1;
    atomic_store_explicit(&are_written, true, memory_order_relaxed);
    return unused;
}

int main(void) {
    static Row rows[ROWS];
    for (int i = 0; i < ROWS; i++) {
        rows[i] = (Row){LENGTH, um_new_array_in(UM_SPACE_PINNED, int, LENGTH)};
        if (i % STEP == 0) others[i / STEP] = um_new_array_in(UM_SPACE_PINNED, int, LENGTH);
    }
    Row *mirror = um_mirror(rows, .count = ROWS);
    pthread_t writer;
    REQUIRE(um_last_status() == UM_OK && pthread_create(&writer, NULL, write_others, NULL) == 0);
    while (!atomic_load_explicit(&are_written, memory_order_relaxed)) sched_yield();
    REQUIRE(um_push(mirror) == UM_OK && pthread_join(writer, NULL) == 0);
    return 0;
}
