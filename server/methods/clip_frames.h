// What the clip.* methods share: reading `pose`, and making room for a reply of many frames.
#ifndef SINEWD_CLIP_FRAMES_H
#define SINEWD_CLIP_FRAMES_H

#include "server/request.h"

// One or more frames of all bones, copied into the request's scratch.
bool clip_read_poses(request *call, uint32_t bones, sinew_transform **poses, uint32_t *frame_count);

// Charges the scratch too. `size` is that of the reply's bins and lists.
bool clip_reserve_reply(request *call, size_t size);

#endif
