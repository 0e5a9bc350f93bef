// Connects, and after a loss connects again and brings back the worlds and rigs.
#ifndef SINEW_CLIENT_SESSION_H
#define SINEW_CLIENT_SESSION_H

#include "object.h"

// Makes the first connection, and waits for it.
bool sinew_session_open(sinew_client *client, sinew_error *error);

// With `reconnect`, does what is due without waiting: notes a loss, dials, or starts the next
// phase.
void sinew_session_advance(sinew_client *client);

// Begins a caller's request, for `object` if that is not NULL. NULL if none can be sent now.
sinew_writer *sinew_session_begin(sinew_client *client, const char *method,
                                  const sinew_object *object, const sinew_pending *pending,
                                  sinew_error *error);

// The same, with the map of params begun and the key `rig` packed.
sinew_writer *sinew_session_begin_rig(sinew_remote *rig, const char *method, uint32_t more_keys,
                                      const sinew_pending *pending, sinew_error *error);

// Fails unless the daemon has it.
bool sinew_session_has(const sinew_object *object, sinew_error *error);

#endif
