/* The environment variables, read once. */
#ifndef UM_BASE_SETTINGS_H
#define UM_BASE_SETTINGS_H

#include <stdatomic.h>
#include <um/um.h>

#include "base/cpus.h"

typedef enum backend_choice { BACKEND_ANY, BACKEND_CUDA, BACKEND_HOST } backend_choice;
typedef enum check_level { CHECK_BY_CALLER, CHECK_OFF, CHECK_ARGS, CHECK_DEEP } check_level;

/* For um's own tests: no fast paths; or 16 threads, which share even small jobs. */
typedef enum test_mode { TEST_NONE, TEST_SLOW, TEST_THREADS } test_mode;

typedef struct settings {
    backend_choice backend; /* UM_BACKEND */
    um_space space;         /* UM_SPACE; never UM_SPACE_DEFAULT */
    check_level check;      /* UM_CHECK */
    int64_t timeout_ms;     /* UM_TIMEOUT_MS, or UM_NO_NUMBER_ */
    cpu_set_t cpus;         /* for um's threads */
    size_t threads;         /* as many, capped by the CPU quota and by UM_THREADS */
    test_mode test;         /* UM_TEST */
    bool explain;           /* UM_EXPLAIN */
    bool leaks;             /* UM_LEAKS */
    bool trace;             /* UM_TRACE */
    bool oversubscribe;     /* UM_OVERSUBSCRIBE */
    const char *complaint;  /* about a value that makes no sense, which fails every call; or NULL */
} settings;

extern const settings *_Atomic settings_known; /* NULL until they are read */
__attribute__((cold)) const settings *settings_read(void);

static inline const settings *settings_get(void) {
    const settings *known = atomic_load_explicit(&settings_known, memory_order_acquire);
    return known ? known : settings_read();
}

#endif
