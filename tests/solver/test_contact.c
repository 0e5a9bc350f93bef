// What contact does, and each of its six rules with and without.
#include "internals.h"
#include "measure.h"
#include "suite.h"

#define RADIUS (0.2 * BONE)
#define MARGIN (0.03 * BONE)

TEST(a_tip_rests_its_radius_and_margin_above_a_floor) {
    const float sizes[][2] = {{0.2f, 0.03f}, {0.1f, 0.15f}, {0.35f, 0}, {0, 0}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        scene *it = rope(ACROSS, 1);
        it->chains->radius.value = sizes[i][0];
        it->chains->margin.value = sizes[i][1];
        add_plane(it, V(0, -0.06, 0), V(0, 1, 0));
        run(it, 1);
        expect_near(tip(it, 0).y, -0.06 + (sizes[i][0] + sizes[i][1]) * BONE, 0.001 * BONE);
    }
}

TEST(each_volume_has_its_own_reach) {
    // A bone that slopes down 30 degrees, rolled so that a box meets the floor with a corner.
    const double reach[] = {[SINEW_VOLUME_CAPSULE] = 1,
                            [SINEW_VOLUME_SPHERE] = 1,
                            [SINEW_VOLUME_CYLINDER] = sqrt(0.75),
                            [SINEW_VOLUME_BOX] = sqrt(1.5)};
    for (size_t volume = 0; volume < COUNT(reach); volume++) {
        scene *it = rope(V(0, BONE, 0), 1);
        it->chains->shape = (sinew_volume)volume;
        set_turn(it->bones[ROOT].rest.rotation, V(0, 0, 1), -90);
        it->pose[ROOT] = it->bones[ROOT].rest;
        set_turn(it->pose[1].rotation, V(0, 1, 0), 45);
        add_plane(it, V(0, -0.5 * BONE - MARGIN - RADIUS * reach[volume], 0), V(0, 1, 0));
        run(it, 1);
        expect_near(tip(it, 0).y, -0.5 * BONE, 0.003 * BONE);
    }
}

// A level bone that lies on a floor and is free to sweep round on it.
static scene *sweeper(float friction) {
    scene *it = chain_scene(ACROSS, 1);
    slacken(it->chains);
    it->chains->friction.value = friction;
    add_bone(it, "floor", -1, ORIGIN);
    add_plane(it, V(0, -RADIUS - MARGIN - 1e-5, 0), V(0, 1, 0))->bone = "floor";
    return it;
}

static double heading(const scene *it) { return atan2(tip(it, 0).z, tip(it, 0).x); }

TEST(friction_stops_a_slide_as_coulomb_says) {
    const float frictions[] = {0.1f, 0.3f, 1};
    for (int substeps = 4; substeps <= 32; substeps *= 2)
        for (size_t i = 0; i < COUNT(frictions); i++) {
            in_case("friction %g, %d substeps", frictions[i], substeps);
            scene *it = sweeper(frictions[i]);
            it->physics->solver.substeps = substeps;
            run(it, 0.1);
            kick(it, V(0, 0, 0.6));
            run(it, 1);
            expect_near(heading(it) * BONE / (0.6 * 0.6 / (2 * frictions[i] * GRAVITY)), 1, 0.08);
        }
}

TEST(friction_holds_on_a_slope_up_to_its_coefficient) {
    for (int steep = 0; steep < 2; steep++) {
        scene *it = sweeper(0.5f);
        it->physics->gravity.vector[2] = (float)(GRAVITY * (steep ? 0.55 : 0.45));
        run(it, 2);
        expect_between(heading(it), steep ? 0.2 : 0, steep ? 2 : 0.01);
    }
}

static void turn_floor(scene *it) { set_turn(it->pose[2].rotation, V(0, -1, 0), 30 * it->time); }

TEST(friction_is_relative_to_the_moving_surface) {
    for (int kind = 0; kind < 4; kind++)
        for (int rough = 0; rough < 2; rough++) {
            in_case("surface %d", kind);
            scene *it = sweeper((float)rough);
            vec top = get(it->colliders->point), below = minus(top, V(0, 0.1, 0));
            it->physics->collider_count = kind == 0;
            if (kind == 1) add_box(it, below, V(1, 0.1, 1));
            if (kind == 2) add_rod(it, SINEW_SHAPE_CYLINDER, below, top, 1);
            if (kind == 3) add_sheet(it, top, V(0, 0, 1), V(1, 0, 0), 3);
            it->colliders->bone = "floor";
            it->animate = turn_floor;
            run(it, 1);
            expect_near(heading(it) / DEGREE, 30.0 * rough, 1.5);
        }
}

// The speed with which a bone leaves a wall, as a share of that with which it came.
static double restitution(float bounce, double speed, int substeps) {
    scene *it = chain_scene(DOWN, 1);
    slacken(it->chains);
    it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
    it->physics->solver.substeps = substeps;
    it->chains->bounce.value = bounce;
    it->chains->friction.value = 0;
    add_plane(it, V(0.035, 0, 0), V(-1, 0, 0));
    step(it);
    kick(it, V(speed, 0, 0));
    run(it, 0.012 / speed + 2 * it->dt);
    vec before = tip(it, 0);
    step(it);
    return degrees_between(before, tip(it, 0)) * DEGREE * BONE / it->dt / speed;
}

TEST(bounce_is_the_restitution_of_real_impacts) {
    for (int substeps = 4; substeps <= 32; substeps *= 2) {
        in_case("%d substeps", substeps);
        expect_near(restitution(0, 1, substeps), 0, 0.02);
        expect_near(restitution(0.4f, 1, substeps), 0.4, 0.03);
        expect_near(restitution(1, 1, substeps), 1, 0.05);
        expect_near(restitution(1, 0.05, substeps), 0, 0.02);
    }
}

TEST(old_overlap_is_removed_without_adding_speed) {
    scene *it = chain_scene(DOWN, 3);
    slacken(it->chains);
    it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
    step(it);
    add_sphere(it, V(-0.03, -0.25, 0), 0.05);
    update(it);
    run(it, 0.1);
    expect_over(chain_clearance(it, 0), 0);
    expect_under(watch_joints(it, 0.5).pace, 0.01);
}

// Rule 1. A thin rod that only the middle of a falling bone can meet.
static double height_over_rod(unsigned disabled, sinew_volume volume, bool meshed) {
    scene *it = rope(ACROSS, 1);
    it->disabled = disabled;
    it->chains->shape = volume;
    if (meshed)
        add_sheet(it, V(0.05, -0.04, 0), V(0, 0, 1), V(0.002, 0, 0), 1);
    else
        add_rod(it, SINEW_SHAPE_CAPSULE, V(0.05, -0.04, -1), V(0.05, -0.04, 1), 0.002);
    run(it, 2);
    if (!disabled && volume != SINEW_VOLUME_SPHERE)
        expect_between(chain_clearance(it, 0), 0, 2 * MARGIN);
    return tip(it, 0).y;
}

TEST(rule_1_the_middle_of_a_bone_collides) {
    for (int meshed = 0; meshed < 2; meshed++) {
        for (int volume = SINEW_VOLUME_CAPSULE; volume < SINEW_VOLUME_SPHERE; volume++) {
            expect_over(height_over_rod(0, (sinew_volume)volume, meshed), -0.5 * BONE);
            expect_under(height_over_rod(WITHOUT_MIDDLES, (sinew_volume)volume, meshed),
                         -0.95 * BONE);
        }
        expect_under(height_over_rod(0, SINEW_VOLUME_SPHERE, meshed), -0.95 * BONE);
    }
}

// Rule 2. A tip that falls into a groove.
static double worst_in_groove(unsigned disabled) {
    scene *it = rope(ACROSS, 1);
    it->disabled = disabled;
    it->chains->friction.value = 0;
    it->physics->solver.substeps = 2;
    add_plane(it, V(0, -0.1, 0), V(0, 0.4, 1));
    add_plane(it, V(0, -0.1, 0), V(0, 0.4, -1));
    run(it, 1);
    double worst = 0;
    for (int frame = 0; frame < 30; frame++) {
        step(it);
        for (uint32_t face = 0; face < 2; face++)
            worst = fmax(worst, fabs(surface_distance(it, face, tip(it, 0)) - RADIUS - MARGIN));
    }
    return worst / BONE;
}

TEST(rule_2_a_wedged_bone_rests_against_each_face) {
    expect_under(worst_in_groove(0), 0.005);
    expect_over(worst_in_groove(WITHOUT_SEVERAL_CONTACTS), 0.01);
}

// Rule 3. A thin wall that crosses the chain within one substep, or the other way round.
static bool stops_at_wall(unsigned disabled, bool meshed, bool wall_moves) {
    scene *it = rope(DOWN, 1);
    it->disabled = disabled;
    it->physics->solver.substeps = 1;
    it->chains->radius.value = 0.05f;
    uint32_t wall = add_bone(it, "wall", -1, V(0.03, -0.1, 0));
    (meshed ? add_sheet(it, ORIGIN, V(0, 0.04, 0), V(0, 0, 1), 1)
            : add_box(it, ORIGIN, V(0.001, 0.04, 1)))
        ->bone = "wall";
    step(it);
    if (wall_moves)
        it->pose[wall].translation[0] = -0.03f;
    else
        kick(it, V(4, 0, 0));
    step(it);
    return tip(it, 0).x < it->pose[wall].translation[0];
}

TEST(rule_3_fast_bones_and_fast_colliders_are_swept) {
    for (int meshed = 0; meshed < 2; meshed++)
        for (int wall_moves = 0; wall_moves < 2; wall_moves++) {
            in_case("meshed %d, wall moves %d", meshed, wall_moves);
            expect(stops_at_wall(0, meshed, wall_moves));
            if (!meshed) expect(!stops_at_wall(WITHOUT_SWEEP, meshed, wall_moves));
        }
}

// A floor appears above the tip of a hanging bone, and one pass of one substep meets it.
static scene *after_floor_appears(unsigned disabled) {
    scene *it = rope(V(0.001, -BONE, 0), 1);
    it->disabled = disabled;
    it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
    it->physics->solver.substeps = it->physics->solver.iterations = 1;
    step(it);
    add_plane(it, V(0, -0.62 * BONE - RADIUS - MARGIN, 0), V(0, 1, 0));
    update(it);
    step(it);
    return it;
}

static double turn_in_one_pass(unsigned disabled) {
    return degrees_between(tip(after_floor_appears(disabled | WITHOUT_RECHECK), 0),
                           V(0.001, -BONE, 0));
}

TEST(rule_4_one_pass_turns_a_bone_by_45_degrees_at_most) {
    expect_between(turn_in_one_pass(0), 30, 45.01);
    expect_over(turn_in_one_pass(WITHOUT_FOLD_GUARD), 50);
}

TEST(rule_6_a_push_that_was_cut_short_ends_outside) {
    expect_over(chain_clearance(after_floor_appears(0), 0), 0);
    expect_under(chain_clearance(after_floor_appears(WITHOUT_RECHECK), 0), -0.03 * BONE);
}

// Rule 5. A weightless rope whose first bone touches a ball, and whose other bones zigzag.
static scene *zigzag(unsigned disabled, bool sculpted) {
    scene *it = rope(ACROSS, 8);
    it->disabled = disabled;
    it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
    add_sphere(it, V(0.07, -0.03 - RADIUS - MARGIN, 0), 0.03);
    for (uint32_t bone = 4; bone <= 7; bone++)
        set_turn(it->pose[bone].rotation, V(0, 0, 1), bone % 2 ? -50 : 50);
    step(it);
    for (uint32_t bone = 4; bone <= 7 && !sculpted; bone++) it->pose[bone] = it->bones[bone].rest;
    run(it, 1);
    return it;
}

TEST(rule_5_kinks_relax_but_a_sculpted_curl_survives) {
    expect_under(sharpest_bend(zigzag(0, false), 0), 15);
    expect_over(sharpest_bend(zigzag(WITHOUT_SMOOTHING, false), 0), 45);
    expect_near(sharpest_bend(zigzag(0, true), 0), 50, 0.5);
}

// A paddle that hits a hanging chain at several speeds, from several sides.
static void check_paddle(scene *it, uint32_t paddle, double speed) {
    double worst = INFINITY;
    for (double x = -0.3; x < 0.3;) {
        it->pose[paddle].translation[0] = (float)x;
        x += speed * it->dt;
        step(it);
        worst = fmin(worst, chain_clearance(it, 0));
    }
    expect_over(worst / BONE, -0.05);
    expect_equal(it->recoveries, 0);
}

TEST(no_moving_shape_gets_inside_any_volume) {
    for (int shape = 0; shape < 6; shape++)
        for (int volume = 0; volume < 4; volume++)
            for (int speed = 1; speed <= 9; speed *= 3) {
                in_case("shape %d, volume %d, speed %d", shape, volume, speed);
                scene *it = chain_scene(DOWN, 5);
                it->chains->shape = (sinew_volume)volume;
                uint32_t paddle = add_bone(it, "paddle", -1, V(-0.3, -0.27, 0.01));
                vec a = V(0, 0, -0.2), b = V(0, 0.02, 0.2);
                if (shape == 0) add_sphere(it, ORIGIN, 0.08);
                if (shape == 1 || shape == 2)
                    add_rod(it, SINEW_SHAPE_CAPSULE, a, b, 0.05)->radius_b =
                        shape == 1 ? -1 : 0.02f;
                if (shape == 3) add_rod(it, SINEW_SHAPE_CYLINDER, a, b, 0.05);
                if (shape == 4)
                    set_turn(add_box(it, ORIGIN, V(0.05, 0.05, 0.2))->rotation, V(0, 0, 1), 30);
                if (shape == 5) add_ball(it, ORIGIN, 0.08, 1);
                it->colliders->bone = "paddle";
                check_paddle(it, paddle, speed);
            }
}

TEST(a_collider_that_turns_far_in_one_frame_carries_the_chain_before_it) {
    for (int kind = 0; kind < 3; kind++)
        for (int degrees = 20; degrees <= 80; degrees *= 2) {
            in_case("kind %d, %d degrees", kind, degrees);
            scene *it = chain_scene(DOWN, 5);
            uint32_t bat = add_bone(it, "bat", -1, V(0, -0.3, -0.4));
            if (kind == 0) add_rod(it, SINEW_SHAPE_CAPSULE, ORIGIN, V(0, 0, 0.8), 0.03);
            if (kind == 1) add_box(it, V(0, 0, 0.4), V(0.02, 0.02, 0.4));
            if (kind == 2) add_sheet(it, V(0, 0, 0.4), V(0, 0.03, 0), V(0, 0, 0.4), 2);
            it->colliders->bone = "bat";
            it->dt = 1.0 / 30;
            set_turn(it->pose[bat].rotation, V(0, 1, 0), -0.7 * degrees);
            step(it);
            set_turn(it->pose[bat].rotation, V(0, 1, 0), 0.3 * degrees);
            step(it);
            expect_over(point_into(it->placed[bat], joint(it, 0, 3)).x, 0);
            expect_over(chain_clearance(it, 0), -0.05 * BONE);
        }
}

TEST(a_chain_that_is_crushed_between_two_colliders_stays_calm) {
    for (int kind = 0; kind < 3; kind++) {
        in_case("kind %d", kind);
        scene *it = chain_scene(DOWN, 5);
        uint32_t press = add_bone(it, "press", -1, ORIGIN);
        for (int moves = 0; moves < 2; moves++) {
            vec at = V(moves ? 0.25 : -0.12, -0.28, 0.003 * moves);
            if (kind == 0) add_sphere(it, at, 0.1);
            if (kind == 1) add_box(it, at, V(0.1, 0.1, 0.3));
            if (kind == 2) add_ball(it, at, 0.1, 3);
        }
        it->colliders[1].bone = "press";
        while (it->time < 3) {
            it->pose[press].translation[0] = (float)(-0.19 * fmin(1, it->time));
            step(it);
        }
        expect_under(watch_joints(it, 1).tremble, 0.02);
    }
}

TEST(a_full_bounce_adds_no_energy) {
    for (int volume = 0; volume < 4; volume++) {
        scene *it = chain_scene(ACROSS, 5);
        slacken(it->chains);
        it->chains->shape = (sinew_volume)volume;
        it->chains->bounce.value = 1;
        it->chains->friction.value = 0;
        add_sphere(it, V(0.2, -0.3, 0.02), 0.15);
        add_plane(it, V(0, -0.4, 0), V(0, 1, 0));
        add_plane(it, V(-0.1, 0, 0), V(1, 0, 0));
        while (it->time < 5) {
            step(it);
            double heights = 0;
            for (uint32_t i = 1; i <= 5; i++) heights += joint(it, 0, i).y;
            expect_under(heights, 0);
        }
    }
}

static double depth_under_load(unsigned disabled) {
    scene *it = rope(ACROSS, 8);
    it->disabled = disabled;
    it->physics->solver.iterations = 1;
    it->physics->solver.substeps = 8;
    add_rod(it, SINEW_SHAPE_CAPSULE, V(0.25, -0.13, -1), V(0.25, -0.13, 1), 0.1);
    run(it, 8);
    return (MARGIN - chain_clearance(it, 0)) / BONE;
}

TEST(remembered_impulses_hold_a_load_that_one_pass_cannot) {
    expect_over(depth_under_load(WITHOUT_WARM_START), 2 * depth_under_load(0));
}

static void spin_fast(scene *it) {
    double seconds = fmin(it->time, 0.5);
    set_turn(it->pose[ROOT].rotation, V(0, 1, 0), 1080 * (it->time - seconds + seconds * seconds));
}

static double flare_in_spin(double rate) {
    scene *it = new_scene();
    sinew_apply_preset(add_chain(it, ROOT, V(0.2, 0, 0), DOWN, 4), "hair");
    it->dt = 1 / rate;
    it->animate = spin_fast;
    run(it, 4);
    return hypot(tip(it, 0).x, tip(it, 0).z);
}

TEST(anchors_travel_on_arcs_so_a_fast_spin_is_alike_at_any_rate) {
    expect_near(flare_in_spin(24), flare_in_spin(120), 0.1 * BONE);
}
