#ifndef SINEW_COMPAT_GLOB_H
#define SINEW_COMPAT_GLOB_H

#include <stddef.h>

enum { GLOB_NOSPACE = 1, GLOB_NOMATCH = 3 };

typedef struct {
    size_t gl_pathc;
    char **gl_pathv;
} glob_t;

// The pattern is absolute, with forward slashes. Case does not count, as in Windows' file names.
int glob(const char *pattern, int flags, void *on_error, glob_t *found);
void globfree(glob_t *found);

#endif
