#include "take.h"

#include "internals.h"

#include <stdlib.h>

enum { MAX_TAKES = 32 };

typedef struct {
    const take *source;
    sinew_rig *rig;
    sinew_step step;
    sinew_mesh_frames stream;
    sinew_pin pin;
} player;

bool has_simd(sinew_simd simd) {
    sinew_team *team = sinew_team_create(1, simd, NULL);
    sinew_team_destroy(team);
    return team != NULL;
}

uint64_t digest(uint64_t before, const void *data, size_t size) {
    uint64_t hash = before ? before : UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

// Named meshes come without geometry, as from a client that updates every frame.
static void update_to_same(player *own, sinew_team *team) {
    const scene *stage = own->source->stage;
    sinew_physics_def physics = *stage->physics;
    sinew_collider_def colliders[SCENE_COLLIDERS];
    physics.colliders = memcpy(colliders, stage->colliders, sizeof colliders);
    for (uint32_t i = 0; i < physics.collider_count; i++)
        if (colliders[i].name) colliders[i].mesh = (sinew_mesh_def){0};
    sinew_error error;
    sinew_rig *revision = sinew_rig_revise(own->rig, &physics, stage->def.limits, &error);
    require(revision && sinew_team_reserve(team, revision, &error) &&
                sinew_state_rebind(own->step.state, revision, &error),
            &error);
    sinew_rig_destroy(own->rig);
    own->rig = revision;
}

// Some takes grab a bone, lose detail, or are marked as jumping.
static void direct(player *own, uint32_t run_index) {
    const take *source = own->source;
    const scene *stage = source->stage;
    sinew_step *next = &own->step;
    uint32_t kind = stage->def.bone_count % 5, turn = run_index % 8;
    own->pin = (sinew_pin){stage->first_bone[0], 0.8f, {0.1 * turn, -0.2, 0}};
    next->pins = &own->pin;
    next->sets_pins = kind == 0;
    next->pin_count = turn >= 2 && turn < 5;
    next->sets_detail = kind == 1;
    next->detail = turn == 1 ? 0.4f : turn >= 2 && turn < 6 ? 0 : 1;
    if (kind == 2 && turn >= 6) next->teleport = turn == 6 ? SINEW_JUMP_KEEP : SINEW_JUMP_RESET;
}

static void cue(player *own, recording *made, uint32_t frame, uint32_t frames, manner how) {
    const take *source = own->source;
    size_t vertex_bytes = source->stream.size / source->frame_count;
    // Every third run sends no vertices, so the last ones must stay in force.
    bool streams = source->stream.name && frame / RUN_FRAMES % 3 != 2;
    if (streams)
        own->stream =
            (sinew_mesh_frames){source->stream.name, frames, frames * vertex_bytes,
                                (const char *)source->stream.vertices + frame * vertex_bytes};
    own->step = (sinew_step){.state = own->step.state,
                             .dt = source->dts[frame],
                             .frame_count = frames,
                             .pose = source->poses + frame * source->pose_count,
                             .transforms =
                                 made->outputs + frame * sinew_rig_describe(own->rig)->output_count,
                             .origin_count = frames,
                             .origins = source->origins + 3 * frame,
                             .mesh_count = streams,
                             .meshes = &own->stream,
                             .penetration = how.measures ? made->penetration + frame : NULL};
    // These take effect at a step's first frame, so they come only where every batch starts.
    if (frame % RUN_FRAMES == 0) direct(own, frame / RUN_FRAMES);
    sinew_error error;
    require(sinew_step_check(own->rig, &own->step, &error), &error);
}

static void step_all(sinew_team *team, player *players, uint32_t count, manner how) {
    for (;;) {
        sinew_step *steps[MAX_TAKES];
        uint32_t waiting = 0;
        for (uint32_t i = 0; i < count; i++) {
            sinew_step *own = &players[i].step;
            own->slice = how.slices ? 1 + i % 3 : 0;
            if (own->done < own->frame_count) steps[waiting++] = own;
        }
        if (waiting == 0) return;
        if (how.scratch_byte) fill_scratch(team, how.scratch_byte);
        sinew_team_step(team, steps, waiting);
    }
}

static void open_player(player *own, recording *made, sinew_team *team) {
    sinew_error error;
    own->rig = sinew_rig_create(&own->source->stage->def, &error);
    require(own->rig, &error);
    own->step.state = sinew_state_create(own->rig, &error);
    require(own->step.state, &error);
    require(sinew_team_reserve(team, own->rig, &error), &error);
    uint32_t frames = own->source->frame_count;
    made->output_bytes =
        sizeof(sinew_transform) * frames * sinew_rig_describe(own->rig)->output_count;
    made->outputs = keep(made->output_bytes);
    made->penetration = keep(frames * sizeof *made->penetration);
}

static void close_player(player *own, recording *made) {
    made->snapshot_bytes = sinew_state_save_size(own->step.state);
    made->snapshot = keep(made->snapshot_bytes);
    sinew_state_save(own->step.state, made->snapshot);
    sinew_state_destroy(own->step.state);
    sinew_rig_destroy(own->rig);
}

recording *play(const take *takes, uint32_t count, manner how) {
    sinew_error error;
    player players[MAX_TAKES] = {0};
    recording *made = keep(count * sizeof *made);
    sinew_team *team = sinew_team_create(how.threads ? how.threads : 1, how.simd, &error);
    require(count <= MAX_TAKES, NULL);
    require(team, &error);
    sinew_team_disable(team, how.disabled);
    if (how.code) team->kernel = team->narrow = how.code;
    for (uint32_t i = 0; i < count; i++) {
        players[i].source = &takes[i];
        open_player(&players[i], &made[i], team);
    }
    uint32_t frames = how.batches ? RUN_FRAMES : 1;
    for (uint32_t frame = 0; frame < takes->frame_count; frame += frames) {
        for (uint32_t i = 0; i < count; i++) {
            if (how.restores) reload_state(players[i].rig, &players[i].step.state);
            if (how.updates) update_to_same(&players[i], team);
            if (how.inspects) sinew_inspection_destroy(sinew_inspect(players[i].step.state, NULL));
            cue(&players[i], &made[i], frame, frames, how);
        }
        step_all(team, players, count, how);
        for (uint32_t i = 0; i < count; i++) {
            const sinew_step *done = &players[i].step;
            made[i].recoveries += done->recoveries;
            if (how.watch) how.watch(&takes[i], frame, done);
        }
    }
    for (uint32_t i = 0; i < count; i++) close_player(&players[i], &made[i]);
    sinew_team_destroy(team);
    return made;
}
