#include "clients/assets/retarget.h"
#include "clients/assets/gltf/clip.h"
#include "clients/assets/gltf/storage.h"
#include "clients/assets/vrm/vrm.h"
#include "protocol/value.h"

#include <string.h>

enum { MOST_KEYS = 1000000 };

typedef struct {
    gltf_asset *target, *source;
    bool humanoid;
    int32_t *match; // for each source node, a target node or -1
    bool *is_human; // for each source node
    int32_t hips;   // in the source
    quat half_turn; // from the source's world to the target's
    gltf_clip clip; // of the source
    gltf_track *out;
    uint32_t out_count;
    const gltf_track **rotation_of; // by source node
    sinew_error *error;
} importer;

static affine parent_world(const gltf_asset *asset, uint32_t node) {
    int32_t parent = asset->bones[node].parent;
    return parent < 0 ? AFFINE_IDENTITY : asset->nodes[parent].world;
}

static void match_humanoids(importer *im) {
    json_object *from = vrm_humanoid(im->source), *to = vrm_humanoid(im->target);
    im->humanoid = json_member(from, "hips") && json_member(to, "hips");
    if (im->humanoid) {
        im->hips = (int32_t)json_number(json_member(from, "hips"), -1);
        json_object_object_foreach(from, name, index) {
            int32_t node = json_object_get_int(index);
            im->is_human[node] = true;
            im->match[node] = (int32_t)json_number(json_member(to, name), -1);
        }
        im->match[im->hips] = (int32_t)json_number(json_member(to, "hips"), -1);
    }
    bool turned = vrm_faces_backwards(im->source) != vrm_faces_backwards(im->target);
    im->half_turn = turned ? (quat){0, 1, 0, 0} : QUAT_IDENTITY;
    json_object_put(from);
    json_object_put(to);
}

static bool match_nodes(importer *im) {
    gltf_asset *source = im->source;
    im->match = sinew_arena_take(&source->memory, source->node_count, sizeof *im->match, im->error);
    im->is_human = sinew_arena_take(&source->memory, source->node_count, sizeof(bool), im->error);
    if (!im->match || !im->is_human) return false;
    for (uint32_t node = 0; node < source->node_count; node++) im->match[node] = -1;
    match_humanoids(im);
    for (uint32_t node = 0; !im->humanoid && node < source->node_count; node++)
        if (source->nodes[node].label)
            im->match[node] = gltf_find_node(im->target, source->bones[node].name, NULL);
    return true;
}

static void copy_by_name(importer *im) {
    const char *lost = NULL;
    for (uint32_t i = 0; i < im->clip.track_count; i++) {
        gltf_track track = im->clip.tracks[i];
        int32_t node = im->match[track.node];
        if (node < 0) {
            lost = im->source->bones[track.node].name;
            continue;
        }
        track.node = (uint32_t)node;
        im->out[im->out_count++] = track;
    }
    if (lost && im->out_count)
        json_append_text(im->target->warnings,
                         "%s: %u tracks of clip %s match no bone and are left out, such as %s",
                         im->source->path, im->clip.track_count - im->out_count, im->clip.name,
                         lost);
}

// The specification's normalized rotation: the turn of a bone from its T-pose, in world axes.
static quat normalized_turn(const importer *im, uint32_t node, quat local) {
    quat parent = affine_rotation(parent_world(im->source, node));
    quat rest = quat_mul(parent, quat_load(im->source->bones[node].rest.rotation));
    return quat_mul(quat_mul(parent, local), quat_inverse(rest));
}

static quat target_rotation(const importer *im, uint32_t node, quat turn) {
    quat parent = affine_rotation(parent_world(im->target, node));
    quat rest = quat_mul(parent, quat_load(im->target->bones[node].rest.rotation));
    turn = quat_mul(quat_mul(im->half_turn, turn), quat_inverse(im->half_turn));
    return quat_mul(quat_mul(quat_inverse(parent), turn), rest);
}

// Appends a track like `model` for the matching node, and returns its values to fill.
static float *add_track(importer *im, const gltf_track *model, size_t *value_count) {
    *value_count = (size_t)model->key_count * (model->interpolation == GLTF_CUBICSPLINE ? 3 : 1);
    float *values =
        sinew_arena_take(&im->source->memory, *value_count,
                         gltf_property_width(model->property) * sizeof(float), im->error);
    gltf_track *track = &im->out[im->out_count++];
    *track = *model;
    track->node = (uint32_t)im->match[model->node];
    track->values = values;
    return values;
}

static bool is_tangent(const gltf_track *track, size_t value) {
    return track->interpolation == GLTF_CUBICSPLINE && value % 3 != 1;
}

// The map is linear in the quaternion, so it holds for tangents too.
static bool retarget_rotation(importer *im, const gltf_track *track) {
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
    const gltf_clip *clip = &im->clip;
    double steps = ceil((clip->end - clip->start) * clip->rate - 0.05);
    if (steps >= MOST_KEYS)
        return sinew_fail(im->error, SINEW_LIMIT_EXCEEDED, "clip %s has more than %d frames",
                          clip->name, MOST_KEYS);
    size_t count = (size_t)steps + 1;
    float *times = sinew_arena_take(&im->source->memory, count, sizeof *times, im->error);
    gltf_track model = {node, GLTF_ROTATION, GLTF_LINEAR, (uint32_t)count, times, NULL};
    float *values = times ? add_track(im, &model, &count) : NULL;
    for (size_t key = 0; values && key < count; key++) {
        double time = key + 1 == count ? clip->end : clip->start + (double)key / clip->rate;
        quat turn = QUAT_IDENTITY;
        for (int32_t bone = (int32_t)node; bone >= 0; bone = missing_parent(im, bone)) {
            float local[4];
            if (!im->rotation_of[bone]) continue;
            gltf_sample_track(im->rotation_of[bone], time, local);
            turn = quat_mul(normalized_turn(im, (uint32_t)bone, quat_load(local)), turn);
        }
        times[key] = (float)time;
        quat_store(quat_unit(target_rotation(im, (uint32_t)im->match[node], turn)),
                   values + key * 4);
    }
    return values != NULL;
}

// The hips travel in proportion to their height in the T-pose.
static bool retarget_travel(importer *im, const gltf_track *track) {
    uint32_t hips = (uint32_t)im->match[im->hips];
    double height = im->source->nodes[im->hips].world.origin.y;
    double ratio = height > 0 ? im->target->nodes[hips].world.origin.y / height : 1;
    if (!(height > 0))
        json_append_text(im->target->warnings,
                         "%s: its hips do not rest above the ground, so their travel is not scaled",
                         im->source->path);
    sinew_transform between = {.scale = {(float)ratio, (float)ratio, (float)ratio}};
    quat_store(im->half_turn, between.rotation);
    affine map =
        affine_mul(affine_from_transform(&between), parent_world(im->source, (uint32_t)im->hips));
    map = affine_mul(affine_inverse(parent_world(im->target, hips)), map);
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
    gltf_asset *source = im->source;
    im->rotation_of =
        sinew_arena_take(&source->memory, source->node_count, sizeof(void *), im->error);
    if (!im->rotation_of) return false;
    const gltf_track *travel = NULL;
    for (uint32_t i = 0; i < im->clip.track_count; i++) {
        const gltf_track *track = &im->clip.tracks[i];
        if (track->property == GLTF_ROTATION) im->rotation_of[track->node] = track;
        if (track->property == GLTF_TRANSLATION && track->node == (uint32_t)im->hips)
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

static bool has_clip(const gltf_asset *asset, const char *name) {
    json_object *animations = gltf_list(asset, "animations");
    for (uint32_t i = 0; i < json_count(animations); i++) {
        const char *other = json_text(json_member(json_item(animations, i), "name"));
        if (other && strcmp(other, name) == 0) return true;
    }
    return false;
}

// A .vrma holds one clip, whose own name, if any, says nothing. Nor does Mixamo's.
static const char *choose_name(const importer *im) {
    gltf_asset *source = im->source;
    const char *wanted = im->clip.name;
    if (wanted[0] == '#' || strcmp(wanted, "mixamo.com") == 0 ||
        gltf_extension(source->root, "VRMC_vrm_animation"))
        wanted = path_with_extension(path_file_name(source->path), "", &source->memory, im->error);
    if (wanted && !sinew_is_utf8((sinew_bytes){wanted, strlen(wanted)})) wanted = "clip";
    const char *name = wanted;
    for (unsigned number = 2; name && has_clip(im->target, name); number++)
        name = sinew_arena_format(&source->memory, im->error, "%s.%u", wanted, number);
    if (name && name != wanted)
        json_append_text(im->target->warnings, "%s: there is a clip %s already, so this one is %s",
                         source->path, wanted, name);
    return name;
}

static bool refuse_strangers(const importer *im) {
    if (gltf_extension(im->source->root, "VRMC_vrm_animation") && !im->humanoid)
        return gltf_malformed(im->error, "it is a VRM animation, and the character has no VRM "
                                         "humanoid bones to play it on");
    return gltf_malformed(im->error, "clip %s moves none of the character's bones", im->clip.name);
}

static bool import_clip(importer *im, uint32_t index) {
    gltf_asset *source = im->source;
    if (!gltf_read_clip(source, index, &im->clip, im->error)) return false;
    size_t room = im->clip.track_count + (im->humanoid ? (size_t)source->node_count : 0);
    im->out = sinew_arena_take(&source->memory, room, sizeof *im->out, im->error);
    im->out_count = 0;
    if (!im->out || (im->humanoid && !retarget_humanoid(im))) return false;
    if (!im->humanoid) copy_by_name(im);
    if (im->out_count == 0) return refuse_strangers(im);
    const char *name = choose_name(im);
    return name && gltf_write_tracks(im->target, gltf_add_clip(im->target, name), im->out,
                                     im->out_count, im->error);
}

bool gltf_import_clips(gltf_asset *target, gltf_asset *source, sinew_error *error) {
    importer im = {.target = target, .source = source, .error = error};
    uint32_t count = json_count(gltf_list(source, "animations"));
    if (count == 0) return gltf_malformed(error, "it has no animation");
    if (!match_nodes(&im)) return false;
    json_object *extension = gltf_extension(source->root, "VRMC_vrm_animation");
    if (extension && !im.humanoid) return refuse_strangers(&im);
    json_object *expressions = json_member(extension, "expressions");
    if (expressions || json_member(extension, "lookAt"))
        json_append_text(target->warnings, "%s: expressions and gaze are not carried over",
                         source->path);
    // The target will read these keys back, so it may unpack as much as both files.
    target->memory.limit += source->memory.limit;
    for (uint32_t i = 0; i < count; i++)
        if (!import_clip(&im, i)) return false;
    return true;
}
