// One clip on its way through the daemon: a lead-in, then a pass over its frames, or for a cycle
// as many passes as it takes to repeat itself.
#ifndef SINEW_CLI_BAKE_TAKE_H
#define SINEW_CLI_BAKE_TAKE_H

#include "bake/job.h"
#include "solver/loop/laps.h"

typedef struct {
    sinew_transform *transforms; // for each slot, one for each output
    sinew_penetration *penetration;
    uint32_t teleports;
} bake_pass;

typedef struct bake_take {
    const bake_job *job;
    const anim_clip *clip;
    sinew_arena memory;
    json_object *warnings;
    double started, seconds;

    double rate;
    uint32_t frame_count; // keys
    uint32_t slot_count;  // one more in an open cycle, for the step back to its first frame
    uint32_t lead_count;
    double step; // seconds between frames; the last may differ

    bool loops;
    sinew_cycle cycle;
    sinew_laps laps;

    bake_pass pass, previous; // in the end, `pass` is the result
    uint32_t lead_sent, slots_sent;
    sinew_transform *pose; // scratch, for every node
    bool finished;

    uint64_t keys_written;
    garment_cut *cuts; // for each frame, one for each of the meter's garments; NULL: none
} bake_take;

// Lays out the frames, and allocates nothing that grows with them.
bool take_plan(bake_take *take, const bake_job *job, const anim_clip *clip);
bool take_begin(bake_take *take);
void take_release(bake_take *take);

// Describes the next step of this pass, with its poses in `poses`. False if all are sent.
bool take_next_frames(bake_take *take, uint32_t most, sinew_transform *poses, sinew_frames *frames);
// Once every step of a pass has ended: sets `finished`, or begins another pass.
void take_end_pass(bake_take *take);

double take_time(const bake_take *take, uint32_t frame);
// The animation in one frame, for every node. Valid until the next call.
const sinew_transform *take_animation(const bake_take *take, uint32_t frame);

static inline sinew_transform *take_row(const bake_take *take, const bake_pass *pass,
                                        uint32_t slot) {
    return pass->transforms + (size_t)slot * take->job->output_count;
}

#endif
