// Whatever holds a chain, at whatever step, it comes to rest there and does not tremble.
#include "measure.h"
#include "suite.h"

// The excess path of any joint in a second, in bone lengths.
#define CALM 0.01

// A chain may slide off what it fell on, and swing for a while.
#define SETTLING_SECONDS 11

static void expect_calm(scene *(*build)(int variant), int variants) {
    const struct { int substeps, rate; } timings[] = {{4, 30}, {4, 60}, {8, 30}, {8, 60}, {32, 30}};
    for (int variant = 0; variant < variants; variant++)
        for (size_t i = 0; i < COUNT(timings); i++) {
            in_case("variant %d, %d substeps, %d fps", variant, timings[i].substeps,
                    timings[i].rate);
            scene *it = build(variant);
            it->physics->solver.substeps = timings[i].substeps;
            it->dt = 1.0 / timings[i].rate;
            run(it, SETTLING_SECONDS);
            expect_under(watch_joints(it, 1).tremble, CALM);
            // A bone is the chord of its full dummies, which wrap round a collider.
            expect_over(chain_clearance(it, 0) / BONE, it->chains->collision_only ? -0.02 : -0.1);
            expect_equal(it->recoveries, 0);
            free_scenes();
        }
}

// A level chain that will fall on something. There are four variants, one for each volume.
static scene *draped(int variant) {
    scene *it = chain_scene(ACROSS, 5);
    it->chains->shape = (sinew_volume)(variant % 4);
    it->chains->stiffness.value = 0.05f;
    return it;
}

#define UNDER V(0.2, -0.2, 0.01)
#define NEAR_END V(0.2, -0.15, -0.3)
#define FAR_END V(0.22, -0.15, 0.3)

static scene *on_sphere(int variant) {
    scene *it = draped(variant);
    add_sphere(it, UNDER, 0.15);
    return it;
}

static scene *on_capsule(int variant) {
    scene *it = draped(variant);
    add_rod(it, SINEW_SHAPE_CAPSULE, NEAR_END, FAR_END, 0.08)->radius_b = variant < 4 ? -1 : 0.04f;
    return it;
}

static scene *on_cylinder(int variant) {
    scene *it = draped(variant);
    if (variant < 4)
        add_rod(it, SINEW_SHAPE_CYLINDER, NEAR_END, FAR_END, 0.08);
    else
        add_rod(it, SINEW_SHAPE_CYLINDER, V(0.15, -0.6, 0.01), V(0.15, -0.08, 0.01), 0.11);
    return it;
}

static scene *on_box(int variant) {
    scene *it = draped(variant);
    set_turn(add_box(it, UNDER, V(0.1, 0.1, 0.3))->rotation, V(0, 0.1, 1), variant < 4 ? 0 : 35);
    return it;
}

static scene *on_floor(int variant) {
    scene *it = draped(variant);
    add_plane(it, V(0, -0.15, 0), V(0, 1, 0));
    return it;
}

static scene *in_hollow(int variant) {
    scene *it = draped(variant);
    (variant < 4 ? add_sphere(it, V(0.25, 0.1, 0), 0.33)
                 : add_rod(it, SINEW_SHAPE_CAPSULE, ORIGIN, V(0.6, 0, 0.02), 0.15))
        ->inside = true;
    return it;
}

static scene *on_sheet(int variant) {
    scene *it = draped(variant);
    add_sheet(it, V(0.1, -0.1, 0.01), V(0, 0, 0.3), V(0.17, 0, 0), 3);
    return it;
}

static scene *on_ball(int variant) {
    scene *it = draped(variant);
    add_ball(it, UNDER, 0.15, 3);
    return it;
}

static scene *in_wedge(int variant) {
    scene *it = draped(variant);
    for (int side = -1; side <= 1; side += 2)
        if (variant < 4)
            add_plane(it, V(0, -0.2, 0.005), V(0, 0.5, side));
        else
            add_sphere(it, V(0.25, -0.15, 0.11 * side + 0.005), 0.1);
    return it;
}

TEST(rest_on_a_sphere) { expect_calm(on_sphere, 4); }
TEST(rest_on_a_capsule) { expect_calm(on_capsule, 8); }
TEST(rest_on_a_cylinder) { expect_calm(on_cylinder, 8); }
TEST(rest_on_a_box) { expect_calm(on_box, 8); }
TEST(rest_on_a_floor) { expect_calm(on_floor, 4); }
TEST(rest_in_a_hollow) { expect_calm(in_hollow, 8); }
TEST(rest_on_an_open_mesh) { expect_calm(on_sheet, 4); }
TEST(rest_on_a_closed_mesh) { expect_calm(on_ball, 4); }
TEST(rest_in_a_wedge) { expect_calm(in_wedge, 8); }

static scene *under_limits(int variant) {
    scene *it = variant < 4 ? draped(0) : on_sphere(0);
    if (variant % 4 == 0 || variant % 4 == 3) it->chains->cone_limit.value = 40;
    if (variant % 4 == 1 || variant % 4 == 3) it->chains->bend_limit.value = 15;
    if (variant % 4 == 2) {
        it->chains->limit_x = (sinew_axis_limit){true, {0, 0}};
        it->chains->limit_z = (sinew_axis_limit){true, {-12, 12}};
    }
    return it;
}

TEST(rest_against_limits) { expect_calm(under_limits, 8); }

static scene *with_dummies(int variant) {
    scene *it = on_capsule(variant % 2 ? SINEW_VOLUME_SPHERE : SINEW_VOLUME_CAPSULE);
    it->chains->subdivision.value = 2;
    it->chains->collision_only = variant < 2;
    return it;
}

TEST(rest_with_dummies) { expect_calm(with_dummies, 4); }

static scene *with_preset(int variant) {
    scene *it = on_capsule(0);
    sinew_apply_preset(it->chains, sinew_preset_name((uint32_t)variant));
    return it;
}

TEST(rest_with_each_preset) { expect_calm(with_preset, 8); }

static void lean(scene *it) {
    set_turn(it->pose[1].rotation, V(0.1, 0, 1), -60 * fmin(1, it->time));
}

TEST(a_stiff_spring_that_is_pressed_on_a_floor_does_not_rattle) {
    for (uint32_t bones = 3; bones <= 7; bones += 2)
        for (int stiffest = 0; stiffest < 2; stiffest++) {
            in_case("%u bones, stiffest %d", bones, stiffest);
            scene *it = chain_scene(ACROSS, bones);
            it->chains->motion = SINEW_MOTION_SPRING;
            it->chains->stiffness.value = stiffest ? 1 : 0.6f;
            it->animate = lean;
            add_plane(it, V(0, -0.36 * BONE * bones, 0), V(0, 1, 0));
            run(it, 5);
            expect_under(watch_joints(it, 1).tremble, CALM);
        }
}

static scene *skirt(int variant) {
    scene *it = new_scene();
    add_ring(it, 8, 3, 0.12, 0.7);
    for (uint32_t i = 0; i < 8; i++) {
        sinew_apply_preset(&it->chains[i], "cloth");
        it->chains[i].subdivision.value = variant == 2;
    }
    sinew_link_def *link = link_all(it);
    link->closed = true;
    link->subdivision = variant ? 2 : 0;
    link->compression = variant == 3 ? 0.5f : 0;
    add_rod(it, SINEW_SHAPE_CAPSULE, V(0.04, 0, 0.01), V(0.12, -0.4, 0.05), 0.05);
    add_rod(it, SINEW_SHAPE_CAPSULE, V(-0.04, 0, 0), V(-0.11, -0.4, -0.02), 0.05);
    return it;
}

TEST(rest_in_a_linked_skirt) { expect_calm(skirt, 4); }

static scene *piled(int variant) {
    scene *it = variant % 2 ? on_floor(0) : draped(0);
    it->physics->self_collision = true;
    it->chains->stiffness.value = variant % 2 ? 0.05f : 0.6f;
    for (int i = 0; i <= variant / 2; i++)
        add_chain(it, ROOT, V(0.18 + 0.1 * i, 0.06, -0.2), V(0, 0, BONE), 5)->stiffness.value =
            0.05f;
    return it;
}

TEST(rest_in_self_collision) { expect_calm(piled, 4); }

TEST(a_spring_that_lies_on_a_ball_does_not_rock) {
    for (uint32_t bones = 2; bones <= 3; bones++)
        for (int fps = 30; fps <= 60; fps *= 2) {
            in_case("%u bones, %d fps", bones, fps);
            scene *it = chain_scene(ACROSS, bones);
            it->dt = 1.0 / fps;
            it->chains->motion = SINEW_MOTION_SPRING;
            it->chains->stiffness.value = 0.6f;
            it->chains->friction.value = 0;
            add_sphere(it, V(0.07 * bones + 0.04, -0.02 * bones - 0.02, 0.013), BONE);
            run(it, 7);
            expect_under(watch_joints(it, 1).tremble, CALM);
        }
}

// The floor tilts too slowly for the pose to count as moving.
TEST(a_steady_slide_is_not_braked_in_a_still_pose) {
    double reached[2];
    for (int waits = 0; waits < 2; waits++) {
        scene *it = rope(ACROSS, 1);
        uint32_t floor = add_bone(it, "floor", -1, V(0, -0.05, 0));
        add_plane(it, ORIGIN, V(0, 1, 0))->bone = "floor";
        it->chains->friction.value = 0;
        run(it, waits ? 8 : 0.5);
        for (int frame = 1; frame <= 60; frame++) {
            set_turn(it->pose[floor].rotation, V(1, 0, 0), frame * 0.1);
            step(it);
        }
        reached[waits] = tip(it, 0).z;
    }
    expect_over(reached[1], 0.5 * reached[0]);
    expect_over(reached[0], 0.3 * BONE);
}
