// Refuses a bad step before any of it runs.
#include "solver/step/deform.h"

#include <math.h>

enum { TRANSFORM_FLOATS = sizeof(sinew_transform) / sizeof(float) };

static bool check_pose(const sinew_rig *rig, const sinew_step *step, sinew_error *error) {
    size_t count = (size_t)step->frame_count * rig->info.pose_count * TRANSFORM_FLOATS;
    if (count == 0 || !step->pose)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "pose: it holds no frame");
    size_t bad = sinew_first_not_finite(step->pose, count);
    if (bad == count) return true;
    size_t transform = bad / TRANSFORM_FLOATS, part = bad % TRANSFORM_FLOATS;
    const skeleton_bone *bone = rig->skeleton->bones;
    while (bone->pose_slot != (int32_t)(transform % rig->info.pose_count)) bone++;
    return sinew_fail(error, SINEW_INVALID_PARAMS,
                      "pose: in frame %zu, the %s of bone '%s' is not finite",
                      transform / rig->info.pose_count,
                      part < 3   ? "translation"
                      : part < 7 ? "rotation"
                                 : "scale",
                      bone->name);
}

static bool check_origins(const sinew_step *step, sinew_error *error) {
    if (step->origin_count > 1 && step->origin_count != step->frame_count)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "origin: %u entries for %u frames; give one, or one for each",
                          step->origin_count, step->frame_count);
    for (size_t i = 0; i < 3 * (size_t)step->origin_count; i++)
        if (!isfinite(step->origins[i]))
            return sinew_fail(error, SINEW_INVALID_PARAMS, "origin: in frame %zu it is not finite",
                              i / 3);
    return true;
}

static bool check_mesh(const sinew_rig *rig, const sinew_mesh_frames *given, uint32_t frames,
                       sinew_error *error) {
    int32_t index = sinew_find_mesh(rig, given->name);
    if (index == NONE) {
        sinew_spelling spelling = {.wanted = given->name};
        for (const collider *def = rig->colliders; def < rig->colliders + rig->collider_count;
             def++)
            if (def->mesh && def->name) sinew_spelling_offer(&spelling, def->name);
        return sinew_fail_unknown(error, "meshes", "mesh collider", &spelling);
    }
    const collider *def = &rig->colliders[index];
    if (def->joints)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "meshes: '%s' is skinned, so it takes no vertices", def->name);
    if (given->frame_count != 1 && given->frame_count != frames)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "meshes: '%s' has %u entries for %u frames; give one, or one for each",
                          def->name, given->frame_count, frames);
    size_t each = 3 * (size_t)def->mesh->vertex_count, count = each * given->frame_count;
    if (given->size != count * sizeof(float))
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "meshes: '%s' has %u vertices, so needs %zu bytes, not %zu", def->name,
                          def->mesh->vertex_count, count * sizeof(float), given->size);
    size_t bad = sinew_first_not_finite(given->vertices, count);
    return bad == count || sinew_fail(error, SINEW_INVALID_PARAMS,
                                      "meshes: in frame %zu, vertex %zu of '%s' is not finite",
                                      bad / each, bad % each / 3, def->name);
}

static bool check_pin(const sinew_rig *rig, const sinew_pin *pin, uint32_t index,
                      sinew_error *error) {
    tie_end found;
    if (pin->bone >= rig->info.bone_count)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "pins[%u].bone: %u; the rig has %u bones",
                          index, pin->bone, rig->info.bone_count);
    if (!sinew_find_segment(rig, pin->bone, &found))
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "pins[%u].bone: bone '%s' is in no chain, or has no length", index,
                          rig->skeleton->bones[pin->bone].name);
    if (!(pin->strength >= 0 && pin->strength <= 1))
        return sinew_fail(error, SINEW_INVALID_PARAMS, "pins[%u].strength: %g; allowed is 0 to 1",
                          index, pin->strength);
    return isfinite(pin->target[0] + pin->target[1] + pin->target[2]) ||
           sinew_fail(error, SINEW_INVALID_PARAMS, "pins[%u].target: it is not finite", index);
}

static bool check_gameplay(const sinew_rig *rig, const sinew_step *step, sinew_error *error) {
    if ((unsigned)step->teleport > SINEW_JUMP_RESET)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "teleport: allowed is keep or reset");
    if (step->sets_detail && !(step->detail >= 0 && step->detail <= 1))
        return sinew_fail(error, SINEW_INVALID_PARAMS, "detail: %g; allowed is 0 to 1",
                          step->detail);
    if (step->sets_pins && step->pin_count > SINEW_MAX_PINS)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "pins: %u; the limit is %d a rig",
                          step->pin_count, SINEW_MAX_PINS);
    for (uint32_t i = 0; step->sets_pins && i < step->pin_count; i++)
        if (!check_pin(rig, &step->pins[i], i, error)) return false;
    return true;
}

bool sinew_step_check(const sinew_rig *rig, const sinew_step *step, sinew_error *error) {
    if (!(step->dt >= 0))
        return sinew_fail(error, SINEW_INVALID_PARAMS, "dt: %g; allowed is 0 or more seconds",
                          step->dt);
    for (uint32_t i = 0; i < step->mesh_count; i++)
        if (!check_mesh(rig, &step->meshes[i], step->frame_count, error)) return false;
    return check_gameplay(rig, step, error) && check_origins(step, error) &&
           check_pose(rig, step, error);
}
