// Free motion, against closed forms.
#include "measure.h"
#include "suite.h"

static const int SUBSTEPS[] = {4, 8, 32};
static const double RATES[] = {30, 60, 144};

// One slack bone without gravity.
static scene *lone_bone(vec way) {
    scene *it = chain_scene(way, 1);
    slacken(it->chains);
    it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
    return it;
}

// Of a bone that is animated to hang down, in radians.
static double swing(const scene *it) {
    vec bone = bone_vector(it, 0, 0);
    return atan2(bone.x, -bone.y);
}

static void launch(scene *it, double radians_a_second) {
    double dt = it->dt;
    it->dt = 0;
    step(it);
    it->dt = dt;
    kick(it, V(radians_a_second * BONE, 0, 0));
}

// The most that the bone departs from a law in a second, as a share of the law's widest swing.
static double departure_from(scene *it, double (*law)(double time, double rate), double rate) {
    double worst = 0, widest = 0, speed = 0.5;
    launch(it, speed);
    while (it->time < 1) {
        step(it);
        worst = fmax(worst, fabs(swing(it) - speed * law(it->time, rate)));
        widest = fmax(widest, speed * law(it->time, rate));
    }
    return worst / widest;
}

static double ringing(double time, double rate) { return sin(rate * time) / rate; }
static double critical(double time, double rate) { return time * exp(-rate * time); }
static double coasting(double time, double rate) { return (1 - exp(-rate * time)) / rate; }

static void for_timings(void (*check)(scene *it)) {
    for (size_t rate = 0; rate < COUNT(RATES); rate++)
        for (size_t i = 0; i < COUNT(SUBSTEPS); i++) {
            in_case("%g fps, %d substeps", RATES[rate], SUBSTEPS[i]);
            scene *it = lone_bone(DOWN);
            it->dt = 1 / RATES[rate];
            it->physics->solver.substeps = SUBSTEPS[i];
            check(it);
        }
}

static void check_pendulum(scene *it) {
    it->physics->gravity.mode = SINEW_GRAVITY_NORMALIZED;
    // The substeps cost it some of its swing: half of this rate, a second.
    double loss = GRAVITY / BONE * it->dt / it->physics->solver.substeps;
    expect_under(departure_from(it, ringing, sqrt(GRAVITY / BONE)), 0.01 + loss / 2);
}

static void check_spring(scene *it) {
    it->chains->motion = SINEW_MOTION_SPRING;
    it->chains->stiffness.value = 0.2f;
    expect_under(departure_from(it, ringing, 2 * M_PI * 2), 0.03);
}

static void check_heavy_spring(scene *it) {
    it->chains->motion = SINEW_MOTION_SPRING;
    it->chains->stiffness.value = 0.2f;
    it->chains->mass.value = 4;
    expect_under(departure_from(it, ringing, 2 * M_PI), 0.03);
}

static void check_chain_motion(scene *it) {
    it->chains->stiffness.value = 0.1f;
    expect_under(departure_from(it, critical, 2 * M_PI), 0.06);
}

// At a share of 0.6, it rings at 0.8 of its rate.
static double underdamped(double time, double rate) {
    return exp(-0.6 * rate * time) * ringing(time, 0.8 * rate);
}

static void check_turn_damping(scene *it) {
    it->chains->stiffness.value = 0.1f;
    it->chains->turn_damping.value = 0.6f;
    expect_under(departure_from(it, underdamped, 2 * M_PI), 0.06);
}

static void check_damping(scene *it) {
    it->chains->damping.value = 0.2f;
    expect_under(departure_from(it, coasting, 4), 0.03);
}

static void check_drag(scene *it) {
    it->chains->drag.value = 0.1f;
    expect_under(departure_from(it, coasting, 2), 0.03);
}

TEST(a_rope_swings_as_a_pendulum) { for_timings(check_pendulum); }
TEST(a_spring_rings_at_ten_times_its_stiffness) { for_timings(check_spring); }
TEST(mass_slows_a_spring) { for_timings(check_heavy_spring); }
TEST(chain_motion_is_critically_damped) { for_timings(check_chain_motion); }
TEST(turn_damping_is_a_share_of_critical) { for_timings(check_turn_damping); }
TEST(damping_decays_at_twenty_times_its_value) { for_timings(check_damping); }
TEST(drag_decays_at_twenty_times_its_value) { for_timings(check_drag); }

static void cruise(scene *it) { it->pose[ROOT].translation[0] = (float)(2 * it->time); }

// The tangent of the angle at which a hanging rope trails a root that moves at 2 a second.
static double trail(scene *it) {
    it->chains->stiffness.value = 0;
    it->animate = cruise;
    run(it, 5);
    return -tan(swing(it));
}

TEST(drag_trails_a_cruising_root_and_damping_does_not) {
    scene *dragged = chain_scene(DOWN, 1), *damped = chain_scene(DOWN, 1);
    dragged->chains->drag.value = 0.1f;
    damped->chains->drag.value = 0;
    expect_near(trail(dragged), 2 * 2 / GRAVITY, 0.005);
    expect_near(trail(damped), 0, 0.002);
}

TEST(inertia_is_the_share_of_travel_that_is_felt) {
    for (int quarters = 0; quarters <= 4; quarters++) {
        scene *it = chain_scene(DOWN, 1);
        it->chains->drag.value = 0.1f;
        it->chains->inertia.value = (float)quarters / 4;
        expect_near(trail(it), quarters / 4.0 * 2 * 2 / GRAVITY, 0.005);
    }
}

TEST(the_travel_of_a_center_is_not_felt) {
    scene *it = chain_scene(DOWN, 4);
    it->chains->center = "root";
    it->animate = sway;
    while (it->time < 2) {
        step(it);
        expect_at_point(minus(tip(it, 0), joint(it, 0, 0)), scaled(DOWN, 4), 0.01 * BONE);
    }
}

// The tangent of a level bone's droop, times the pull that gives it: the gravity that it feels.
static double felt_gravity(scene *it, uint32_t index, double stiffness) {
    run(it, 5);
    vec bone = bone_vector(it, 0, index);
    return -bone.y / bone.x * pow(2 * M_PI * 10 * stiffness, 2) * length(bone);
}

static scene *cantilever(double size, uint32_t bones) {
    scene *it = chain_scene(V(size, 0, 0), bones);
    it->chains->stiffness.value = 0.3f;
    return it;
}

TEST(gravity_has_three_modes) {
    const double wanted[] = {[SINEW_GRAVITY_NORMALIZED] = 3 * GRAVITY,
                             [SINEW_GRAVITY_SCENE] = GRAVITY,
                             [SINEW_GRAVITY_ZERO] = 0};
    for (size_t mode = 0; mode < COUNT(wanted); mode++) {
        scene *it = cantilever(3 * BONE, 1);
        it->physics->gravity.mode = (sinew_gravity_mode)mode;
        expect_near(felt_gravity(it, 0, 0.3), wanted[mode], 0.02);
    }
}

TEST(reference_length_scales_normalized_gravity) {
    scene *it = cantilever(BONE, 1);
    it->physics->reference_length = 2 * BONE;
    expect_near(felt_gravity(it, 0, 0.3), 2 * GRAVITY, 0.02);
}

TEST(gravity_scale_scales_it) {
    scene *it = cantilever(BONE, 1);
    it->chains->gravity_scale.value = -0.5f;
    expect_near(felt_gravity(it, 0, 0.3), -0.5 * GRAVITY, 0.02);
}

TEST(a_rope_hangs_along_the_gravity_vector) {
    scene *it = chain_scene(ACROSS, 3);
    it->chains->stiffness.value = 0;
    set(it->physics->gravity.vector, V(3, 4, -12));
    run(it, 6);
    expect_at_point(tip(it, 0), scaled(V(3, 4, -12), 3 * BONE / 13), 0.005 * BONE);
}

TEST(keep_shape_is_the_gravity_that_the_rest_pose_includes) {
    for (int halves = 0; halves <= 2; halves++) {
        scene *it = cantilever(BONE, 1);
        it->chains->keep_shape.value = (float)halves / 2;
        expect_near(felt_gravity(it, 0, 0.3), GRAVITY * (1 - halves / 2.0), 0.02);
    }
    scene *upside_down = cantilever(BONE, 1);
    upside_down->chains->keep_shape.value = 1;
    set_turn(upside_down->pose[ROOT].rotation, V(1, 0, 0), 180);
    expect_near(felt_gravity(upside_down, 0, 0.3), 2 * GRAVITY, 0.02);
}

TEST(taper_halves_stiffness_by_the_last_bone) {
    for (uint32_t bone = 0; bone < 3; bone++) {
        scene *tapered = cantilever(BONE, 3), *even = cantilever(BONE, 3);
        even->chains->taper = false;
        expect_near(felt_gravity(tapered, bone, 0.3 * (1 - 0.25 * bone)), GRAVITY, 0.05);
        expect_near(felt_gravity(even, bone, 0.3), GRAVITY, 0.05);
    }
}

TEST(a_list_is_spread_from_the_first_bone_to_the_last) {
    const double wanted[] = {0.6, 0.4, 0.2, 0.3, 0.4};
    for (uint32_t bone = 0; bone < 5; bone++) {
        scene *it = cantilever(BONE, 5);
        it->chains->taper = false;
        it->chains->stiffness = CURVE(0.6f, 0.2f, 0.4f);
        expect_near(felt_gravity(it, bone, wanted[bone]), GRAVITY, 0.05);
    }
}

TEST(chain_motion_overshoots_nothing_alone_and_little_in_a_chain) {
    for (uint32_t bones = 1; bones <= 16; bones *= 2) {
        in_case("%u bones", bones);
        scene *it = chain_scene(DOWN, bones);
        slacken(it->chains);
        it->chains->stiffness.value = 0.2f;
        it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
        step(it);
        set_turn(it->pose[ROOT].rotation, V(0, 0, 1), 20);
        double furthest = 0;
        while (it->time < 6) {
            step(it);
            furthest = fmax(furthest, degrees_between(tip(it, 0), DOWN));
        }
        expect_between(furthest, 19.99, bones == 1 ? 20.01 : 21);
    }
}

TEST(a_long_stiff_spring_settles_after_violent_motion) {
    for (uint32_t bones = 12; bones <= 96; bones *= 2)
        for (int substeps = 2; substeps <= 8; substeps *= 4) {
            in_case("%u bones, %d substeps", bones, substeps);
            scene *it = chain_scene(ACROSS, bones);
            it->chains->motion = SINEW_MOTION_SPRING;
            it->chains->stiffness.value = 1;
            it->physics->solver.substeps = substeps;
            it->animate = thrash;
            run(it, 1);
            it->animate = NULL;
            run(it, 5);
            expect_under(watch_joints(it, 0.3).pace, 0.01);
        }
}

TEST(a_rope_carries_a_thousand_times_its_mass_calmly) {
    scene *it = rope(ACROSS, 5);
    it->chains->mass = CURVE(1, 1, 1, 1, 1000);
    it->physics->solver.substeps = 2;
    run(it, 8);
    expect_at_point(tip(it, 0), scaled(DOWN, 5), 0.01 * BONE);
    expect_under(watch_joints(it, 1).tremble, 0.01);
}

TEST(time_scale_runs_the_physics_faster) {
    scene *fast = chain_scene(ACROSS, 3), *plain = chain_scene(ACROSS, 3),
          *frozen = chain_scene(ACROSS, 3);
    fast->physics->solver.time_scale = 2;
    frozen->physics->solver.time_scale = 0;
    run(fast, 0.2);
    run(plain, 0.4);
    run(frozen, 0.4);
    expect_under(scenes_distance(fast, plain), 0.02 * BONE);
    expect_under(tip(fast, 0).y, -BONE);
    expect_at_point(tip(frozen, 0), scaled(ACROSS, 3), 1e-6);
}

static scene *falling_rope(int substeps, double dt) {
    scene *it = chain_scene(ACROSS, 3);
    slacken(it->chains);
    it->physics->solver.substeps = substeps;
    it->dt = dt;
    return it;
}

TEST(more_substeps_are_more_exact) {
    double before = INFINITY;
    for (int substeps = 1; substeps <= 16; substeps *= 4) {
        double error =
            run_apart(falling_rope(substeps, 1.0 / 60), falling_rope(64, 1.0 / 60), 0.25);
        expect_between(error, 1e-6, before / 2);
        before = error;
    }
}

TEST(a_long_frame_gets_substeps_of_a_sixtieth_at_most) {
    expect_under(run_apart(falling_rope(1, 0.1), falling_rope(1, 1.0 / 60), 0.3), 0.001 * BONE);
}

TEST(stretch_lets_length_vary_by_half_its_value) {
    for (int sign = -1; sign <= 1; sign += 2) {
        scene *it = chain_scene(DOWN, 3);
        it->chains->stretch.value = 0.2f;
        it->chains->stiffness.value = 1;
        it->chains->gravity_scale.value = (float)(8 * sign);
        for (int frame = 0; frame < 60; frame++) {
            step(it);
            for (uint32_t i = 0; i < 3; i++)
                expect_near(length(bone_vector(it, 0, i)), BONE, 0.1001 * BONE);
        }
        expect_near(length(bone_vector(it, 0, 0)), BONE * (1 + 0.1 * sign), 0.002 * BONE);
    }
}

static scene *floating_head(float stiffness, float damping) {
    scene *it = lone_bone(DOWN);
    it->chains->head.simulate = true;
    it->chains->head.stiffness = stiffness;
    it->chains->damping.value = damping;
    it->dt = 0;
    step(it);
    it->dt = 1.0 / 60;
    it->animate = cruise;
    return it;
}

static double head_lag(const scene *it) { return it->placed[ROOT].origin.x - joint(it, 0, 0).x; }

TEST(a_floating_head_is_a_damped_spring) {
    scene *it = floating_head(0.3f, 0.2f);
    double decay = 20 * 0.2 / 2, rate = sqrt(pow(2 * M_PI * 3, 2) - decay * decay);
    while (it->time < 1) {
        step(it);
        expect_near(head_lag(it), 2 * exp(-decay * it->time) * ringing(it->time, rate),
                    0.03 * BONE);
    }
}

TEST(a_floating_head_strays_no_more_than_max_offset) {
    scene *it = floating_head(0.1f, 0.2f);
    it->chains->head.max_offset = 0.5f;
    update(it);
    double furthest = 0;
    while (it->time < 1) {
        step(it);
        furthest = fmax(furthest, fabs(head_lag(it)));
    }
    expect_between(furthest, 0.49 * BONE, 0.50001 * BONE);
}

static scene *swaying_chain(const char *preset) {
    scene *it = new_scene();
    sinew_apply_preset(add_chain(it, ROOT, ACROSS, V(0.06, -0.08, 0), 5), preset);
    it->animate = sway;
    return it;
}

TEST(presets_differ_from_each_other) {
    uint32_t count = 0;
    for (; sinew_preset_name(count); count++)
        for (uint32_t other = 0; other < count; other++) {
            in_case("%s and %s", sinew_preset_name(count), sinew_preset_name(other));
            expect_over(run_apart(swaying_chain(sinew_preset_name(count)),
                                  swaying_chain(sinew_preset_name(other)), 2),
                        0.2 * BONE);
        }
    expect_equal(count, 13);
    expect(!sinew_apply_preset(&(sinew_chain_def){0}, "fur"));
}

TEST(no_preset_depends_on_frame_rate_or_substeps) {
    for (uint32_t i = 0; sinew_preset_name(i); i++) {
        in_case("%s", sinew_preset_name(i));
        scene *coarse = swaying_chain(sinew_preset_name(i)),
              *fine = swaying_chain(sinew_preset_name(i));
        coarse->dt = 1.0 / 30;
        fine->dt = 1.0 / 120;
        expect_under(run_apart(coarse, fine, 2), 0.3 * BONE);
    }
}
