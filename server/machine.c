#include "server/machine.h"

#include "server/platform/platform.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

// libuv misses a limit on an ancestor of the process's cgroup, which is where Slurm puts it. So
// these are read here; on other systems, the files are absent.

enum { PATH_BYTES = 4096 };

// The number at `position` in a file's first line. Infinite if it is absent, "max" or -1.
static double read_limit(const char *folder, const char *name, int position) {
    char path[PATH_BYTES + 32];
    char line[128] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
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
    char folder[PATH_BYTES];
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
    char line[PATH_BYTES];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "r");
    double least = INFINITY;
    while (file && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group) continue;
        *group++ = '\0';
        least = fmin(least, least_up_from(root, controllers, group, limit_in));
    }
    if (file) fclose(file);
    return least;
}

uint32_t machine_cores(const char *root) {
    double cores = fmin(platform_cores(), ceil(least_in_cgroups(root, quota_in)));
    const char *slurm = getenv("SLURM_CPUS_PER_TASK");
    if (slurm && strtod(slurm, NULL) >= 1) cores = fmin(cores, strtod(slurm, NULL));
    return (uint32_t)fmax(cores, 1);
}

size_t machine_memory(const char *root) {
    double bytes = fmin((double)uv_get_total_memory(), platform_address_space());
    return (size_t)fmin(bytes, least_in_cgroups(root, memory_in));
}

size_t machine_resident_bytes(void) {
    size_t bytes;
    return uv_resident_set_memory(&bytes) == 0 ? bytes : 0;
}
