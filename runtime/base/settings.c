#include "base/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static settings current;
const settings *_Atomic settings_known;

static void complain(const char *name, const char *value, const char *cure) {
    static char complaint[256];
    if (current.complaint) return;
    (void)snprintf(complaint, sizeof complaint, "%s=%.40s is not valid; %s", name, value, cure);
    current.complaint = complaint;
}

/* An empty variable counts as unset. */
static const char *value_of(const char *name) {
    const char *value = getenv(name); /* NOLINT(concurrency-mt-unsafe) */
    return value && *value ? value : NULL;
}

/* The position of the variable's value among words, from 1; or 0. */
static int read_choice(const char *name, const char *const *words, const char *cure) {
    const char *value = value_of(name);
    if (!value) return 0;
    for (int i = 0; words[i]; i++)
        if (strcmp(value, words[i]) == 0) return i + 1;
    complain(name, value, cure);
    return 0;
}

static bool read_switch(const char *name) {
    return read_choice(name, (const char *const[]){"0", "1", NULL}, "use 0 or 1") == 2;
}

static int64_t read_number(const char *name, int64_t least, const char *cure) {
    const char *value = value_of(name);
    if (!value) return UM_NO_NUMBER_;
    char *end = NULL;
    errno = 0;
    const long long number = strtoll(value, &end, 10);
    if (errno == 0 && *end == '\0' && number >= least) return number;
    complain(name, value, cure);
    return UM_NO_NUMBER_;
}

static um_space read_space(void) {
    const int choice = read_choice("UM_SPACE", (const char *const[]){"managed", "pinned", NULL},
                                   "use managed or pinned");
    if (choice == 1 && !UM_MANAGED)
        complain("UM_SPACE", "managed", "this um was built with UM_MANAGED=OFF, so use pinned");
    return choice != 2 && UM_MANAGED ? UM_SPACE_MANAGED : UM_SPACE_PINNED;
}

static size_t read_threads(void) {
    cpus_find(&current.cpus);
    const int found = CPU_COUNT(&current.cpus);
    size_t cpus = (size_t)(found > 0 ? found : sysconf(_SC_NPROCESSORS_ONLN));
    const size_t quota = cpus_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    if (quota < cpus) cpus = quota;
    const int64_t cap = read_number("UM_THREADS", 1, "use a whole number from 1 up");
    return cap != UM_NO_NUMBER_ && (size_t)cap < cpus ? (size_t)cap : cpus;
}

static void read_all(void) {
    const int saved_errno = errno;
    current.backend = (backend_choice)read_choice(
        "UM_BACKEND", (const char *const[]){"cuda", "host", NULL}, "use cuda or host");
    current.space = read_space();
    current.check = (check_level)read_choice(
        "UM_CHECK", (const char *const[]){"off", "args", "deep", NULL}, "use off, args or deep");
    current.timeout_ms = read_number("UM_TIMEOUT_MS", 0, "use a whole number of milliseconds");
    current.test = (test_mode)read_choice("UM_TEST", (const char *const[]){"slow", "threads", NULL},
                                          "use slow or threads");
    current.threads = current.test == TEST_THREADS ? 16 : read_threads();
    current.explain = read_switch("UM_EXPLAIN");
    current.leaks = read_switch("UM_LEAKS");
    current.trace = read_switch("UM_TRACE");
    current.oversubscribe = read_switch("UM_OVERSUBSCRIBE");
    errno = saved_errno;
    atomic_store_explicit(&settings_known, &current, memory_order_release);
}

const settings *settings_read(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_all);
    return &current;
}
