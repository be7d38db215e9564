/* A container's CPU quota, in files like the kernel's. */
#include <criterion/criterion.h>
#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cpus.h"

static char folder[] = "/tmp/um-cpus-XXXXXX";

static void enter(void) {
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    const char *const groups[] = {"fs", "fs/pod", "fs/pod/app", "fs/cpu,cpuacct"};
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        cr_assert_eq(mkdir(groups[i], 0700), 0);
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void leave(void) {
    nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

TestSuite(cpu_quota, .init = enter, .fini = leave);

static size_t quota_with(const char *path, const char *contents) {
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(contents, file) >= 0 && fclose(file) == 0);
    return cpus_quota("member", "fs");
}

Test(cpu_quota, the_least_of_all_groups_above_counts_rounded_up) {
    cr_assert_eq(cpus_quota("member", "fs"), SIZE_MAX);
    cr_assert_eq(quota_with("member", "garbage\n0::/pod/app\n"), SIZE_MAX);
    cr_assert_eq(quota_with("fs/pod/app/cpu.max", "max 100000\n"), SIZE_MAX);
    cr_assert_eq(quota_with("fs/cpu.max", "800000 100000\n"), 8);
    cr_assert_eq(quota_with("fs/pod/cpu.max", "250000 100000\n"), 3);
    cr_assert_eq(quota_with("fs/pod/app/cpu.max", "1000 100000\n"), 1);
    cr_assert_eq(quota_with("member", "0::/\n"), 8);
}

Test(cpu_quota, so_it_does_in_the_first_version_of_control_groups) {
    quota_with("member", "4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n");
    quota_with("fs/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    cr_assert_eq(quota_with("fs/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"), SIZE_MAX);
    cr_assert_eq(quota_with("fs/cpu,cpuacct/cpu.cfs_quota_us", "400000\n"), 4);
}
