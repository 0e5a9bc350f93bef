// Compiles a definition into a rig, stage by stage.
#include "solver/rig/compiler.h"
#include "solver/step/kernel.h"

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

static bool weigh_rig(compiler *build) {
    sinew_rig *rig = build->rig;
    for (uint32_t i = 0; i < rig->strand_count; i++) {
        const strand *member = &rig->strands[i];
        float each = member->vrm ? 20e-9f / (float)rig->substeps : 20e-9f;
        rig->substep_cost += (float)member->count * each;
    }
    rig->substep_cost += 20e-9f * (float)(rig->tie_count + 2 * rig->self_count) +
                         10e-9f * (float)rig->info.dummies.bridge;
    if (!sinew_arena_charge(&rig->memory, sinew_state_bytes(rig), build->error)) return false;
    rig->info.bytes = rig->memory.used;
    // Scratch memory belongs to a team, but a rig that could never be stepped is refused here.
    return sinew_arena_charge(&rig->memory, sinew_best_kernel()->scratch_bytes(&rig->extent),
                              build->error);
}

// Takes over one reference to `bones`.
static sinew_rig *compile(skeleton *bones, const sinew_rig *previous,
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
                      .temporary = sinew_arena_within(limits.bytes, "the rig")};
    bool compiled =
        study_skeleton(&build) && sinew_trace_chains(&build) && sinew_compile_forces(&build) &&
        sinew_form_strands(&build) && sinew_tune_strands(&build) &&
        sinew_compile_colliders(&build) && sinew_choose_contacts(&build) &&
        sinew_compile_links(&build) && sinew_schedule_strands(&build) && sinew_order_ties(&build) &&
        sinew_track_bones(&build) && sinew_list_self_bodies(&build) && weigh_rig(&build);
    sinew_arena_release(&build.temporary);
    if (compiled) return rig;
    sinew_rig_destroy(rig);
    return NULL;
}

sinew_rig *sinew_rig_create(const sinew_rig_def *def, sinew_error *error) {
    skeleton *bones = sinew_skeleton_create(def, error);
    return bones ? compile(bones, NULL, &def->physics, def->limits, error) : NULL;
}

sinew_rig *sinew_rig_revise(const sinew_rig *rig, const sinew_physics_def *physics,
                            sinew_limits limits, sinew_error *error) {
    atomic_fetch_add(&rig->skeleton->owners, 1);
    return compile(rig->skeleton, rig, physics, limits, error);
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
