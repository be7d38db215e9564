#include "base/cpus.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static void add_openmp_places(void *library, cpu_set_t *to) {
    int (*count_places)(void) = NULL, (*count_cpus)(int place) = NULL;
    void (*list_cpus)(int place, int *cpus) = NULL;
    *(void **)&count_places = dlsym(library, "omp_get_num_places");
    *(void **)&count_cpus = dlsym(library, "omp_get_place_num_procs");
    *(void **)&list_cpus = dlsym(library, "omp_get_place_proc_ids");
    if (!count_places || !count_cpus || !list_cpus) return;
    for (int place = 0; place < count_places(); place++) {
        const int count = count_cpus(place);
        int *cpus = calloc((size_t)count + 1, sizeof *cpus);
        if (cpus) list_cpus(place, cpus);
        for (int i = 0; cpus && i < count; i++) CPU_SET(cpus[i], to);
        free(cpus);
    }
}

void cpus_find(cpu_set_t *found) {
    /* By name, since a plug-in's OpenMP is not among the global symbols. */
    static const char *const libraries[] = {"libgomp.so.1", "libomp.so.5", "libomp.so",
                                            "libiomp5.so"};
    CPU_ZERO(found);
    if (sched_getaffinity(0, sizeof *found, found) != 0) return;
    if (!getenv("OMP_PROC_BIND") && !getenv("OMP_PLACES") && !getenv("GOMP_CPU_AFFINITY") &&
        !getenv("KMP_AFFINITY"))
        return;
    add_openmp_places(RTLD_DEFAULT, found);
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (!library) continue;
        add_openmp_places(library, found);
        dlclose(library);
    }
    (void)dlerror();
}

/* The first two words of the file, as numbers; 0 for any that is none. */
static void read_numbers(const char *folder, const char *name, long numbers[2]) {
    text path = {0};
    text_add(&path, "%s/%s", folder, name);
    FILE *file = fopen(text_chars(&path), "re");
    text_release(&path);
    char line[64], *rest = NULL;
    if (!file || !fgets(line, sizeof line, file)) line[0] = '\0';
    if (file) fclose(file);
    numbers[0] = strtol(line, &rest, 10);
    numbers[1] = strtol(rest, NULL, 10);
}

static size_t quota_in(const char *folder) {
    long limit[2], period[2];
    read_numbers(folder, "cpu.max", limit);
    if (limit[0] <= 0) {
        read_numbers(folder, "cpu.cfs_quota_us", limit);
        read_numbers(folder, "cpu.cfs_period_us", period);
        limit[1] = period[0];
    }
    return limit[0] > 0 && limit[1] > 0 ? (size_t)((limit[0] - 1) / limit[1] + 1) : SIZE_MAX;
}

/* A line is "0::/path", or in the first version of control groups "3:cpu,cpuacct:/path". Every
 * group above limits too, and a container may see only the last of them. */
static size_t quota_of_line(char *line, const char *groups) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line) return SIZE_MAX;
    text folder = {0};
    text_add(&folder, "%s/%s%s", groups, controllers, strsep(&line, "\n"));
    size_t least = SIZE_MAX;
    while (folder.chars && strlen(folder.chars) > strlen(groups)) {
        const size_t quota = quota_in(folder.chars);
        if (quota < least) least = quota;
        *strrchr(folder.chars, '/') = '\0';
    }
    text_release(&folder);
    return least;
}

size_t cpus_quota(const char *membership, const char *groups) {
    size_t least = SIZE_MAX;
    char line[1024];
    FILE *file = fopen(membership, "re");
    if (!file) return least;
    while (fgets(line, sizeof line, file)) {
        const size_t quota = quota_of_line(line, groups);
        if (quota < least) least = quota;
    }
    fclose(file);
    return least;
}
