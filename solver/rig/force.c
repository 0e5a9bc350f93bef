// Gravity, wind, force zones, and the other settings of a whole rig.
#include "solver/math/angle.h"
#include "solver/rig/compiler.h"

// SplitMix64, from 0 to 1.
static float next_random(uint64_t *state) {
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return (float)((mixed ^ mixed >> 31) >> 40) / 16777216.0f;
}

static vec3 random_direction(uint64_t *state) {
    float height = 2 * next_random(state) - 1, turns = next_random(state);
    float ring = root(1 - height * height);
    return (vec3){ring * sine_of_turns(turns), height, ring * sine_of_turns(turns + 0.25f)};
}

// Gusts are a sum of plane waves that travel roughly downwind, the faster ones shorter and weaker.
static void compile_wind(wind *made, const sinew_wind_def *def, float length) {
    float strength = def->strength * length / NOMINAL_LENGTH;
    vec3 downwind = unit(load3(def->direction));
    store3(made->mean, times(downwind, strength));
    made->blows = strength != 0;
    made->gusty = made->blows && def->turbulence != 0;
    uint64_t random = (uint64_t)def->seed;
    float octave = 1;
    for (gust *own = made->gusts; own < made->gusts + GUSTS; own++) {
        float hertz = 0.2f * octave * (1 + 0.4f * next_random(&random)) * def->noise_scale;
        vec3 heading = unit(add_times(downwind, random_direction(&random), 0.9f));
        vec3 push = add_times(times(downwind, 0.8f), random_direction(&random), 0.6f);
        store3(own->wave_number, times(heading, -hertz / (15 * length)));
        store3(own->amplitude, times(push, strength * def->turbulence / root(octave)));
        own->phase = next_random(&random);
        own->hertz = hertz;
        if (def->period > 0)
            own->hertz = fmax(1, floor(hertz * (double)def->period + 0.5)) / def->period;
        octave *= 1.55f;
    }
}

static bool compile_zone(compiler *build, uint32_t index) {
    const sinew_force_def *def = &build->physics->forces[index];
    force_zone *made = &build->rig->zones[index];
    float length = build->rig->info.reference_length;
    bool has_axis = def->shape == SINEW_ZONE_CAPSULE;
    if (!(square(load3(def->direction)) > TINY) &&
        (def->kind == SINEW_FORCE_DIRECTIONAL || def->kind == SINEW_FORCE_VORTEX))
        return REFUSE(build, "forces[%u].direction: it has no length, so no direction", index);
    made->shape = def->shape;
    made->kind = def->kind;
    made->radius = def->radius;
    made->falloff = def->falloff;
    made->strength = def->strength * length / NOMINAL_LENGTH;
    store3(made->a, load3(has_axis ? def->a : def->center));
    store3(made->b, load3(has_axis ? def->b : def->center));
    store3(made->half_extents, load3(def->half_extents));
    store3(made->direction, load3(def->direction));
    store4(made->rotation, as_rotation(load4(def->rotation)));
    if (def->kind == SINEW_FORCE_TURBULENCE)
        compile_wind(&made->turbulence,
                     &(sinew_wind_def){.strength = def->strength,
                                       .turbulence = 1,
                                       .noise_scale = def->noise_scale,
                                       .period = build->physics->wind.period,
                                       .seed = (int32_t)index + 1},
                     length);
    return sinew_find_optional_bone(build, def->bone, sinew_path(build, "forces", index, ".bone"),
                                    &build->zone_bones[index]);
}

static bool compile_zones(compiler *build) {
    enum { MAX_ZONES = 256 };
    uint32_t count = build->physics->force_count;
    if (count > MAX_ZONES)
        return sinew_fail(build->error, SINEW_LIMIT_EXCEEDED, "forces: %u; the limit is %d", count,
                          MAX_ZONES);
    if (!KEEP(build, build->rig->zones, count) || !BORROW(build, build->zone_bones, count))
        return false;
    build->rig->zone_count = count;
    for (uint32_t i = 0; i < count; i++)
        if (!compile_zone(build, i)) return false;
    return true;
}

bool sinew_compile_forces(compiler *build) {
    sinew_rig *rig = build->rig;
    const sinew_physics_def *physics = build->physics;
    if (physics->solver.substeps < 1 || physics->solver.substeps > 64)
        return REFUSE(build, "solver.substeps: %d; allowed is 1 to 64", physics->solver.substeps);
    if (physics->solver.iterations < 1 || physics->solver.iterations > 32)
        return REFUSE(build, "solver.iterations: %d; allowed is 1 to 32",
                      physics->solver.iterations);
    if (!(physics->solver.time_scale >= 0 && physics->solver.time_scale <= 10))
        return REFUSE(build, "solver.time_scale: %g; allowed is 0 to 10",
                      physics->solver.time_scale);
    rig->substeps = (uint32_t)physics->solver.substeps;
    rig->iterations = (uint32_t)physics->solver.iterations;
    rig->time_scale = physics->solver.time_scale;

    float length = rig->info.reference_length;
    bool normalized = physics->gravity.mode == SINEW_GRAVITY_NORMALIZED;
    if (physics->gravity.mode != SINEW_GRAVITY_ZERO)
        store3(rig->gravity,
               times(load3(physics->gravity.vector), normalized ? length / NOMINAL_LENGTH : 1));
    rig->gravity_scales = normalized;
    compile_wind(&rig->wind, &physics->wind, length);

    float angle = physics->teleport.angle;
    rig->jump_distance = physics->teleport.distance * length;
    rig->jump_cosine = angle < 180 ? cosine(angle * RADIANS_PER_DEGREE) - 1e-6f : -2;
    rig->teleport_mode = physics->teleport.mode;
    return compile_zones(build);
}
