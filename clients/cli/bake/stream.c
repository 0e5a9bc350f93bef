#include "bake/garments.h"
#include "bake/page.h"
#include "bake/report.h"
#include "bake/tracks.h"

#include <string.h>

// Two steps in flight keep a rig busy while the next is sampled.
enum { STEPS_IN_FLIGHT = 2, STEP_FRAMES = 256, STEP_BYTES = 1 << 20 };

// Each rig compiles its own copy of a mesh.
enum { RIGS_WITH_MESHES = 4 };

typedef struct lane lane;

typedef struct {
    lane *owner;
    uint32_t teleports;
    bool is_lead_in;
} step_ticket;

struct lane {
    sinew_remote *rig;
    bake_take *take; // NULL: idle
    bool used;
    uint32_t sent, ended;
    step_ticket tickets[STEPS_IN_FLIGHT];
};

typedef struct {
    bake_job *job;
    bake_take *takes;
    uint32_t takes_begun, takes_written;
    lane *lanes;
    uint32_t step_frames;
    sinew_transform *poses, *discarded;
    double frames_in_all, frames_written;
} stream;

static bool add_rig(bake_job *job) {
    sinew_remote_def def = {
        .bone_count = job->asset->node_count,
        .bones = job->asset->bones,
        .animated_count = job->animated_count,
        .animated = job->animated,
        .physics = bake_document(job),
    };
    sinew_remote *rig = sinew_remote_create(job->client, &def, job->error);
    if (rig) job->rigs[job->rig_count++] = rig;
    return rig != NULL;
}

static bool mark_outputs(bake_job *job, const sinew_rig_info *info) {
    const character_asset *asset = job->asset;
    sinew_arena *memory = &job->memory;
    if (!TAKE(memory, job->outputs, info->output_count, job->error) ||
        !TAKE(memory, job->baked, asset->node_count, job->error) ||
        !sinew_hierarchy_create(&job->hierarchy, asset->bones, asset->node_count, info->outputs,
                                info->output_count, memory, job->error))
        return false;
    job->output_count = info->output_count;
    memcpy(job->outputs, info->outputs, info->output_count * sizeof *job->outputs);
    job->output_of = job->hierarchy.output_of;
    return true;
}

bool bake_open_rig(bake_job *job) {
    const char *source = job->physics_path ? job->physics_path : job->options->input;
    if (!add_rig(job)) {
        bool lacks_tail = strstr(job->error->message, "`tail`") != NULL;
        return job->error->code != SINEW_IO &&
               sinew_fail(job->error, job->error->code, "%s: %s%s", source, job->error->message,
                          lacks_tail ? ", in a physics document: \"tails\": {\"BONE\": [x, y, z]}"
                                     : "");
    }
    const sinew_rig_info *info = sinew_remote_describe(job->rigs[0]);
    for (uint32_t i = 0; i < info->warning_count; i++)
        json_append_text(job->asset->warnings, "%s", info->warnings[i]);
    if (info->output_count == 0)
        return sinew_fail(job->error, SINEW_INVALID_PARAMS,
                          "%s has no chains; `sinew init` writes a document with some", source);
    return mark_outputs(job, info);
}

void bake_close_rigs(bake_job *job) {
    if (job->rig_count == 0) return;
    while (job->rig_count) sinew_remote_destroy(job->rigs[--job->rig_count]);
    sinew_event event;
    while (sinew_client_poll(job->client, 0, &event, NULL) && event.kind != SINEW_EVENT_NONE)
        continue;
}

// A daemon that is short of memory gets fewer clips at a time.
static bool add_more_rigs(bake_job *job) {
    uint32_t wanted = job->mesh_count ? RIGS_WITH_MESHES : BAKE_RIGS;
    while (job->rig_count < wanted && job->rig_count < job->clip_count)
        if (!add_rig(job)) return job->error->code == SINEW_LIMIT_EXCEEDED;
    return true;
}

// Gusts must repeat with the cycle, or it could never settle.
static bool tune_wind(const bake_job *job, const lane *l) {
    json_object *wind = json_member(job->physics, "wind");
    if (!job->options->loop || json_number(json_member(wind, "strength"), 0) == 0) return true;
    double scale = json_number(json_member(json_member(job->physics, "solver"), "time_scale"), 1);
    double own = json_number(json_member(wind, "period"), 0);
    json_set(wind, "period",
             json_object_new_double(l->take->loops ? l->take->cycle.period * scale : own));
    sinew_document document = bake_document(job);
    bool ok = sinew_remote_update(l->rig, &document, job->error);
    json_set(wind, "period", json_object_new_double(own));
    return ok;
}

static bool begin_take(stream *s, lane *l) {
    l->take = &s->takes[s->takes_begun++];
    if (!take_begin(l->take) || !tune_wind(s->job, l)) return false;
    bool was_used = l->used;
    l->used = true;
    return !was_used || sinew_remote_reset(l->rig, s->job->error);
}

static bool submit(const stream *s, lane *l, sinew_frames *frames) {
    step_ticket *ticket = &l->tickets[l->sent++ % STEPS_IN_FLIGHT];
    *ticket = (step_ticket){.owner = l, .is_lead_in = !frames->transforms};
    if (ticket->is_lead_in) frames->transforms = s->discarded;
    frames->teleports = &ticket->teleports;
    return sinew_remote_submit(l->rig, frames, ticket, s->job->error);
}

// Sends what the lane can take now, moving on to the next pass or clip where one has ended.
static bool feed(stream *s, lane *l) {
    while (l->sent - l->ended < STEPS_IN_FLIGHT) {
        if (!l->take && s->takes_begun == s->job->clip_count) return true;
        if (!l->take && !begin_take(s, l)) return false;
        sinew_frames frames;
        if (take_next_frames(l->take, s->step_frames, s->poses, &frames)) {
            if (!submit(s, l, &frames)) return false;
            continue;
        }
        if (l->sent != l->ended) return true;
        take_end_pass(l->take);
        if (l->take->finished) l->take = NULL;
    }
    return true;
}

static bool deliver(bake_take *take, uint32_t order) {
    if (take->job->judge) return take->job->judge(take, take->job->judge_context);
    if (!bake_measure_cuts(take) || !bake_write_tracks(take) || !bake_page_add_clip(take, order))
        return false;
    bake_report_clip(take);
    return true;
}

// In the order of the clips, so that the output's bytes do not depend on which ended first.
static bool write_finished(stream *s) {
    while (s->takes_written < s->takes_begun && s->takes[s->takes_written].finished) {
        bake_take *take = &s->takes[s->takes_written];
        if (!deliver(take, s->takes_written)) return false;
        s->frames_written += take->frame_count;
        take_release(take);
        s->takes_written++;
    }
    return true;
}

static bool tell_progress(const stream *s) {
    const bake_host *host = s->job->host;
    double frames = s->frames_written;
    for (uint32_t i = s->takes_written; i < s->takes_begun; i++) {
        const bake_take *take = &s->takes[i];
        double share = (double)take->slots_sent / take->slot_count;
        // The number of passes is not known, so each stands for half of what is left.
        if (take->loops) share = 1 - ldexp(1 - share / 2, -(int)take->laps.done);
        frames += take->frame_count * (take->finished ? 1 : share);
    }
    return !host->progress || host->progress(host->context, frames / s->frames_in_all) ||
           sinew_fail(s->job->error, SINEW_IO, "interrupted");
}

static bool handle_event(stream *s) {
    sinew_event event;
    if (!sinew_client_poll(s->job->client, 0.1, &event, s->job->error)) return false;
    if (event.kind != SINEW_EVENT_STEP) return true;
    const step_ticket *ticket = event.user;
    lane *l = ticket->owner;
    if (event.error)
        return sinew_fail(s->job->error, event.error->code, "clip %s: %s", l->take->clip->name,
                          event.error->message);
    l->ended++;
    if (!ticket->is_lead_in) l->take->pass.teleports += ticket->teleports;
    return feed(s, l);
}

static bool plan(stream *s) {
    bake_job *job = s->job;
    s->takes = sinew_arena_take(&job->memory, job->clip_count, sizeof *s->takes, job->error);
    if (!s->takes) return false;
    for (uint32_t i = 0; i < job->clip_count; i++) {
        if (!take_plan(&s->takes[i], job, &job->clips[i])) return false;
        s->frames_in_all += s->takes[i].frame_count;
    }
    return true;
}

static bool run(stream *s) {
    bake_job *job = s->job;
    double fitting = STEP_BYTES / (double)(job->animated_count * sizeof(sinew_transform));
    s->step_frames = (uint32_t)fmax(
        fmin(fmin(STEP_FRAMES, fitting), sinew_remote_max_frames(job->rigs[0], 0)), 1);
    size_t row = s->step_frames * sizeof(sinew_transform);
    s->poses = sinew_arena_take(&job->memory, job->animated_count, row, job->error);
    s->discarded = sinew_arena_take(&job->memory, job->output_count, row, job->error);
    s->lanes = sinew_arena_take(&job->memory, BAKE_RIGS, sizeof *s->lanes, job->error);
    if (!s->poses || !s->discarded || !s->lanes || !add_more_rigs(job)) return false;
    for (uint32_t i = 0; i < job->rig_count; i++) {
        s->lanes[i].rig = job->rigs[i];
        if (!feed(s, &s->lanes[i])) return false;
    }
    while (s->takes_written < job->clip_count)
        if (!handle_event(s) || !write_finished(s) || !tell_progress(s)) return false;
    return true;
}

bool bake_stream_clips(bake_job *job) {
    stream s = {.job = job};
    bool ok = plan(&s) && (job->host->check_only || run(&s));
    // Steps in flight write into the takes.
    if (!ok) bake_close_rigs(job);
    for (uint32_t i = s.takes_written; i < s.takes_begun; i++) take_release(&s.takes[i]);
    return ok;
}
