#include "clients/assets/retarget/import.h"

#include "clients/assets/gltf/clip.h"
#include "clients/assets/humanoid/humanoid.h"
#include "clients/assets/humanoid/names.h"
#include "clients/assets/json_file.h"
#include "clients/assets/retarget/transfer.h"
#include "clients/assets/retarget/vrma.h"
#include "protocol/value.h"

#include <string.h>

enum { BONE_MAP_VERSION = 1 };

// Two skeletons are the same within this share of a bone's length, and this angle.
#define SAME_SHARE 2e-3
#define SAME_ANGLE (0.1 * DEGREE)

typedef enum { BY_COPY, BY_NAMES, BY_ROLES, BY_VRMA } import_method;

static bool check_bone_map(json_object *map, sinew_error *error) {
    double version = json_number(json_member(map, "version"), BONE_MAP_VERSION);
    if (version != BONE_MAP_VERSION)
        return asset_malformed(error, "it is version %g, and this Sinew reads version %d", version,
                               BONE_MAP_VERSION);
    json_object_object_foreach(map, key, value) {
        bool is_section = strcmp(key, "clip") == 0 || strcmp(key, "character") == 0;
        if (is_section ? !json_object_is_type(value, json_type_object)
                       : strcmp(key, "version") != 0)
            return asset_malformed(error,
                                   "%s: a bone map reads {\"version\": 1, \"clip\": {\"hips\": "
                                   "\"BONE\", ...}, \"character\": {...}}",
                                   key);
    }
    return true;
}

json_object *bone_map_read(const char *path, sinew_error *error) {
    json_object *map = json_read_settings(path, error);
    if (!map || check_bone_map(map, error)) return map;
    sinew_fail(error, error->code, "%s: %s", path, error->message);
    json_object_put(map);
    return NULL;
}

// By the whole name, or else by a name without namespace that only one node of the target has.
static bool match_names(retarget_job *job) {
    const character_asset *source = job->source, *target = job->target;
    bool *taken;
    if (!TAKE(&job->source->memory, job->namesakes, source->node_count, job->error) ||
        !TAKE(&job->source->memory, taken, target->node_count, job->error))
        return false;
    json_object *short_names = json_object_new_object();
    for (uint32_t node = 0; node < target->node_count; node++) {
        if (!target->nodes[node].label) continue;
        const char *name = name_without_namespace(target->nodes[node].label);
        json_set_integer(short_names, name, json_member(short_names, name) ? -1 : (int64_t)node);
    }
    for (uint32_t node = 0; node < source->node_count; node++) {
        int32_t match = source->nodes[node].label
                            ? asset_find_node(target, source->bones[node].name, NULL)
                            : -1;
        if ((job->namesakes[node] = match) >= 0) taken[match] = true;
    }
    for (uint32_t node = 0; node < source->node_count; node++) {
        const char *label = source->nodes[node].label;
        if (!label || job->namesakes[node] >= 0) continue;
        int32_t match =
            (int32_t)json_number(json_member(short_names, name_without_namespace(label)), -1);
        if (match >= 0 && !taken[match]) taken[job->namesakes[node] = match] = true;
    }
    json_object_put(short_names);
    return true;
}

static bool nearly(vec3 a, vec3 b, double size) {
    return vec3_distance(a, b) <= SAME_SHARE * size + 1e-6;
}

static bool same_axes(affine a, affine b) {
    double size = affine_size(a);
    return nearly(a.x, b.x, size) && nearly(a.y, b.y, size) && nearly(a.z, b.z, size);
}

// Whether local transforms mean the same in both: each bone sits at the same place in its parent's
// axes. The two may rest in different poses, as a clip's file often holds its first frame.
static bool is_same_rig(const retarget_job *job, const anim_clip *clip, bool *moves) {
    const character_asset *from = job->source, *to = job->target;
    bool joints_coincide = true, axes_coincide = true;
    for (uint32_t i = 0; i < clip->track_count; i++)
        moves[clip->tracks[i].node] |= clip->tracks[i].property == TRACK_TRANSLATION;
    int differing_offsets = 0;
    for (uint32_t source = 0; source < from->node_count; source++) {
        int32_t target = job->namesakes[source], parent = from->bones[source].parent;
        if (target < 0 || from->nodes[source].has_skin || to->nodes[target].has_skin) continue;
        const sinew_transform *a = &from->bones[source].rest, *b = &to->bones[target].rest;
        bool same_parent = parent >= 0 && job->namesakes[parent] >= 0 &&
                           job->namesakes[parent] == to->bones[target].parent;
        vec3 offset = vec3_load(a->translation), scale = vec3_load(a->scale);
        if (!same_parent &&
            !same_axes(asset_parent_world(from, source), asset_parent_world(to, (uint32_t)target)))
            return false;
        if (!nearly(scale, vec3_load(b->scale), vec3_length(scale))) return false;
        if (same_parent && !nearly(offset, vec3_load(b->translation), vec3_length(offset))) {
            // One bone, the hips, may rest where the clip has moved it.
            if (!moves[source] || ++differing_offsets > 1) return false;
        }
        affine here = from->nodes[source].world, there = to->nodes[target].world;
        joints_coincide &= nearly(here.origin, there.origin, vec3_length(here.origin));
        axes_coincide &= same_axes(here, there);
    }
    // Bones that lie alike and are turned differently have other axes, not another pose.
    return axes_coincide || !joints_coincide;
}

// Whether names pair the limbs as their roles do.
static bool names_follow_roles(const retarget_job *job) {
    for (int role = 0; role < ROLES; role++) {
        int32_t source = job->source_roles.nodes[role], target = job->target_roles.nodes[role];
        if (source >= 0 && target >= 0 && job->namesakes[source] != target) return false;
    }
    return true;
}

// The specification reads only the tracks of humanoid bones.
static bool moves_above_hips(const retarget_job *job, const anim_clip *clip) {
    int32_t above = job->source->bones[job->source_roles.nodes[ROLE_HIPS]].parent;
    for (uint32_t i = 0; i < clip->track_count; i++)
        if (node_is_above(job->source, (int32_t)clip->tracks[i].node, above)) return true;
    return false;
}

static bool refuse_bodiless(const retarget_job *job, bool is_source) {
    const humanoid_map *map = is_source ? &job->source_roles : &job->target_roles;
    int missing = humanoid_missing_role(map);
    const char *whose = is_source ? "the clip" : "the character";
    if (missing < 0)
        return asset_malformed(
            job->error, "their bones differ, and %s is no humanoid that rests standing", whose);
    return asset_malformed(job->error,
                           "their bones differ, and no %s was found in %s. `sinew inspect` shows "
                           "the humanoid roles, and --bone-map gives those that are missing",
                           role_name(missing), whose);
}

// Counts the tracks that have no namesake to go to, and names one of them.
static uint32_t count_lost(const retarget_job *job, const anim_clip *clip, const char **example) {
    uint32_t lost = 0;
    for (const anim_track *track = clip->tracks; track < clip->tracks + clip->track_count;
         track++) {
        if (job->namesakes[track->node] >= 0) continue;
        *example = job->source->bones[track->node].name;
        lost++;
    }
    return lost;
}

static bool choose_method(const retarget_job *job, const anim_clip *clip, import_method *method) {
    bool source_has_body = humanoid_is_usable(job->source, &job->source_roles);
    bool target_has_body = humanoid_is_usable(job->target, &job->target_roles), *moves;
    if (!TAKE(&job->source->memory, moves, job->source->node_count, job->error)) return false;
    *method = is_same_rig(job, clip, moves) ? BY_COPY : BY_NAMES;
    if (source_has_body && target_has_body) {
        if (job->source_roles.source == ROLES_DECLARED &&
            job->target_roles.source == ROLES_DECLARED)
            *method = moves_above_hips(job, clip) ? BY_ROLES : BY_VRMA;
        else if (*method != BY_COPY || !names_follow_roles(job))
            *method = BY_ROLES;
        return true;
    }
    const char *example = NULL;
    uint32_t lost = count_lost(job, clip, &example);
    // Between a humanoid and something else, a few names in common are chance.
    bool is_vrma = gltf_extension(job->source->root, "VRMC_vrm_animation") != NULL;
    if (source_has_body != target_has_body && (is_vrma || 2 * lost > clip->track_count))
        return refuse_bodiless(job, !source_has_body);
    if (lost == clip->track_count && clip->other_channels == 0)
        return asset_malformed(job->error, "clip %s moves none of the character's bones",
                               clip->name);
    return true;
}

// A bone without a track stays as it rests in the clip's file, which may not be as it rests here.
static bool copy_tracks(const retarget_job *job, const anim_clip *clip, anim_clip *out) {
    character_asset *source = job->source;
    bool *turns;
    float *start;
    if (!TAKE(&source->memory, out->tracks, (size_t)clip->track_count + source->node_count,
              job->error) ||
        !TAKE(&source->memory, turns, source->node_count, job->error) ||
        !TAKE(&source->memory, start, 1, job->error))
        return false;
    for (const anim_track *track = clip->tracks; track < clip->tracks + clip->track_count;
         track++) {
        if (job->namesakes[track->node] < 0) continue;
        turns[track->node] |= track->property == TRACK_ROTATION;
        out->tracks[out->track_count] = *track;
        out->tracks[out->track_count++].node = (uint32_t)job->namesakes[track->node];
    }
    *start = (float)clip->start;
    for (uint32_t node = 0; node < source->node_count; node++) {
        int32_t target = job->namesakes[node];
        const float *rest = source->bones[node].rest.rotation;
        if (target >= 0 && !turns[node] && !job->target->nodes[target].has_skin &&
            quat_angle_between(quat_load(rest),
                               quat_load(job->target->bones[target].rest.rotation)) > SAME_ANGLE)
            out->tracks[out->track_count++] =
                (anim_track){(uint32_t)target, TRACK_ROTATION, TRACK_LINEAR, 1, start, rest};
    }
    return true;
}

static void warn(const retarget_job *job, const anim_clip *clip, import_method method,
                 uint32_t weights_copied) {
    json_object *warnings = job->target->warnings;
    const char *path = job->source->path, *example = NULL;
    uint32_t lost = method <= BY_NAMES ? count_lost(job, clip, &example) : 0;
    if (lost)
        json_append_text(warnings,
                         "%s: %u tracks of clip %s match no bone and are left out, such as %s",
                         path, lost, clip->name, example);
    if (clip->other_channels > weights_copied)
        json_append_text(
            warnings,
            "%s: %u channels of clip %s, such as morph weights, match no mesh and are left out",
            path, clip->other_channels - weights_copied, clip->name);
}

// A .vrma or a BVH file holds one clip, whose own name, if any, says nothing. Nor do the names that
// Mixamo, Maya and Unreal give to every take.
static const char *choose_name(const retarget_job *job, const char *wanted, json_object *taken) {
    character_asset *source = job->source;
    bool is_default =
        strcmp(wanted, "mixamo.com") == 0 ||
        (!source->root && (strcmp(wanted, "Take 001") == 0 || strcmp(wanted, "Unreal Take") == 0));
    if (wanted[0] == '#' || is_default || gltf_extension(source->root, "VRMC_vrm_animation"))
        wanted = path_with_extension(path_file_name(source->path), "", &source->memory, job->error);
    if (wanted && !sinew_is_utf8((sinew_bytes){wanted, strlen(wanted)})) wanted = "clip";
    const char *name = wanted;
    for (unsigned number = 2; name && json_member(taken, name); number++)
        name = sinew_arena_format(&source->memory, job->error, "%s.%u", wanted, number);
    if (name && name != wanted)
        json_append_text(job->target->warnings, "%s: there is a clip %s already, so this one is %s",
                         source->path, wanted, name);
    if (name) json_set_integer(taken, name, 1);
    return name;
}

static bool check_roles(retarget_job *job) {
    json_object *warnings = job->target->warnings;
    job->roles_checked = true;
    return humanoid_check(job->source, &job->source_roles, warnings, job->error) &&
           humanoid_check(job->target, &job->target_roles, warnings, job->error);
}

static bool import_clip(retarget_job *job, uint32_t index, json_object *names) {
    static bool (*const methods[])(const retarget_job *, const anim_clip *,
                                   anim_clip *) = {[BY_COPY] = copy_tracks,
                                                   [BY_NAMES] = transfer_by_names,
                                                   [BY_ROLES] = transfer_by_roles,
                                                   [BY_VRMA] = vrma_retarget};
    anim_clip clip;
    import_method method;
    if (!asset_read_clip(job->source, index, &clip, job->error)) return false;
    // Mixamo writes an empty take beside the real one.
    if (clip.track_count + clip.other_channels == 0 && asset_clip_count(job->source) > 1)
        return true;
    if (!choose_method(job, &clip, &method)) return false;
    if (method == BY_ROLES && !job->roles_checked && !check_roles(job)) return false;
    anim_clip out = {.start = clip.start, .end = clip.end, .origin = clip.origin};
    out.rate = job->target->sample_rate > 0 ? job->target->sample_rate : clip.rate;
    if (!methods[method](job, &clip, &out)) return false;
    uint32_t copied = 0;
    if (!(out.name = choose_name(job, clip.name, names)) ||
        !asset_add_clip(job->target, &out, job->error) ||
        !gltf_copy_weights(job->target, job->source, index, job->namesakes, &copied, job->error))
        return false;
    if (out.track_count + copied == 0)
        return asset_malformed(job->error, "clip %s moves none of the character's bones",
                               clip.name);
    warn(job, &clip, method, copied);
    return true;
}

static bool find_roles(character_asset *asset, json_object *bone_map, const char *section,
                       humanoid_map *map, sinew_error *error) {
    return humanoid_find(asset, json_member(bone_map, section), map, error) ||
           sinew_fail(error, error->code, "--bone-map: %s: %s", section, error->message);
}

bool asset_import_clips(character_asset *target, character_asset *source, json_object *bone_map,
                        sinew_error *error) {
    retarget_job job = {.source = source, .target = target, .error = error};
    uint32_t count = asset_clip_count(source), before = asset_clip_count(target);
    if (!match_names(&job) || !find_roles(source, bone_map, "clip", &job.source_roles, error) ||
        !find_roles(target, bone_map, "character", &job.target_roles, error))
        return false;
    json_object *extension = gltf_extension(source->root, "VRMC_vrm_animation");
    if (json_member(extension, "expressions") || json_member(extension, "lookAt"))
        json_append_text(source->warnings, "expressions and gaze are not carried over");
    for (uint32_t i = 0; i < json_count(source->warnings); i++)
        json_append_text(target->warnings, "%s: %s", source->path,
                         json_text(json_item(source->warnings, i)));
    source->sample_rate = target->sample_rate;
    // The target will read these keys back, so it may unpack as much as both files.
    target->memory.limit += source->memory.limit;
    json_object *names = json_object_new_object();
    for (uint32_t i = 0; i < before; i++)
        if (target->format->clip_label(target, i))
            json_set_integer(names, target->format->clip_label(target, i), 1);
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++) ok = import_clip(&job, i, names);
    json_object_put(names);
    return ok &&
           (asset_clip_count(target) > before || asset_malformed(error, "it has no animation"));
}
