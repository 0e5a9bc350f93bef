#include "bake/take.h"

#include <string.h>

enum { MOST_FRAMES = 1000000, FEWEST_PASSES = 3, MOST_PASSES = 200 };

// A cycle has settled when two passes differ by less than this in every frame. One that never
// does is stopped after so much simulated time, or up to twice that to catch two passes that are
// about as close as any were.
#define SETTLED_DEGREES 0.02
#define SETTLED_SHIFT 2e-4
#define PATIENCE_SECONDS 20

// A last step shorter than this many frames is an exporter's rounding, and joins the one before.
#define FRAME_SLACK 0.05

double take_time(const bake_take *take, uint32_t frame) {
    return frame + 1 < take->frame_count ? take->clip->start + frame * take->step : take->clip->end;
}

const sinew_transform *take_animation(const bake_take *take, uint32_t frame) {
    gltf_sample_clip(take->job->asset, take->clip, take_time(take, frame), take->pose);
    return take->pose;
}

bool take_plan(bake_take *take, const bake_job *job, const gltf_clip *clip) {
    *take = (bake_take){.job = job, .clip = clip};
    take->rate = job->options->fps > 0 ? job->options->fps : clip->rate;
    double duration = clip->end - clip->start, exact = duration * take->rate;
    double steps = duration > 0 ? fmax(ceil(exact - FRAME_SLACK), 1) : 0;
    if (steps >= MOST_FRAMES)
        return sinew_fail(job->error, SINEW_LIMIT_EXCEEDED,
                          "clip %s lasts %g s, which at %g fps is over the limit of %d frames",
                          clip->name, duration, take->rate, MOST_FRAMES);
    take->frame_count = take->slot_count = (uint32_t)steps + 1;
    take->step = 1 / take->rate;
    take->lead_count = (uint32_t)ceil(job->options->preroll * take->rate - 1e-6);
    for (uint32_t frame = 1; frame < take->frame_count; frame++)
        if ((float)take_time(take, frame) <= (float)take_time(take, frame - 1))
            return sinew_fail(job->error, SINEW_INVALID_PARAMS,
                              "clip %s lies so late, at %g s, that glTF cannot tell its frames "
                              "apart at %g fps",
                              clip->name, clip->end, take->rate);
    return true;
}

static bool allocate_pass(bake_take *take, bake_pass *pass) {
    const bake_job *job = take->job;
    pass->transforms = sinew_arena_take(&take->memory, take->slot_count,
                                        job->output_count * sizeof(sinew_transform), job->error);
    pass->penetration =
        sinew_arena_take(&take->memory, take->slot_count, sizeof(sinew_penetration), job->error);
    return pass->transforms && pass->penetration;
}

bool take_begin(bake_take *take) {
    const bake_job *job = take->job;
    take->started = bake_clock();
    take->warnings = json_object_new_array();
    take->pose =
        sinew_arena_take(&take->memory, job->asset->node_count, sizeof *take->pose, job->error);
    if (!take->pose) return false;
    if (job->options->loop && take->frame_count > 1) {
        if (!cycle_study(&take->cycle, job, take->clip, &take->memory)) return false;
        take->loops = take->cycle.end != CYCLE_NONE;
        if (!take->loops)
            json_append_text(take->warnings, "it ends far from its first pose, so it is baked "
                                             "once through; --loop-end forces a loop");
    }
    if (take->loops && take->cycle.end == CYCLE_OPEN) take->slot_count++;
    return allocate_pass(take, &take->pass) &&
           (!take->loops || allocate_pass(take, &take->previous));
}

void take_release(bake_take *take) {
    sinew_arena_release(&take->memory);
    json_object_put(take->warnings);
    take->warnings = NULL;
}

static double smoothstep(double t) { return t >= 1 ? 1 : t * t * (3 - 2 * t); }

static void blend_transform(const sinew_transform *a, const sinew_transform *b, double t,
                            sinew_transform *to) {
    vec3_store(vec3_lerp(vec3_load(a->translation), vec3_load(b->translation), t), to->translation);
    quat_store(quat_slerp(quat_load(a->rotation), quat_load(b->rotation), t), to->rotation);
    vec3_store(vec3_lerp(vec3_load(a->scale), vec3_load(b->scale), t), to->scale);
}

// Limbs ease in from the rest pose, so that a raised leg lifts the skirt rather than starting
// through it. What the chains hang from stands still, so that they gather no speed.
static void pose_lead_in(const bake_take *take, uint32_t index, sinew_transform *pose) {
    const bake_job *job = take->job;
    double share = smoothstep(2.0 * index / take->lead_count);
    for (uint32_t i = 0; i < job->animated_count; i++) {
        uint32_t node = job->animated[i];
        pose[i] = take->pose[node];
        if (share == 1 || job->bears_chain[node]) continue;
        blend_transform(&job->asset->bones[node].rest, &take->pose[node], share, &pose[i]);
        // A chain's anchor may itself carry the character's place.
        if (job->output_of[node] >= 0)
            memcpy(pose[i].translation, take->pose[node].translation, sizeof pose[i].translation);
    }
}

static void pose_slot(const bake_take *take, uint32_t slot, sinew_transform *pose) {
    const bake_job *job = take->job;
    bool wraps = slot == take->frame_count;
    take_animation(take, wraps ? 0 : slot);
    for (uint32_t i = 0; take->loops && i < take->cycle.carrier_count; i++) {
        const cycle_carrier *carrier = &take->cycle.carriers[i];
        cycle_carry(carrier, (int)take->passes_done + wraps, &take->pose[carrier->node]);
    }
    for (uint32_t i = 0; i < job->animated_count; i++) pose[i] = take->pose[job->animated[i]];
}

static double slot_step(const bake_take *take, uint32_t slot) {
    if (slot == 0) return take->lead_count ? take->step : 0;
    if (slot == take->frame_count) return 1 / take->clip->rate;
    if (slot + 1 < take->frame_count) return take->step;
    double last = take->clip->end - take_time(take, slot - 1);
    return fabs(last - take->step) < 1e-4 * take->step ? take->step : last;
}

bool take_next_frames(bake_take *take, uint32_t most, sinew_transform *poses,
                      sinew_frames *frames) {
    size_t width = take->job->animated_count;
    *frames = (sinew_frames){.dt = take->step, .pose = poses};
    if (take->lead_sent < take->lead_count) {
        take_animation(take, 0);
        while (frames->frame_count < most && take->lead_sent < take->lead_count)
            pose_lead_in(take, take->lead_sent++, poses + width * frames->frame_count++);
        return true;
    }
    if (take->slots_sent == take->slot_count) return false;
    frames->dt = slot_step(take, take->slots_sent);
    frames->transforms = take_row(take, &take->pass, take->slots_sent);
    frames->penetration = take->pass.penetration + take->slots_sent;
    while (frames->frame_count < most && take->slots_sent < take->slot_count &&
           slot_step(take, take->slots_sent) == frames->dt)
        pose_slot(take, take->slots_sent++, poses + width * frames->frame_count++);
    return true;
}

// A simulated bone may itself carry the root motion. This moves it by whole cycles.
static void carry_row(const bake_take *take, sinew_transform *row, int cycles) {
    for (uint32_t i = 0; i < take->cycle.carrier_count; i++) {
        int32_t output = take->job->output_of[take->cycle.carriers[i].node];
        if (output >= 0) cycle_carry(&take->cycle.carriers[i], cycles, &row[output]);
    }
}

static double widest_angle(const sinew_transform *a, const sinew_transform *b, size_t count) {
    double widest = 0;
    for (size_t i = 0; i < count; i++)
        widest =
            fmax(widest, quat_angle_between(quat_load(a[i].rotation), quat_load(b[i].rotation)));
    return widest;
}

// Stretching bones and floating heads move without turning.
static bool translations_match(const sinew_transform *a, const sinew_transform *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        vec3 place = vec3_load(a[i].translation);
        if (vec3_distance(place, vec3_load(b[i].translation)) >
            SETTLED_SHIFT * vec3_length(place) + 1e-6)
            return false;
    }
    return true;
}

// The last pass began where the one before it ended. Fading from the last into the one before
// therefore ends in its own first pose, and at its own first speed.
static void blend_passes(bake_take *take) {
    uint32_t last = take->slot_count - 1, outputs = take->job->output_count;
    for (uint32_t slot = 1; slot <= last; slot++) {
        sinew_transform *row = take_row(take, &take->pass, slot);
        const sinew_transform *earlier = take_row(take, &take->previous, slot);
        for (uint32_t i = 0; i < outputs; i++)
            blend_transform(&row[i], &earlier[i], smoothstep((double)slot / last), &row[i]);
        if (take->previous.penetration[slot].depth > take->pass.penetration[slot].depth)
            take->pass.penetration[slot] = take->previous.penetration[slot];
    }
    sinew_transform *end = take->previous.transforms;
    memcpy(end, take_row(take, &take->pass, last), outputs * sizeof *end);
    carry_row(take, end, -1);
    take->seam = widest_angle(end, take->pass.transforms, outputs);
}

static bool has_settled(bake_take *take) {
    if (take->passes_done < 2) return false;
    size_t count = (size_t)take->slot_count * take->job->output_count;
    take->blended = widest_angle(take->pass.transforms, take->previous.transforms, count);
    if (take->blended * DEGREES_PER_RADIAN < SETTLED_DEGREES &&
        translations_match(take->pass.transforms, take->previous.transforms, count))
        return true;
    if (take->passes_done == 2 || take->blended < take->least_blended)
        take->least_blended = take->blended;
    double played = take->passes_done * take->cycle.period;
    bool near_best = take->blended <= 1.5 * take->least_blended;
    return take->passes_done == MOST_PASSES ||
           (take->passes_done >= FEWEST_PASSES && played >= PATIENCE_SECONDS * (near_best ? 1 : 2));
}

static void begin_next_pass(bake_take *take) {
    bake_pass ended = take->pass;
    uint32_t last = take->slot_count - 1;
    take->pass = take->previous;
    take->previous = ended;
    memcpy(take->pass.transforms, take_row(take, &ended, last),
           take->job->output_count * sizeof *ended.transforms);
    carry_row(take, take->pass.transforms, -1);
    take->pass.penetration[0] = ended.penetration[last];
    take->pass.teleports = 0;
    take->slots_sent = 1;
}

void take_end_pass(bake_take *take) {
    for (uint32_t slot = 1; take->loops && slot < take->slot_count; slot++)
        carry_row(take, take_row(take, &take->pass, slot), -(int)take->passes_done);
    take->passes_done++;
    if (take->loops && !has_settled(take)) {
        begin_next_pass(take);
        return;
    }
    if (take->loops) blend_passes(take);
    take->finished = true;
    take->seconds = bake_clock() - take->started;
}
