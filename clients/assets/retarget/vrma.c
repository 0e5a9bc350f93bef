#include "clients/assets/retarget/vrma.h"

#include "clients/assets/vrm/vrm.h"

typedef struct {
    character_asset *target, *source;
    int32_t *match; // for each source node, a target node or -1
    bool *is_human; // for each source node
    int32_t hips;   // in the source
    quat half_turn; // from the source's world to the target's
    const anim_clip *clip;
    anim_clip *out;
    const anim_track **rotation_of; // by source node
    sinew_error *error;
} importer;

// The specification's normalized rotation: the turn of a bone from its T-pose, in world axes.
static quat normalized_turn(const importer *im, uint32_t node, quat local) {
    quat parent = affine_rotation(asset_parent_world(im->source, node));
    quat rest = quat_mul(parent, quat_load(im->source->bones[node].rest.rotation));
    return quat_mul(quat_mul(parent, local), quat_inverse(rest));
}

static quat target_rotation(const importer *im, uint32_t node, quat turn) {
    quat parent = affine_rotation(asset_parent_world(im->target, node));
    quat rest = quat_mul(parent, quat_load(im->target->bones[node].rest.rotation));
    turn = quat_mul(quat_mul(im->half_turn, turn), quat_inverse(im->half_turn));
    return quat_mul(quat_mul(quat_inverse(parent), turn), rest);
}

// Appends a track like `model` for the matching node, and returns its values to fill.
static float *add_track(importer *im, const anim_track *model, size_t *value_count) {
    *value_count = (size_t)model->key_count * (model->interpolation == TRACK_CUBIC ? 3 : 1);
    float *values = sinew_arena_take(&im->source->memory, *value_count,
                                     track_width(model->property) * sizeof(float), im->error);
    anim_track *track = &im->out->tracks[im->out->track_count++];
    *track = *model;
    track->node = (uint32_t)im->match[model->node];
    track->values = values;
    return values;
}

static bool is_tangent(const anim_track *track, size_t value) {
    return track->interpolation == TRACK_CUBIC && value % 3 != 1;
}

// The map is linear in the quaternion, so it holds for tangents too.
static bool retarget_rotation(importer *im, const anim_track *track) {
    size_t count;
    float *values = add_track(im, track, &count);
    for (size_t i = 0; values && i < count; i++) {
        quat turn = normalized_turn(im, track->node, quat_load(track->values + i * 4));
        quat local = target_rotation(im, (uint32_t)im->match[track->node], turn);
        quat_store(is_tangent(track, i) ? local : quat_unit(local), values + i * 4);
    }
    return values != NULL;
}

// The nearest ancestor that is a humanoid bone, if the target lacks it; else -1.
static int32_t missing_parent(const importer *im, int32_t node) {
    do node = im->source->bones[node].parent;
    while (node >= 0 && !im->is_human[node]);
    return node >= 0 && im->match[node] < 0 ? node : -1;
}

static bool inherits_rotation(const importer *im, int32_t node) {
    while ((node = missing_parent(im, node)) >= 0)
        if (im->rotation_of[node]) return true;
    return false;
}

// A bone that the target lacks, such as upperChest, hands its turn to the bones below it. Their
// keys need not coincide, so the product is sampled at the clip's rate.
static bool merge_rotations(importer *im, uint32_t node) {
    sinew_arena *memory = &im->source->memory;
    frame_grid grid;
    if (!frame_grid_init(&grid, im->clip, im->clip->rate, memory, im->error)) return false;
    float *values = clip_add_sampled_track(im->out, &grid, (uint32_t)im->match[node],
                                           TRACK_ROTATION, memory, im->error);
    for (size_t key = 0; values && key < grid.count; key++) {
        double time = frame_time(&grid, (uint32_t)key);
        quat turn = QUAT_IDENTITY;
        for (int32_t bone = (int32_t)node; bone >= 0; bone = missing_parent(im, bone)) {
            float local[4];
            if (!im->rotation_of[bone]) continue;
            track_sample(im->rotation_of[bone], time, local);
            turn = quat_mul(normalized_turn(im, (uint32_t)bone, quat_load(local)), turn);
        }

        quat_store(quat_unit(target_rotation(im, (uint32_t)im->match[node], turn)),
                   values + key * 4);
    }
    return values != NULL;
}

// The hips travel in proportion to their height in the T-pose.
static bool retarget_travel(importer *im, const anim_track *track) {
    uint32_t hips = (uint32_t)im->match[im->hips];
    double height = im->source->nodes[im->hips].world.origin.y;
    double ratio = height > 0 ? im->target->nodes[hips].world.origin.y / height : 1;
    if (!(height > 0))
        json_append_text(im->target->warnings,
                         "%s: its hips do not rest above the ground, so their travel is not scaled",
                         im->source->path);
    sinew_transform between = {.scale = {(float)ratio, (float)ratio, (float)ratio}};
    quat_store(im->half_turn, between.rotation);
    affine map = affine_mul(affine_from_transform(&between),
                            asset_parent_world(im->source, (uint32_t)im->hips));
    map = affine_mul(affine_inverse(asset_parent_world(im->target, hips)), map);
    size_t count;
    float *values = add_track(im, track, &count);
    for (size_t i = 0; values && i < count; i++) {
        vec3 from = vec3_load(track->values + i * 3);
        vec3_store(is_tangent(track, i) ? affine_vector(map, from) : affine_point(map, from),
                   values + i * 3);
    }
    return values != NULL;
}

static bool retarget_humanoid(importer *im) {
    character_asset *source = im->source;
    im->rotation_of =
        sinew_arena_take(&source->memory, source->node_count, sizeof(void *), im->error);
    if (!im->rotation_of) return false;
    const anim_track *travel = NULL;
    for (uint32_t i = 0; i < im->clip->track_count; i++) {
        const anim_track *track = &im->clip->tracks[i];
        if (track->property == TRACK_ROTATION) im->rotation_of[track->node] = track;
        if (track->property == TRACK_TRANSLATION && track->node == (uint32_t)im->hips)
            travel = track;
    }
    if (travel && !retarget_travel(im, travel)) return false;
    for (uint32_t node = 0; node < source->node_count; node++) {
        if (im->match[node] < 0) continue;
        if (inherits_rotation(im, (int32_t)node)) {
            if (!merge_rotations(im, node)) return false;
        } else if (im->rotation_of[node] && !retarget_rotation(im, im->rotation_of[node])) {
            return false;
        }
    }
    return true;
}

bool vrma_retarget(const retarget_job *job, const anim_clip *clip, anim_clip *out) {
    character_asset *source = job->source;
    bool turned = vrm_faces_backwards(source) != vrm_faces_backwards(job->target);
    importer im = {
        .target = job->target,
        .source = source,
        .hips = job->source_roles.nodes[ROLE_HIPS],
        .half_turn = turned ? (quat){0, 1, 0, 0} : QUAT_IDENTITY,
        .clip = clip,
        .out = out,
        .error = job->error,
    };
    if (!TAKE(&source->memory, im.match, source->node_count, im.error) ||
        !TAKE(&source->memory, im.is_human, source->node_count, im.error) ||
        !TAKE(&source->memory, out->tracks, 2 * ROLES, im.error))
        return false;
    for (uint32_t node = 0; node < source->node_count; node++) im.match[node] = -1;
    for (int role = ROLES; role-- > 0;) {
        int32_t node = job->source_roles.nodes[role];
        if (node < 0) continue;
        im.is_human[node] = true;
        im.match[node] = job->target_roles.nodes[role];
    }
    return retarget_humanoid(&im);
}
