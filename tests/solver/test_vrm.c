// `vrm` motion against the specification's algorithm.
#include "measure.h"
#include "plain_vrm.h"
#include "suite.h"

static scene *avatar(void) {
    scene *it = new_scene();
    add_ring(it, 5, 4, 0.1, 0.4);
    for (uint32_t i = 0; i < 5; i++) {
        it->chains[i].motion = SINEW_MOTION_VRM;
        it->chains[i].vrm.stiffness.value = 0.3f + 0.4f * (float)i;
        it->chains[i].vrm.drag.value = 0.2f + 0.1f * (float)i;
        it->chains[i].vrm.gravity_power.value = 0.8f;
        it->chains[i].vrm.hit_radius.value = 0.02f;
        set(it->chains[i].vrm.gravity_dir.value, direction(V(0.1, -1, 0.2)));
    }
    add_sphere(it, V(0.02, -0.3, 0), 0.15)->bone = "root";
    add_rod(it, SINEW_SHAPE_CAPSULE, V(-0.1, -0.1, 0), V(-0.12, -0.5, 0.05), 0.07)->bone = "root";
    it->animate = sway;
    return it;
}

// Steps `model` by the plain algorithm, in place of the solver.
static void step_plainly(scene *model, plain_vrm *springs) {
    model->time += 1.0 / 60;
    model->animate(model);
    plain_vrm_step(springs, model->pose, model->shown);
    place_bones(model);
}

// The furthest that two tips come apart in 2 s, in bones, each in the space of its root.
static double apart_from_plain(scene *it, scene *model, int steps_a_frame) {
    plain_vrm *springs = plain_vrm_create(&model->def);
    double furthest = 0;
    it->dt = steps_a_frame / 60.0;
    while (it->time < 2) {
        step(it);
        for (int i = 0; i < steps_a_frame; i++) step_plainly(model, springs);
        for (uint32_t chain = 0; chain < it->physics->chain_count; chain++)
            furthest = fmax(furthest, distance(point_into(it->placed[ROOT], tip(it, chain)),
                                               point_into(model->placed[ROOT], tip(model, chain))));
    }
    plain_vrm_destroy(springs);
    return furthest / BONE;
}

TEST(it_follows_the_plain_algorithm_with_contact) {
    scene *it = avatar(), *free_air = avatar();
    expect_under(apart_from_plain(it, avatar(), 1), 0.01);
    for (uint32_t i = 0; i < 5; i++) free_air->chains[i].collide = false;
    expect_over(apart_from_plain(free_air, avatar(), 1), 0.3);
}

TEST(each_setting_has_the_effect_that_it_has_there) {
    for (int which = 0; which < 5; which++) {
        scene *pair[3] = {avatar(), avatar(), avatar()};
        for (int i = 0; i < 3; i++) {
            sinew_chain_def *chain = pair[i]->chains;
            float *settings[] = {&chain->vrm.stiffness.value, &chain->vrm.drag.value,
                                 &chain->vrm.gravity_power.value, &chain->vrm.hit_radius.value,
                                 chain->vrm.gravity_dir.value};
            *settings[which] *= 3;
        }
        expect_under(apart_from_plain(pair[0], pair[1], 1), 0.01);
        expect_over(run_apart(pair[2], avatar(), 2), 0.05 * BONE);
    }
}

static void stand(scene *it) { (void)it; }

// Without gravity, a chain in the space of a moving root is one on a root that stands.
TEST(a_center_keeps_the_tails_in_its_space) {
    scene *it = avatar(), *model = avatar();
    model->animate = stand;
    for (uint32_t i = 0; i < 5; i++) {
        it->chains[i].center = "root";
        it->chains[i].vrm.gravity_power.value = model->chains[i].vrm.gravity_power.value = 0;
    }
    expect_under(apart_from_plain(it, model, 1), 0.01);
}

TEST(a_joint_that_skips_a_node_is_one_long_bone) {
    scene *pair[2] = {new_scene(), new_scene()};
    for (uint32_t i = 0; i < 2; i++) {
        sinew_chain_def *chain = add_chain(pair[i], ROOT, ORIGIN, ACROSS, 4 - i);
        chain->motion = SINEW_MOTION_VRM;
        chain->vrm.gravity_power.value = 1;
        add_sphere(pair[i], V(0.2, -0.25, 0.02), 0.1)->bone = "root";
        pair[i]->animate = sway;
    }
    pair[0]->chains->skip = NAMES("c0.1");
    pair[1]->bones[2].rest.translation[0] = pair[1]->pose[2].translation[0] = 2 * BONE;
    expect_under(apart_from_plain(pair[0], pair[1], 1), 0.01);
}

// It stands for 0.1 s, so that every rate starts alike, then moves straight between tenths.
static void zigzag(scene *it) {
    double tenths = 10 * it->time, phase = fmod(fmax(tenths - 1, 0), 4);
    it->pose[ROOT].translation[0] = (float)(0.08 * (phase < 2 ? phase : 4 - phase));
}

TEST(longer_frames_take_several_steps_on_interpolated_poses) {
    for (int steps = 2; steps <= 3; steps++) {
        scene *it = avatar(), *model = avatar();
        it->animate = model->animate = zigzag;
        expect_under(apart_from_plain(it, model, steps), 0.01);
    }
}

TEST(other_rates_carry_time_over_and_show_the_step_before) {
    const double rates[] = {50, 90, 120, 240};
    for (size_t i = 0; i < COUNT(rates); i++) {
        in_case("%g fps", rates[i]);
        scene *it = avatar(), *model = avatar();
        it->animate = model->animate = zigzag;
        it->dt = 1 / rates[i];
        plain_vrm *springs = plain_vrm_create(&model->def);
        for (int tenth = 0; tenth < 20; tenth++) {
            run(it, 0.1);
            for (int j = tenth ? 0 : 1; j < 6; j++) step_plainly(model, springs);
            for (uint32_t chain = 0; chain < 5; chain++)
                expect_at_point(point_into(it->placed[ROOT], tip(it, chain)),
                                point_into(model->placed[ROOT], tip(model, chain)), 0.01 * BONE);
        }
        plain_vrm_destroy(springs);
    }
}

TEST(output_between_steps_is_smooth) {
    scene *it = avatar();
    it->physics->collider_count = 0;
    it->dt = 1.0 / 240;
    run(it, 1);
    unrest found = watch_joints(it, 1);
    expect_under(found.jerk, 0.3 * found.pace);
}

TEST(gravity_dir_may_differ_from_bone_to_bone) {
    scene *it = chain_scene(ACROSS, 2);
    it->chains->motion = SINEW_MOTION_VRM;
    it->chains->vrm.stiffness.value = 0;
    it->chains->vrm.gravity_power.value = 1;
    it->chains->vrm.gravity_dir =
        (sinew_vector_curve){.count = 2, .values = LIST(float, 0, -1, 0, 0, 0, 1)};
    run(it, 2);
    expect_at_point(tip(it, 0), V(0, -BONE, BONE), 0.01 * BONE);
}
