/* Deletes objects after main has returned, before and after CUDA's own exit handlers have run. */
#include <stdlib.h>
#include <um/um.h>
#include <unistd.h>

enum { OBJECTS = 3 };

static int *objects[OBJECTS];
static int *mirrors[OBJECTS];
static int deleted;

static void delete_next(void) {
    if (um_delete(mirrors[deleted]) || um_delete(objects[deleted])) _exit(EXIT_FAILURE);
    deleted++;
}

__attribute__((destructor)) static void delete_last(void) {
    delete_next();
    if (deleted != OBJECTS || um_last_status() != UM_OK) _exit(EXIT_FAILURE);
}

int main(void) {
    atexit(delete_next);
    for (int i = 0; i < OBJECTS; i++) {
        objects[i] = um_new_array(int, 1 << 20);
        mirrors[i] = um_mirror(objects[i]);
    }
    atexit(delete_next);
    printf("deleting late on the %s back end\n", um_backend());
    return EXIT_SUCCESS;
}
