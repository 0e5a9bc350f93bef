#include "server/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

// The number at `position` in a file's first line. Infinite if it is absent, "max" or -1.
static double read_limit(const char *folder, const char *name, int position) {
    char path[PATH_MAX + 32];
    char line[128] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return INFINITY;
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    double number = 0;
    for (int i = 0; rest && i <= position; i++) number = strtod(rest, &rest);
    return number > 0 ? number : INFINITY;
}

// fmin passes over the NaN that a folder without these files gives.
static double quota_in(const char *folder) {
    return fmin(read_limit(folder, "cpu.max", 0) / read_limit(folder, "cpu.max", 1),
                read_limit(folder, "cpu.cfs_quota_us", 0) /
                    read_limit(folder, "cpu.cfs_period_us", 0));
}

static double memory_in(const char *folder) {
    return fmin(read_limit(folder, "memory.max", 0),
                read_limit(folder, "memory.limit_in_bytes", 0));
}

// A limit may sit on any ancestor of the process's own group.
static double least_up_from(const char *root, const char *controllers, const char *group,
                            double (*limit_in)(const char *folder)) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, controllers);
    size_t top = strlen(folder);
    snprintf(folder + top, sizeof folder - top, "%s", group);
    double least = INFINITY;
    for (char *slash = folder + strlen(folder); slash; slash = strrchr(folder + top, '/')) {
        *slash = '\0';
        least = fmin(least, limit_in(folder));
    }
    return least;
}

// Lines are "ID:CONTROLLERS:GROUP", with no controllers in version 2.
static double least_in_cgroups(const char *root, double (*limit_in)(const char *folder)) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    double least = INFINITY;
    while (file && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group) least = fmin(least, least_up_from(root, controllers, group, limit_in));
    }
    if (file) fclose(file);
    return least;
}

uint32_t machine_cores(const char *root) {
    cpu_set_t allowed;
    bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    double cores = has_mask ? CPU_COUNT(&allowed) : (double)sysconf(_SC_NPROCESSORS_ONLN);
    cores = fmin(cores, ceil(least_in_cgroups(root, quota_in)));
    const char *slurm = getenv("SLURM_CPUS_PER_TASK");
    if (slurm && strtod(slurm, NULL) >= 1) cores = fmin(cores, strtod(slurm, NULL));
    return (uint32_t)fmax(cores, 1);
}

size_t machine_memory(const char *root) {
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0) bytes = fmin(bytes, (double)space.rlim_cur);
    return (size_t)fmin(bytes, least_in_cgroups(root, memory_in));
}

size_t machine_resident_bytes(void) {
    double pages = read_limit("/proc/self", "statm", 1);
    return isfinite(pages) ? (size_t)pages * (size_t)sysconf(_SC_PAGESIZE) : 0;
}
