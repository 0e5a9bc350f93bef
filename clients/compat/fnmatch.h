#ifndef SINEW_COMPAT_FNMATCH_H
#define SINEW_COMPAT_FNMATCH_H

enum { FNM_NOMATCH = 1, FNM_CASEFOLD = 16 };

// Knows *, ?, [a-z], [!a-z] and \, byte by byte. Gives 0 for a match.
int fnmatch(const char *pattern, const char *text, int flags);

#endif
