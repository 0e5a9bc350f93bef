// What one rig's step gives, to its owner and to its subscribers.
#ifndef SINEWD_STEP_RESULT_H
#define SINEWD_STEP_RESULT_H

#include "server/rig.h"

// The most that a result takes beside its frames, and for each of them.
enum { STEP_RESULT_BYTES = 96 };
size_t step_frame_bytes(const step_job *job);

// Refuses a reply that would pass the limit on messages, in the name of `key`.
bool step_check_reply_size(request *call, const char *key, uint32_t frame_count,
                           uint64_t fixed_bytes, uint64_t frame_bytes);

// Opens the result, and points the step at its room. The reply must not move from then on.
bool step_lay_out_transforms(step_job *job, sinew_writer *reply);

// The rest of the result.
void step_pack_summary(const step_job *job, sinew_writer *reply,
                       void (*pack_integer)(sinew_writer *writer, int64_t value));

// After the last frame, and before the state moves on to the rig's next request.
void step_note_state(step_job *job);

// Tells subscribers, and the daemon's figures.
void step_announce(const step_job *job);

#endif
