// Cone, bend and axis limits, and twist.
#include "measure.h"
#include "suite.h"

// The direction of a bone in its parent's space; add_chain gives none a rotation.
static vec local_way(const scene *it, uint32_t index, vec each) {
    return turned(it->shown[it->first_bone[0] + index].rotation, direction(each));
}

TEST(a_cone_is_about_the_animated_direction) {
    scene *it = rope(ACROSS, 4);
    it->chains->cone_limit.value = 25;
    run(it, 2);
    for (uint32_t i = 0; i < 4; i++)
        expect_near(degrees_between(bone_vector(it, 0, i), ACROSS), 25, 0.1);
    it->animate = thrash;
    while (it->time < 5) {
        step(it);
        for (uint32_t i = 0; i < 4; i++)
            expect_under(degrees_between(bone_vector(it, 0, i), it->placed[ROOT].x), 25.1);
    }
}

TEST(bends_add_up_along_a_chain) {
    scene *it = rope(ACROSS, 4);
    it->chains->bend_limit.value = 15;
    run(it, 2);
    for (uint32_t i = 0; i < 4; i++)
        expect_near(degrees_between(bone_vector(it, 0, i), ACROSS), 15.0 * (i + 1), 0.2);
    it->animate = thrash;
    while (it->time < 5) {
        step(it);
        for (uint32_t i = 0; i < 4; i++)
            expect_under(degrees_between(local_way(it, i, ACROSS), ACROSS), 15.1);
    }
}

TEST(a_rope_hangs_straight_down_from_limited_bones) {
    for (int bend = 0; bend < 2; bend++) {
        scene *it = rope(ACROSS, 4);
        *(bend ? &it->chains->bend_limit : &it->chains->cone_limit) = CURVE(15, 15, 180, 180);
        run(it, 5);
        for (uint32_t i = 2; i < 4; i++)
            expect_under(degrees_between(bone_vector(it, 0, i), DOWN), 1);
    }
}

TEST(cone_and_bend_hold_together) {
    scene *it = rope(ACROSS, 5);
    it->chains->cone_limit.value = 40;
    it->chains->bend_limit.value = 20;
    it->animate = thrash;
    double cone = 0, bend = 0;
    while (it->time < 4) {
        step(it);
        for (uint32_t i = 0; i < 5; i++) {
            cone = fmax(cone, degrees_between(bone_vector(it, 0, i), it->placed[ROOT].x));
            bend = fmax(bend, degrees_between(local_way(it, i, ACROSS), ACROSS));
        }
    }
    expect_near(cone, 40, 0.2);
    expect_near(bend, 20, 0.2);
}

TEST(a_limit_of_zero_is_the_animation) {
    for (int bend = 0; bend < 2; bend++) {
        scene *it = rope(ACROSS, 3);
        (bend ? &it->chains->bend_limit : &it->chains->cone_limit)->value = 0;
        it->animate = thrash;
        run(it, 1);
        expect_at_point(tip(it, 0), point_from(it->placed[ROOT], scaled(ACROSS, 3)), 0.005 * BONE);
    }
}

// Pulls a bone hard about `axis`, each way, and expects it to stop at -20 and 35 degrees.
static void check_axis(vec each, bool about_x, vec axis) {
    for (int sign = -1; sign <= 1; sign += 2) {
        scene *it = rope(each, 1);
        *(about_x ? &it->chains->limit_x : &it->chains->limit_z) =
            (sinew_axis_limit){true, {-20, 35}};
        set(it->physics->gravity.vector, scaled(direction(outer(axis, each)), sign * GRAVITY));
        run(it, 2);
        float wanted[4];
        set_turn(wanted, axis, sign > 0 ? 35 : -20);
        expect_under(degrees_between(tip(it, 0), turned(wanted, each)), 0.1);
    }
}

TEST(axis_limits_are_about_the_bones_own_x_and_z) {
    check_axis(V(0, BONE, 0), true, V(1, 0, 0));
    check_axis(V(0, BONE, 0), false, V(0, 0, 1));
    check_axis(DOWN, true, V(1, 0, 0));
    check_axis(DOWN, false, V(0, 0, 1));
}

TEST(axes_are_carried_from_the_nearer_pole) {
    check_axis(V(0.08, 0.06, 0), true, V(0.6, -0.8, 0));
    check_axis(V(0.08, -0.06, 0), true, V(0.6, 0.8, 0));
    check_axis(V(0, -0.06, 0.08), false, V(0, 0.8, 0.6));
}

TEST(a_range_of_nothing_makes_a_hinge) {
    scene *it = rope(DOWN, 3);
    it->chains->limit_x = (sinew_axis_limit){true, {0, 0}};
    it->animate = thrash;
    double widest = 0;
    while (it->time < 3) {
        step(it);
        for (uint32_t i = 0; i < 3; i++) expect_near(local_way(it, i, DOWN).z, 0, 0.002);
        widest = fmax(widest, degrees_between(local_way(it, 0, DOWN), DOWN));
    }
    expect_over(widest, 45);
}

TEST(length_wins_and_then_contact) {
    scene *it = rope(DOWN, 1);
    it->chains->cone_limit.value = 5;
    add_sphere(it, V(-0.12, -0.1, 0), 0.05)->bone = "pusher";
    uint32_t pusher = add_bone(it, "pusher", ROOT, ORIGIN);
    while (it->time < 2) {
        it->pose[pusher].translation[0] = (float)(0.1 * fmin(1, it->time));
        step(it);
    }
    expect_over(chain_clearance(it, 0), 0);
    expect_over(degrees_between(tip(it, 0), DOWN), 20);
    expect_under(watch_joints(it, 1).tremble, 0.01);
}

TEST(limits_hold_for_bones_with_dummies) {
    for (int full = 0; full < 2; full++) {
        scene *it = rope(ACROSS, 3);
        it->chains->subdivision.value = 2;
        it->chains->collision_only = !full;
        it->chains->bend_limit.value = 20;
        run(it, 3);
        for (uint32_t i = 0; i < 3; i++)
            expect_near(degrees_between(local_way(it, i, ACROSS), ACROSS), 20, 0.3);
    }
}

// The bone is animated to point up, and circles close round straight down.
TEST(twist_never_flips_where_a_bone_opposes_its_animation) {
    scene *it = rope(V(0.001, BONE, 0), 1);
    run(it, 3);
    expect_under(degrees_between(tip(it, 0), DOWN), 5);
    while (it->time < 7) {
        sinew_transform before = it->shown[1];
        set(it->pose[ROOT].translation,
            V(0.01 * sin(2 * M_PI * it->time), 0, 0.01 * (1 - cos(2 * M_PI * it->time))));
        step(it);
        expect_over(turns_inner(before.rotation, it->shown[1].rotation), cos(3 * DEGREE));
    }
}

TEST(twist_eases_back_to_the_animated_one) {
    scene *it = chain_scene(DOWN, 3);
    it->animate = thrash;
    run(it, 2);
    it->animate = NULL;
    set_turn(it->pose[ROOT].rotation, V(0, 1, 0), 30);
    run(it, 5);
    for (uint32_t bone = 1; bone <= 3; bone++)
        expect_under(degrees_between(it->placed[bone].x, it->placed[ROOT].x), 0.1);
}

TEST(a_quaternion_keeps_its_sign_when_the_animations_flips) {
    scene *it = chain_scene(ACROSS, 2);
    for (int frame = 0; frame < 20; frame++) {
        it->pose[1].rotation[3] = frame % 2 ? -1 : 1;
        step(it);
        expect_over(it->shown[1].rotation[3], 0.5);
    }
}
