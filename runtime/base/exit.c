#include "base/exit.h"

#include <stdbool.h>
#include <stdlib.h>

atomic_bool is_exiting;

static void note_exit(void) {
    is_exiting = true;
}

void watch_for_exit(void) {
    atexit(note_exit);
}
