#include "sinew/inspect.h"

#include "solver/math/shape.h"
#include "solver/step/frame.h"
#include "solver/step/team.h"

#include <stdlib.h>

typedef struct {
    sinew_inspection shown;
    sinew_arena memory;
    sinew_state *state;
    vec3 base;    // less the origin
    vec3 *joints; // the near end of each segment
    sinew_transform *pose, *outputs;
} inspector;

static vec3 point_on(const inspector *look, tie_end at) {
    const strand *def = &look->state->rig->strands[at.strand];
    return add_times(look->joints[def->first + at.row],
                     field3(SEGMENT_FIELD(look->state, def, at.row, edge), def->stride), at.along);
}

static float radius_at(const sinew_state *state, uint32_t index, uint32_t row) {
    const strand *def = &state->rig->strands[index];
    return def->tuning[row].radius * (def->vrm ? 1 : def->unit) *
           *SEGMENT_FIELD(state, def, row, size);
}

static void add_particle(inspector *look, sinew_particle_kind kind, tie_end on, vec3 at,
                         float radius) {
    const sinew_rig *rig = look->state->rig;
    const strand *def = &rig->strands[on.strand];
    sinew_particle_view *made = &look->shown.particles[look->shown.particle_count++];
    *made = (sinew_particle_view){
        kind, def->chain, rig->segments[def->first + on.row].bone, {0}, radius};
    store3(made->position, at);
}

static void add_volume(inspector *look, tie_end end, vec3 head) {
    const sinew_state *state = look->state;
    const strand *def = &state->rig->strands[end.strand];
    sinew_volume_view *made = &look->shown.volumes[look->shown.volume_count++];
    *made = (sinew_volume_view){.shape = (sinew_volume)def->volume,
                                .chain = def->chain,
                                .bone = state->rig->segments[def->first + end.row].bone,
                                .radius = radius_at(state, end.strand, end.row)};
    vec3 tail = point_on(look, end);
    store3(made->a, head);
    store3(made->b, tail);
    store3(made->side, made->shape == SINEW_VOLUME_BOX
                           ? field3(SEGMENT_FIELD(state, def, end.row, aside), def->stride)
                           : perpendicular(sub(tail, head)));
}

static void show_strand(inspector *look, uint32_t index) {
    const sinew_state *state = look->state;
    const strand *def = &state->rig->strands[index];
    const strand_state *own = &state->strands[index];
    vec3 joint = add(add(look->base, load3(own->anchor_now)), load3(own->kept.head_offset)),
         head = joint;
    look->shown.chains[def->chain].solve_seconds += own->solve_seconds;
    add_particle(look, SINEW_PARTICLE_REAL, (tie_end){index, 0, 0}, joint,
                 radius_at(state, index, 0));
    for (uint32_t row = 0; row < def->count; row++) {
        const segment_tuning *tuned = &def->tuning[row];
        float radius = radius_at(state, index, row);
        look->joints[def->first + row] = joint;
        for (uint32_t probe = 1; probe <= (uint32_t)tuned->probes; probe++) {
            tie_end on = {index, row, (float)probe / (tuned->probes + 1)};
            add_particle(look, SINEW_PARTICLE_INTER_BONE, on, point_on(look, on), radius);
        }
        tie_end end = {index, row, 1};
        joint = point_on(look, end);
        bool is_tip = def->has_tip && row + 1 == def->count;
        add_particle(look,
                     tuned->ends_bone == 0 ? SINEW_PARTICLE_INTER_BONE
                     : is_tip              ? SINEW_PARTICLE_TIP
                                           : SINEW_PARTICLE_REAL,
                     end, joint, radius);
        if (tuned->ends_bone == 0) continue;
        add_volume(look, end, head);
        head = joint;
    }
}

static void show_tie(inspector *look, const tie *def) {
    vec3 a = point_on(look, def->a), b = point_on(look, def->b);
    sinew_tie_view *made = &look->shown.ties[look->shown.tie_count++];
    store3(made->a, a);
    store3(made->b, b);
    float near = radius_at(look->state, def->a.strand, def->a.row),
          far = radius_at(look->state, def->b.strand, def->b.row);
    for (uint32_t bridge = 1; bridge <= (uint32_t)def->bridges; bridge++) {
        float share = (float)bridge / (def->bridges + 1);
        add_particle(look, SINEW_PARTICLE_BRIDGE, share > 0.5f ? def->b : def->a, lerp(a, b, share),
                     near + (far - near) * share);
    }
}

static void show_mesh(const inspector *look, const mesh_view *view, sinew_collider_view *made) {
    box bounds = box_in_frame(view->bounds[0], view->now);
    store3(made->a, add(look->base, as_vec3(bounds.low)));
    store3(made->b, add(look->base, as_vec3(bounds.high)));
}

static sinew_collider_view show_collider(const inspector *look, uint32_t index) {
    const collider *def = &look->state->rig->colliders[index];
    const obstacle *placed = &look->state->obstacles[index];
    sinew_collider_view made = {
        .shape = def->shape, .inside = def->inside, .rotation = {0, 0, 0, 1}};
    if (placed->kind == KIND_ABSENT) return made;
    made.radius = placed->radius;
    made.radius_b = placed->radius_b;
    store3(made.a, add(look->base, load3(placed->a)));
    store3(made.b,
           def->shape == SINEW_SHAPE_PLANE ? load3(placed->b) : add(look->base, load3(placed->b)));
    if (def->mesh) show_mesh(look, placed->mesh, &made);
    if (def->shape != SINEW_SHAPE_BOX) return made;
    vec3 x = load3(placed->b), y = unit(across(load3(placed->side), x));
    store4(made.rotation, rotation_of((mat3){x, y, cross(x, y)}));
    memcpy(made.b, made.a, sizeof made.b);
    memcpy(made.half_extents, placed->half_extents, sizeof made.half_extents);
    return made;
}

static void show_contact(void *context, const sinew_contact_view *contact, float unit_length) {
    (void)unit_length;
    inspector *look = context;
    if (contact->collider >= look->shown.collider_count) return; // the world's
    sinew_contact_view *made = &look->shown.contacts[look->shown.contact_count++];
    *made = *contact;
    store3(made->point, add(look->base, load3(contact->point)));
}

static bool take_room(inspector *look, const sinew_rig *rig, sinew_error *error) {
    sinew_inspection *shown = &look->shown;
    size_t particles = (size_t)rig->strand_count + rig->segment_count +
                       rig->info.dummies.inter_bone + rig->info.dummies.bridge;
    return TAKE(&look->memory, shown->particles, particles, error) &&
           TAKE(&look->memory, shown->volumes, rig->info.output_count, error) &&
           TAKE(&look->memory, shown->ties, rig->tie_count, error) &&
           TAKE(&look->memory, shown->colliders, rig->collider_count, error) &&
           TAKE(&look->memory, shown->contacts, MAX_CONTACTS * (size_t)rig->segment_count, error) &&
           TAKE(&look->memory, shown->chains, rig->chain_count, error) &&
           TAKE(&look->memory, look->pose, rig->info.pose_count, error) &&
           TAKE(&look->memory, look->outputs, rig->info.output_count, error) &&
           TAKE(&look->memory, look->joints, rig->segment_count, error);
}

static void show_state(inspector *look, sinew_state *state, const scratch *memory) {
    const sinew_rig *rig = state->rig;
    look->state = state;
    look->base = offset_from(load_point(state->clock.base), load_point(state->clock.origin));
    look->shown.chain_count = rig->chain_count;
    look->shown.collider_count = rig->collider_count;
    for (uint32_t i = 0; i < rig->chain_count; i++)
        look->shown.chains[i].name = rig->chain_names[i];
    for (uint32_t i = 0; i < rig->collider_count; i++)
        look->shown.colliders[i] = show_collider(look, i);
    for (uint32_t i = 0; i < rig->strand_count; i++)
        if (is_shown(state, i)) show_strand(look, i);
    for (const tie *def = rig->ties; def && def < rig->ties + rig->tie_count; def++)
        if (is_shown(state, def->a.strand) && is_shown(state, def->b.strand)) show_tie(look, def);
    sinew_best_kernel()->survey(state, memory, show_contact, look);
}

// Lays a state of its own on the rest pose.
static bool show_rest(inspector *look, const sinew_rig *rig, sinew_team *team, sinew_error *error) {
    for (const skeleton_bone *bone = rig->skeleton->bones;
         bone < rig->skeleton->bones + rig->skeleton->count; bone++)
        if (bone->pose_slot != NONE) look->pose[bone->pose_slot] = bone->rest;
    sinew_step step = {.state = sinew_state_create(rig, error),
                       .frame_count = 1,
                       .pose = look->pose,
                       .transforms = look->outputs};
    if (!step.state) return false;
    sinew_team_step(team, &(sinew_step *){&step}, 1);
    show_state(look, step.state, &team->workers->memory);
    sinew_state_destroy(step.state);
    return true;
}

sinew_inspection *sinew_inspect(sinew_state *state, sinew_error *error) {
    sinew_arena memory = {0};
    inspector *look = NULL;
    if (!TAKE(&memory, look, 1, error)) return NULL;
    look->memory = memory;
    sinew_team *team = sinew_team_create(1, SINEW_SIMD_AUTO, error);
    bool shown =
        team && sinew_team_reserve(team, state->rig, error) && take_room(look, state->rig, error);
    if (shown && state->clock.frame == 0) {
        shown = show_rest(look, state->rig, team, error);
    } else if (shown) {
        if (state->stale) sinew_refresh_places(state);
        show_state(look, state, &team->workers->memory);
    }
    sinew_team_destroy(team);
    if (shown) return &look->shown;
    sinew_arena_release(&look->memory);
    return NULL;
}

void sinew_inspection_destroy(sinew_inspection *inspection) {
    if (inspection) sinew_arena_release(&((inspector *)inspection)->memory);
}
