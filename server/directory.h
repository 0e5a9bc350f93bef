// The named rigs. An owner and a viewer may live on different reactors, so the directory's lock
// also guards every channel and subscription.
#ifndef SINEWD_DIRECTORY_H
#define SINEWD_DIRECTORY_H

#include "server/server.h"

directory *directory_create(void);
void directory_destroy(directory *names); // accepts NULL

// The list that rig.list gives.
void directory_pack(directory *names, sinew_writer *writer);

void directory_lock(directory *names);
void directory_unlock(directory *names);

// Under the lock. Adding fails with SINEW_CONFLICT.
channel *directory_find(const directory *names, const char *name);
bool directory_add(directory *names, channel *named, sinew_error *error);
void directory_remove(directory *names, const channel *named);

#endif
