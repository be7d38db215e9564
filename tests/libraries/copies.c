#include "libraries/copies.h"

#include <ftw.h>
#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

void run_on_each(void (*body)(copy_kind kind)) {
    mallopt(M_PERTURB, 0xa5);
    cr_log_info("on a mirror");
    body(MIRROR);
    cr_log_info("on a clone");
    body(CLONE);
    cr_log_info("on an unpacked image");
    body(UNPACKED);
}

void delete_all(const void *const *blocks, size_t count) {
    for (size_t i = 0; i < count; i++) ASSERT_OK(um_delete(blocks[i]));
}

bool is_close(double got, double expected) {
    return fabs(got - expected) <= 1e-9 * fmax(1, fabs(expected));
}

const char *data_path(const char *name) {
    static char path[PATH_MAX];
    const char *folder = getenv("UM_TEST_DATA");
    if (!folder) cr_skip_test("UM_TEST_DATA names no folder; see tests/libraries/fetch-data");
    snprintf(path, sizeof path, "%s/%s", folder, name);
    cr_assert(access(path, R_OK) == 0, "%s is missing; see tests/libraries/fetch-data", path);
    return path;
}

static char scratch[] = "/tmp/um-libraries-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    static char path[PATH_MAX];
    if (!path[0]) cr_assert(mkdtemp(scratch) && atexit(remove_scratch) == 0);
    snprintf(path, sizeof path, "%s/%s", scratch, name);
    return path;
}
