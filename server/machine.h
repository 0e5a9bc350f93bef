// How much of the machine this process may use.
#ifndef SINEWD_MACHINE_H
#define SINEWD_MACHINE_H

#include <stddef.h>
#include <stdint.h>

// `root` goes before /proc and /sys; it is "" but in tests.

// The least of the affinity mask, the cgroups' quotas and SLURM_CPUS_PER_TASK.
uint32_t machine_cores(const char *root);

// The least of physical memory, the cgroups' limits and the limit on address space.
size_t machine_memory(const char *root);

size_t machine_resident_bytes(void);

#endif
