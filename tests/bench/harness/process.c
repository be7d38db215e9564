#include "harness/process.h"

#include <malloc.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "harness/harness.h"

/* The value in the first "key: value" line, until the next call; or NULL. */
static const char *look_up(const char *path, const char *key) {
    static char line[256];
    FILE *file = fopen(path, "re");
    REQUIRE(file);
    const char *value = NULL;
    while (!value && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0) value = strchr(line, ':');
    fclose(file);
    line[strcspn(line, "\n")] = '\0';
    return value ? value + strspn(value, ": \t") : NULL;
}

static size_t status_number(const char *key) {
    const char *value = look_up("/proc/self/status", key);
    REQUIRE(value);
    return strtoul(value, NULL, 10);
}

double process_resident_bytes(void) {
    malloc_trim(0);
    return 1024 * (double)status_number("VmRSS");
}

size_t process_threads(void) {
    return status_number("Threads");
}

size_t process_cpus(void) {
    cpu_set_t allowed;
    REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    return (size_t)CPU_COUNT(&allowed);
}

const char *process_cpu_name(void) {
    const char *name = look_up("/proc/cpuinfo", "model name");
    return name ? name : "unknown CPU";
}
