#include "server/machine.h"

#include <ftw.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

static char root[32];
static uint32_t all_cores;

static void put_file(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int make_root(void **state) {
    (void)state;
    unsetenv("SLURM_CPUS_PER_TASK");
    strcpy(root, "/tmp/sinew-machine-XXXXXX");
    if (!mkdtemp(root)) return -1;
    all_cores = machine_cores(root);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_root(void **state) {
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void a_version_2_limit_counts_on_any_ancestor(void **state) {
    (void)state;
    put_file("proc/self/cgroup", "0::/farm/job\n");
    put_file("sys/fs/cgroup/farm/job/cpu.max", "max 100000\n");
    put_file("sys/fs/cgroup/farm/job/memory.max", "max\n");
    assert_int_equal(machine_cores(root), all_cores);
    put_file("sys/fs/cgroup/farm/cpu.max", "150000 100000\n");
    assert_int_equal(machine_cores(root), all_cores < 2 ? 1 : 2);
    put_file("sys/fs/cgroup/cpu.max", "50000 100000\n");
    assert_int_equal(machine_cores(root), 1);
    put_file("sys/fs/cgroup/farm/memory.max", "104857600\n");
    assert_int_equal(machine_memory(root), 104857600);
}

static void version_1_limits_count(void **state) {
    (void)state;
    put_file("proc/self/cgroup", "5:memory:/job\n3:cpu,cpuacct:/job\n");
    put_file("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
    put_file("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(machine_cores(root), all_cores);
    put_file("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "100000\n");
    assert_int_equal(machine_cores(root), 1);
    put_file("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "52428800\n");
    assert_int_equal(machine_memory(root), 52428800);
}

static void slurm_and_affinity_only_lower_the_count(void **state) {
    (void)state;
    setenv("SLURM_CPUS_PER_TASK", "100000", 1);
    assert_int_equal(machine_cores(root), all_cores);
    setenv("SLURM_CPUS_PER_TASK", "1", 1);
    assert_int_equal(machine_cores(root), 1);
    unsetenv("SLURM_CPUS_PER_TASK");
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(machine_cores(root), 1);
}

#define IN_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_ROOT(a_version_2_limit_counts_on_any_ancestor),
        IN_ROOT(version_1_limits_count),
        IN_ROOT(slurm_and_affinity_only_lower_the_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
