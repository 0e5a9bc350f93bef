#ifndef SINEW_COMPAT_SYS_FILE_H
#define SINEW_COMPAT_SYS_FILE_H

enum { LOCK_SH = 1, LOCK_EX };

// Waits for the lock, which lasts until the file is closed.
int flock(int descriptor, int operation);

#endif
