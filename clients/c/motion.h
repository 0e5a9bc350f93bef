// The calls that read or change a rig's motion, other than stepping.
#ifndef SINEW_CLIENT_MOTION_H
#define SINEW_CLIENT_MOTION_H

#include "object.h"

// With `reconnect`, takes a snapshot after a step of so many frames, if one is due.
void sinew_remote_save_if_due(sinew_remote *rig, uint32_t frame_count);

#endif
