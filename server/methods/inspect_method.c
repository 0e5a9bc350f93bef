// rig.inspect. What is numerous goes as tables of f32, which an overlay draws without parsing.
#include "protocol/setting.h"
#include "server/methods/handlers.h"
#include "server/rig.h"
#include "sinew/inspect.h"

static const char *const particle_kinds[] = {"real", "inter_bone", "tip", "bridge"};
static const char *const volume_shapes[] = {"capsule", "cylinder", "box", "sphere"};
enum { KIND_COUNT = 4, SHAPE_COUNT = 4 };
enum { PARTICLE_COLUMNS = 6, VOLUME_COLUMNS = 12, TIE_COLUMNS = 6, CONTACT_COLUMNS = 9 };

#define XYZ(vector) (vector)[0], (vector)[1], (vector)[2]

static void put_table(sinew_writer *out, const char *key, size_t rows, size_t columns) {
    sinew_pack_text(out, key);
    sinew_pack_bin_header(out, rows * columns * sizeof(float));
}

static void put_particles(sinew_writer *out, const sinew_inspection *seen,
                          sinew_particle_kind kind) {
    const sinew_particle_view *particles = seen->particles;
    size_t rows = 0;
    for (uint32_t i = 0; i < seen->particle_count; i++) rows += particles[i].kind == kind;
    put_table(out, particle_kinds[kind], rows, PARTICLE_COLUMNS);
    for (uint32_t i = 0; i < seen->particle_count; i++) {
        const sinew_particle_view *it = &particles[i];
        float row[PARTICLE_COLUMNS] = {XYZ(it->position), it->radius, (float)it->chain,
                                       (float)it->bone};
        if (it->kind == kind) sinew_pack_raw(out, row, sizeof row);
    }
}

static void put_volumes(sinew_writer *out, const sinew_inspection *seen, sinew_volume shape) {
    const sinew_volume_view *volumes = seen->volumes;
    size_t rows = 0;
    for (uint32_t i = 0; i < seen->volume_count; i++) rows += volumes[i].shape == shape;
    put_table(out, volume_shapes[shape], rows, VOLUME_COLUMNS);
    for (uint32_t i = 0; i < seen->volume_count; i++) {
        const sinew_volume_view *it = &volumes[i];
        float row[VOLUME_COLUMNS] = {XYZ(it->a), XYZ(it->b),       XYZ(it->side),
                                     it->radius, (float)it->chain, (float)it->bone};
        if (it->shape == shape) sinew_pack_raw(out, row, sizeof row);
    }
}

static void put_ties(sinew_writer *out, const sinew_inspection *seen) {
    put_table(out, "ties", seen->tie_count, TIE_COLUMNS);
    for (uint32_t i = 0; i < seen->tie_count; i++) {
        float row[TIE_COLUMNS] = {XYZ(seen->ties[i].a), XYZ(seen->ties[i].b)};
        sinew_pack_raw(out, row, sizeof row);
    }
}

static void put_contacts(sinew_writer *out, const sinew_inspection *seen) {
    put_table(out, "contacts", seen->contact_count, CONTACT_COLUMNS);
    for (uint32_t i = 0; i < seen->contact_count; i++) {
        const sinew_contact_view *it = &seen->contacts[i];
        float row[CONTACT_COLUMNS] = {XYZ(it->point), XYZ(it->normal), it->depth, (float)it->bone,
                                      (float)it->collider};
        sinew_pack_raw(out, row, sizeof row);
    }
}

static void put_colliders(sinew_writer *out, const sinew_inspection *seen) {
    const char *const *shapes = sinew_sections[SINEW_SECTION_COLLIDER].selector->choices;
    sinew_put_list(out, "colliders", seen->collider_count);
    for (uint32_t i = 0; i < seen->collider_count; i++) {
        const sinew_collider_view *it = &seen->colliders[i];
        sinew_pack_map(out, 8);
        sinew_put_text(out, "shape", shapes[it->shape]);
        sinew_put_bool(out, "inside", it->inside);
        sinew_put_floats(out, "a", it->a, 3);
        sinew_put_floats(out, "b", it->b, 3);
        sinew_put_double(out, "radius", it->radius);
        sinew_put_double(out, "radius_b", it->radius_b);
        sinew_put_floats(out, "half_extents", it->half_extents, 3);
        sinew_put_floats(out, "rotation", it->rotation, 4);
    }
}

static void put_chains(sinew_writer *out, const sinew_inspection *seen) {
    sinew_put_list(out, "chains", seen->chain_count);
    for (uint32_t i = 0; i < seen->chain_count; i++) {
        sinew_pack_map(out, 2);
        sinew_put_text(out, "name", seen->chains[i].name);
        sinew_put_double(out, "solve_seconds", seen->chains[i].solve_seconds);
    }
}

static bool inspect(request *call) {
    sinew_state *state = call->target->state;
    sinew_inspection *seen = sinew_inspect(state, &call->error);
    if (!seen) return false;
    double origin[3];
    sinew_state_origin(state, origin);
    sinew_writer *out = &call->reply;
    sinew_pack_map(out, 8);
    sinew_put_integer(out, "frame", (int64_t)sinew_state_frame(state));
    sinew_pack_text(out, "origin");
    sinew_pack_doubles(out, origin, 3);
    sinew_put_map(out, "particles", KIND_COUNT);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        put_particles(out, seen, (sinew_particle_kind)kind);
    sinew_put_map(out, "volumes", SHAPE_COUNT);
    for (int shape = 0; shape < SHAPE_COUNT; shape++) put_volumes(out, seen, (sinew_volume)shape);
    put_ties(out, seen);
    put_contacts(out, seen);
    put_colliders(out, seen);
    put_chains(out, seen);
    sinew_inspection_destroy(seen);
    return request_charge_reply(call);
}

const handler inspect_handler = {.work = inspect, .names_rig = true, .is_exclusive = true};
