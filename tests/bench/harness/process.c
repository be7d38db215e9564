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

/* A virtual machine often gives a vague name, so the numbers that tell generations apart follow. */
const char *process_cpu_name(void) {
    static const char *const keys[][2] = {
        {"model name", ""}, {"cpu family", ", family "}, {"model\t", ", model "}};
    static char name[512];
    size_t used = 0;
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        const char *value = look_up("/proc/cpuinfo", keys[i][0]);
        if (value)
            used +=
                (size_t)snprintf(name + used, sizeof name - used, "%s%.100s", keys[i][1], value);
    }
    return used ? name : "an unknown kind";
}
