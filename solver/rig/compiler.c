// Compiles a definition into a rig, stage by stage.
#include "solver/rig/compiler.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_WARNINGS = 64 };

bool sinew_warn(compiler *build, const char *format, ...) {
    sinew_rig_info *info = &build->rig->info;
    if (info->warning_count == MAX_WARNINGS) return true;
    char text[2 * sizeof build->error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sinew_error cut;
    sinew_fail(&cut, SINEW_OK, "%s",
               info->warning_count + 1 < MAX_WARNINGS ? text : "further warnings are left out");
    if (!build->warnings && !KEEP(build, build->warnings, MAX_WARNINGS)) return false;
    info->warnings = build->warnings;
    build->warnings[info->warning_count] =
        sinew_arena_copy_text(&build->rig->memory, cut.message, build->error);
    return build->warnings[info->warning_count++] != NULL;
}

const char *sinew_path(compiler *build, const char *list, uint32_t index, const char *suffix) {
    (void)snprintf(build->path, sizeof build->path, "%s[%u]%s", list, index, suffix);
    return build->path;
}

bool sinew_find_optional_bone(compiler *build, const char *name, const char *path, int32_t *bone) {
    *bone = name ? sinew_skeleton_find(build->skeleton, name, path, build->error) : NONE;
    return !name || *bone != NONE;
}

static bool study_skeleton(compiler *build) {
    const skeleton *bones = build->skeleton;
    if (!BORROW(build, build->bones, bones->count)) return false;
    for (uint32_t rank = 0; rank < bones->count; rank++) {
        uint32_t bone = bones->order[rank];
        int32_t parent = parent_of(build, bone);
        build->bones[bone] = (bone_facts){
            .rest = child_frame(rest_frame(build, parent), &bones->bones[bone].rest),
            .rank = rank,
            .subtree_end = rank + 1,
            .first_child = NONE,
            .chain = NONE,
            .next = NONE,
            .output = NONE,
            .limb = NONE,
            .placement = NONE,
        };
        if (parent != NONE && build->bones[parent].child_count++ == 0)
            build->bones[parent].first_child = (int32_t)bone;
    }
    for (uint32_t rank = bones->count; rank-- > 0;) {
        uint32_t bone = bones->order[rank], end = build->bones[bone].subtree_end;
        int32_t parent = parent_of(build, bone);
        if (parent != NONE && end > build->bones[parent].subtree_end)
            build->bones[parent].subtree_end = end;
    }
    return true;
}

static bool has_layers(const sinew_physics_def *physics) {
    int32_t seen = 0;
    for (uint32_t i = 0; i < physics->chain_count; i++) {
        int32_t layer = physics->chains[i].layer;
        if (layer > 0 && seen > 0 && layer != seen) return true;
        if (layer > 0) seen = layer;
    }
    return false;
}

// Guesses in seconds, good enough to share out work.
#define SEGMENT_COST 75e-9f
#define VRM_SEGMENT_COST 30e-9f
#define TIE_COST 80e-9f

static void estimate_cost(sinew_rig *rig) {
    for (const strand *own = rig->strands; own < rig->strands + rig->strand_count; own++)
        rig->substep_cost +=
            (float)own->count * (own->vrm ? VRM_SEGMENT_COST / (float)rig->substeps : SEGMENT_COST);
    rig->substep_cost += TIE_COST * (float)(rig->tie_count + 2 * rig->self_count);
}

sinew_rig *sinew_compile(skeleton *bones, const sinew_rig *previous,
                         const sinew_physics_def *physics, sinew_limits limits,
                         sinew_error *error) {
    sinew_arena memory = sinew_arena_within(limits.bytes, "the rig");
    sinew_rig *rig = NULL;
    if (!sinew_arena_charge(&memory, bones->memory.used, error) || !TAKE(&memory, rig, 1, error)) {
        sinew_skeleton_release(bones);
        return NULL;
    }
    *rig = (sinew_rig){.memory = memory,
                       .skeleton = bones,
                       .info = {.bone_count = bones->count, .pose_count = bones->pose_count}};
    compiler build = {.rig = rig,
                      .previous = previous,
                      .physics = physics,
                      .skeleton = bones,
                      .limits = limits,
                      .error = error,
                      .is_layered = has_layers(physics),
                      .temporary = sinew_arena_within(limits.bytes, "the rig")};
    bool compiled = study_skeleton(&build) && sinew_trace_chains(&build) &&
                    sinew_compile_forces(&build) && sinew_form_strands(&build) &&
                    sinew_tune_strands(&build) && sinew_compile_colliders(&build) &&
                    sinew_compile_links(&build) && sinew_choose_contacts(&build) &&
                    sinew_fit_surfaces(&build) && sinew_compile_guides(&build) &&
                    sinew_schedule_strands(&build) && sinew_form_blocks(&build) &&
                    sinew_order_ties(&build) && sinew_track_bones(&build) &&
                    sinew_list_self_bodies(&build);
    sinew_arena_release(&build.temporary);
    if (!compiled) {
        sinew_rig_destroy(rig);
        return NULL;
    }
    estimate_cost(rig);
    sinew_fingerprint_rig(rig);
    return rig;
}

bool sinew_find_segment(const sinew_rig *rig, uint32_t bone, tie_end *found) {
    for (uint32_t index = 0; index < rig->strand_count; index++)
        for (uint32_t row = rig->strands[index].count; row-- > 0;)
            if (rig->segments[rig->strands[index].first + row].bone == bone) {
                *found = (tie_end){index, row, 1};
                return true;
            }
    return false;
}

void sinew_rig_destroy(sinew_rig *rig) {
    if (!rig) return;
    for (uint32_t i = 0; i < rig->collider_count; i++) sinew_mesh_release(rig->colliders[i].mesh);
    sinew_skeleton_release(rig->skeleton);
    sinew_arena_release(&rig->memory);
}

const sinew_rig_info *sinew_rig_describe(const sinew_rig *rig) { return &rig->info; }

const char *sinew_rig_bone_name(const sinew_rig *rig, uint32_t bone) {
    return rig->skeleton->bones[bone].name;
}
