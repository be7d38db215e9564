/* Makes um calls for run.py, on the types of a random header. It knows nothing of their shapes.
 *
 * A request is a line of a verb and three numbers; `write` and `poke` are followed by their bytes.
 * An answer is a line of a value, a status and the size of the bytes that follow it. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "random.um.h"

enum { STAGE_SIZE = 1 << 24 };

typedef struct request {
    char verb[16];
    size_t address, count, type;
} request;

static char *stage;
static um_status status;
static void *image;
static size_t image_size;

static void note_failure(um_status failure, const char *message, void *user) {
    (void)message, (void)user;
    status = failure;
}

/* A failure's bytes are its message. */
static void answer(size_t value, const void *bytes, size_t size) {
    if (status != UM_OK) size = strlen(bytes = um_last_error());
    printf("%zu %s %zu\n", value, um_status_name(status), size);
    fwrite(bytes, 1, size, stdout);
    fflush(stdout);
    status = UM_OK;
}

static bool is(const request *asked, const char *verb) {
    return strcmp(asked->verb, verb) == 0;
}

static char *address_of(const request *asked) {
    return (char *)asked->address; /* NOLINT(performance-no-int-to-ptr) */
}

#define CALLS_ON_ROOT(number, T)                                                                   \
    static const void *call_##number(const request *asked) {                                       \
        __typeof__(T) *root = (__typeof__(T) *)address_of(asked);                                  \
        if (is(asked, "clone")) return um_clone(root, .count = asked->count);                      \
        if (is(asked, "mirror")) return um_mirror(root, .count = asked->count);                    \
        if (is(asked, "unpack")) return um_unpack(T, image, image_size);                           \
        if (is(asked, "pack")) return image = um_pack(root, &image_size, .count = asked->count);   \
        if (is(asked, "check")) return um_check(root, .count = asked->count), NULL;                \
        return um_new_array(T, asked->count);                                                      \
    }
#define CALLS_ON_OTHER(number, T)                                                                  \
    static const void *call_##number(const request *asked) {                                       \
        return um_new_array(T, asked->count);                                                      \
    }
#define LIST(number, T) call_##number,

ROOT_TYPES(CALLS_ON_ROOT)
OTHER_TYPES(CALLS_ON_OTHER)
static const void *(*const typed_calls[])(const request *) = {ROOT_TYPES(LIST) OTHER_TYPES(LIST)};

static void receive(char *to, size_t size) {
    if (fread(to, 1, size, stdin) != size) abort();
}

static void copy_in_kernel(char *to, const char *from, size_t size) {
    if (size > STAGE_SIZE || um_launch(copy_bytes, size, to, from) || um_sync()) {
        fprintf(stderr, "cannot copy %zu bytes in a kernel: %s\n", size, um_last_error());
        abort();
    }
}

/* Requests that need no answer. */
static bool obey(const request *asked) {
    if (is(asked, "write")) {
        receive(address_of(asked), asked->count);
    } else if (is(asked, "poke")) {
        receive(stage, asked->count);
        copy_in_kernel(address_of(asked), stage, asked->count);
    } else if (is(asked, "free")) {
        free(address_of(asked));
    } else {
        return false;
    }
    return true;
}

static size_t value_of(const request *asked) {
    char *address = address_of(asked);
    if (is(asked, "push")) return um_push(address);
    if (is(asked, "pull")) return um_pull(address);
    if (is(asked, "delete")) return um_delete(address);
    if (is(asked, "count")) return um_count(address);
    if (is(asked, "live")) return um_report_leaks(NULL);
    if (is(asked, "malloc")) {
        void *block = NULL;
        return posix_memalign(&block, asked->address, asked->count) ? 0 : (size_t)block;
    }
    return (size_t)typed_calls[asked->type](asked);
}

static void serve(const request *asked) {
    if (obey(asked)) return;
    if (is(asked, "read")) {
        answer(0, address_of(asked), asked->count);
    } else if (is(asked, "peek")) {
        copy_in_kernel(stage, address_of(asked), asked->count);
        answer(0, stage, asked->count);
    } else if (is(asked, "pack")) {
        free(image);
        image = NULL;
        value_of(asked);
        answer(0, image, image_size);
    } else {
        answer(value_of(asked), "", 0);
    }
}

int main(void) {
    stage = um_new_array_in(UM_SPACE_PINNED, char, STAGE_SIZE);
    if (!stage) return 1;
    um_on_error(note_failure, NULL);
    char line[128];
    while (fgets(line, sizeof line, stdin)) {
        request asked = {.verb = ""};
        char *rest = line + strcspn(line, " ");
        memcpy(asked.verb, line, (size_t)(rest - line));
        asked.address = strtoull(rest, &rest, 10);
        asked.count = strtoull(rest, &rest, 10);
        asked.type = strtoull(rest, &rest, 10);
        serve(&asked);
    }
    free(image);
    return um_delete(stage) != UM_OK;
}
