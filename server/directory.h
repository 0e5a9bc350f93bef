// The named rigs. An owner and a viewer may live on different reactors, so the directory's lock
// also guards every channel and subscription.
#ifndef SINEWD_DIRECTORY_H
#define SINEWD_DIRECTORY_H

#include "sinew/error.h"

#include <stddef.h>

typedef struct channel channel;
typedef struct directory directory;

directory *directory_create(void);
void directory_destroy(directory *names); // accepts NULL

void directory_lock(directory *names);
void directory_unlock(directory *names);

// Under the lock. Adding fails with SINEW_CONFLICT.
channel *directory_find(const directory *names, const char *name);
// `name` must last while it is listed.
bool directory_add(directory *names, const char *name, channel *named, sinew_error *error);
void directory_remove(directory *names, const char *name);

// In the order of the names; NULL past the last.
channel *directory_at(const directory *names, size_t index);

#endif
