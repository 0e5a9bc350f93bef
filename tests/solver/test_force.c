// Wind.
#include "measure.h"
#include "suite.h"

static scene *flag(float turbulence) {
    scene *it = chain_scene(DOWN, 1);
    it->chains->stiffness.value = 0;
    it->chains->damping.value = 0.5f;
    it->physics->wind.strength = 6;
    it->physics->wind.turbulence = turbulence;
    return it;
}

// The acceleration that holds the bone where it is.
static vec felt_wind(scene *it) {
    run(it, 4);
    vec bone = bone_vector(it, 0, 0);
    return scaled(V(bone.x, 0, bone.z), GRAVITY / -bone.y);
}

TEST(steady_wind_is_an_acceleration_along_its_direction) {
    scene *it = flag(0);
    set(it->physics->wind.direction, V(-30, 0, 40));
    expect_at_point(felt_wind(it), V(-3.6, 0, 4.8), 0.01);
    expect_under(watch_joints(it, 1).pace, 1e-4);
}

TEST(wind_scale_scales_it_and_mass_resists_it) {
    scene *light = flag(0), *heavy = flag(0);
    light->chains->wind_scale.value = 0.5f;
    heavy->chains->mass.value = 3;
    expect_at_point(felt_wind(light), V(3, 0, 0), 0.01);
    expect_at_point(felt_wind(heavy), V(2, 0, 0), 0.01);
}

TEST(wind_is_normalized_even_under_scene_gravity) {
    scene *it = flag(0);
    set_tail(it, 1, scaled(DOWN, 2));
    it->physics->gravity.mode = SINEW_GRAVITY_SCENE;
    expect_at_point(felt_wind(it), V(12, 0, 0), 0.02);
}

static unrest gusts(scene *it) {
    run(it, 2);
    return watch_joints(it, 10);
}

TEST(turbulence_adds_smooth_gusts) {
    unrest light = gusts(flag(0.1f)), strong = gusts(flag(0.6f));
    expect_over(light.tremble, 0.1);
    expect_over(strong.tremble, 3 * light.tremble);
    expect_under(strong.jerk, 0.3 * strong.pace);
}

TEST(a_high_noise_scale_flutters) {
    scene *broad = flag(0.3f), *fine = flag(0.3f);
    broad->physics->wind.noise_scale = 0.2f;
    fine->physics->wind.noise_scale = 3;
    expect_over(gusts(fine).tremble, 4 * gusts(broad).tremble);
}

TEST(gusts_are_the_same_for_the_same_seed) {
    scene *other = flag(0.5f);
    other->physics->wind.seed = 1;
    expect_equal(run_apart(flag(0.5f), flag(0.5f), 2), 0);
    expect_over(run_apart(flag(0.5f), other, 2), 0.05 * BONE);
}

TEST(gusts_vary_over_space) {
    scene *it = flag(0.5f);
    sinew_chain_def *far = add_chain(it, ROOT, V(10 * BONE, 0, 0), DOWN, 1);
    far->stiffness = it->chains->stiffness;
    far->damping = it->chains->damping;
    double widest = 0;
    while (it->time < 3) {
        step(it);
        widest = fmax(widest, degrees_between(bone_vector(it, 0, 0), bone_vector(it, 1, 0)));
    }
    expect_over(widest, 3);
}

static double apart_after(float period, double lead) {
    scene *early = flag(0.5f), *late = flag(0.5f);
    early->physics->wind.period = late->physics->wind.period = period;
    run(early, 3);
    run(late, 3 + lead);
    return run_apart(early, late, 2);
}

TEST(gusts_repeat_after_their_period) {
    expect_under(apart_after(1.5f, 1.5), 0.001 * BONE);
    expect_over(apart_after(1.5f, 0.7), 0.03 * BONE);
    expect_over(apart_after(0, 1.5), 0.03 * BONE);
}

TEST(gusts_depend_on_neither_place_nor_frame_rate) {
    scene *far = flag(0.5f), *fast = flag(0.5f);
    far->origin[0] = 1e7;
    fast->dt = 1.0 / 120;
    expect_under(run_apart(flag(0.5f), far, 3), 0.001 * BONE);
    expect_under(run_apart(flag(0.5f), fast, 3), 0.02 * BONE);
}
