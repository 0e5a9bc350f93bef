// The daemon inside a test's or a fuzzer's own process, and a rig that uses every setting.
#ifndef SINEW_TESTS_EMBEDDED_H
#define SINEW_TESTS_EMBEDDED_H

#include "protocol/writer.h"
#include "server/daemon.h"

server *embedded_start(void);

// Sends the bytes on a new connection, and collects all that comes back until the daemon has let go
// of it. Rig ids start from 1. Returns the size of the replies, which are cut at `capacity`.
size_t embedded_talk(server *daemon, sinew_address_kind transport, const void *bytes, size_t size,
                     char *replies, size_t capacity);

enum { EVERY_KEY_BONES = 17 };

// The skeleton that the fixture every-key-v1.sinew.json is written for, and that document.
const sinew_bone_def *every_key_bones(void);
void every_key_pack_physics(sinew_writer *writer);

// That skeleton at rest, with its root moved.
void every_key_pose(sinew_transform pose[EVERY_KEY_BONES], float sway);

#endif
