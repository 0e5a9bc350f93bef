// Gravity, wind, and the other settings of a whole rig.
#include "solver/math/angle.h"
#include "solver/rig/compiler.h"

// Normalized forces are in metres a second squared on bones of this length.
#define NOMINAL_LENGTH 0.1f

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
static void compile_wind(sinew_rig *rig, const sinew_physics_def *physics) {
    float length = rig->info.reference_length;
    float strength = physics->wind.strength * length / NOMINAL_LENGTH;
    vec3 downwind = unit(load3(physics->wind.direction));
    store3(rig->wind, times(downwind, strength));
    rig->wind_period = physics->wind.period;
    uint64_t random = (uint64_t)physics->wind.seed;
    float octave = 1;
    for (int i = 0; i < GUSTS; i++) {
        gust *made = &rig->gusts[i];
        float hertz = 0.2f * octave * (1 + 0.4f * next_random(&random)) * physics->wind.noise_scale;
        vec3 heading = unit(add_times(downwind, random_direction(&random), 0.9f));
        vec3 push = add_times(times(downwind, 0.8f), random_direction(&random), 0.6f);
        store3(made->wave_number, times(heading, -hertz / (15 * length)));
        store3(made->amplitude, times(push, strength * physics->wind.turbulence / root(octave)));
        made->phase = next_random(&random);
        made->hertz = hertz;
        if (rig->wind_period > 0)
            made->hertz = fmax(1, floor(hertz * rig->wind_period + 0.5)) / rig->wind_period;
        octave *= 1.55f;
    }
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
    compile_wind(rig, physics);

    float angle = physics->teleport.angle;
    rig->jump_distance = physics->teleport.distance * length;
    rig->jump_cosine = angle < 180 ? cosine(angle * RADIANS_PER_DEGREE) - 1e-6f : -2;
    rig->teleport_mode = physics->teleport.mode;
    return true;
}
