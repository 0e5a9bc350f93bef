// What a frame does as a whole: switches, teleports, origins, scales and bad steps.
#include "measure.h"
#include "suite.h"

static scene *tail_on_ball(sinew_motion motion) {
    scene *it = chain_scene(V(0.08, 0, 0.06), 4);
    it->chains->motion = motion;
    it->chains->vrm.gravity_power.value = 1;
    add_sphere(it, V(0.16, -0.2, 0.1), 0.1)->bone = "root";
    return it;
}

#define FOR_MOTIONS(motion)                        \
    for (sinew_motion motion = SINEW_MOTION_CHAIN; \
         in_case("motion %d", motion), motion <= SINEW_MOTION_VRM; motion++)

static bool shows_animation(const scene *it) {
    return !memcmp(it->shown, it->pose, it->def.bone_count * sizeof *it->pose);
}

TEST(switches_return_the_animation_byte_for_byte) {
    FOR_MOTIONS(motion) {
        for (int which = 0; which < 4; which++) {
            scene *it = tail_on_ball(motion);
            it->chains->stretch.value = 0.5f;
            it->chains->head.simulate = true;
            it->physics->enabled = which != 0;
            it->chains->enabled = which != 1;
            it->chains->mute = which == 2;
            it->chains->influence.value = which != 3;
            set_turn(it->pose[2].rotation, V(1, 2, 3), 200);
            it->animate = sway;
            run(it, 0.5);
            expect_equal(start(it)->output_count, 4);
            expect(shows_animation(it));
        }
    }
}

TEST(influence_blends_the_output_and_not_the_state) {
    FOR_MOTIONS(motion) {
        scene *part = tail_on_ball(motion), *whole = tail_on_ball(motion);
        part->chains->influence.value = 0.25f;
        run_apart(part, whole, 0.5);
        for (uint32_t bone = 1; bone <= 4; bone++)
            expect_near(asin(length(get(part->shown[bone].rotation))),
                        0.25 * asin(length(get(whole->shown[bone].rotation))), 1e-4);
        part->chains->influence.value = 1;
        update(part);
        expect_equal(run_apart(part, whole, 0.5), 0);
    }
}

TEST(a_muted_chain_resumes_and_a_disabled_one_starts_anew) {
    FOR_MOTIONS(motion) {
        for (int mutes = 0; mutes < 2; mutes++) {
            scene *it = tail_on_ball(motion), *twin = tail_on_ball(motion);
            run(it, 0.1);
            run(twin, mutes ? 0.1 : 0);
            *(mutes ? &it->chains->mute : &it->chains->enabled) = mutes;
            update(it);
            run(it, 0.5);
            expect(shows_animation(it));
            it->chains->mute = false;
            it->chains->enabled = true;
            update(it);
            expect_under(run_apart(it, twin, 0.2), 1e-5);
        }
    }
}

TEST(a_dt_of_zero_advances_nothing) {
    FOR_MOTIONS(motion) {
        scene *it = tail_on_ball(motion), *twin = tail_on_ball(motion);
        it->dt = 0;
        step(it);
        expect_at_point(tip(it, 0), V(0.32, 0, 0.24), 1e-6);
        it->dt = twin->dt;
        run_apart(it, twin, 0.2);
        it->dt = 0;
        step(it);
        expect_under(scenes_distance(it, twin), 1e-6);
        it->pose[ROOT].translation[0] = 0.5f;
        step(it);
        it->pose[ROOT].translation[0] = 0;
        it->dt = twin->dt;
        expect_equal(run_apart(it, twin, 0.2), 0);
    }
}

TEST(a_reset_makes_a_state_as_new) {
    FOR_MOTIONS(motion) {
        scene *it = tail_on_ball(motion), *fresh = tail_on_ball(motion);
        it->physics->wind.strength = fresh->physics->wind.strength = 5;
        it->dt = fresh->dt = 0.013;
        run(it, 0.13);
        expect_equal(sinew_state_frame(it->state), 10);
        sinew_state_reset(it->state);
        expect_equal(sinew_state_frame(it->state), 0);
        expect_equal(run_apart(it, fresh, 0.5), 0);
    }
}

static vec own_tip(const scene *it) { return point_into(it->placed[ROOT], tip(it, 0)); }

TEST(a_teleport_carries_the_chain_or_lays_it_on_the_pose) {
    FOR_MOTIONS(motion) {
        for (int jump = 0; jump < 6; jump++) {
            scene *it = tail_on_ball(motion);
            it->physics->teleport.mode = (sinew_teleport_mode)(jump % 2);
            run(it, 0.3);
            vec before = own_tip(it);
            if (jump / 2 == 0) it->pose[ROOT].translation[2] = 31 * BONE;
            if (jump / 2 == 1) set_turn(it->pose[ROOT].rotation, V(0, 1, 0), 155);
            if (jump / 2 == 2) it->origin[0] = 1e9;
            step(it);
            expect_equal(it->teleports, 1);
            expect_at_point(own_tip(it), jump % 2 ? V(0.32, 0, 0.24) : before, 0.01 * BONE);
            run(it, 0.2);
            expect_equal(it->teleports, 1);
        }
    }
}

static uint32_t teleports_after(double bones, double degrees) {
    scene *it = chain_scene(DOWN, 2);
    it->physics->teleport.distance = 5;
    it->physics->teleport.angle = 60;
    step(it);
    it->pose[ROOT].translation[0] = (float)(bones * BONE);
    set_turn(it->pose[ROOT].rotation, V(1, 1, 0), degrees);
    step(it);
    return it->teleports;
}

TEST(distance_and_angle_say_what_a_teleport_is) {
    expect_equal(teleports_after(4.9, 59), 0);
    expect_equal(teleports_after(5.1, 0), 1);
    expect_equal(teleports_after(0, 61), 1);
}

static sinew_collider_def *add_obstacle(scene *it, int kind, vec at) {
    sinew_collider_def *made = kind ? add_ball(it, at, 0.15, 2) : add_sphere(it, at, 0.15);
    if (kind == 2) skin_to(made, it->def.bone_count - 1);
    return made;
}

TEST(nothing_is_swept_across_a_teleport) {
    for (int kind = 0; kind < 3; kind++)
        for (int chain_jumps = 0; chain_jumps < 2; chain_jumps++) {
            in_case("kind %d, chain jumps %d", kind, chain_jumps);
            scene *it = chain_scene(DOWN, 4);
            uint32_t holder = add_bone(it, "holder", -1, ORIGIN);
            add_obstacle(it, kind, V(2, -0.3, 0))->bone = kind == 2 ? NULL : "holder";
            run(it, 0.1);
            it->pose[chain_jumps ? ROOT : holder].translation[0] = chain_jumps ? 4 : -4;
            run(it, 0.1);
            expect_at_point(own_tip(it), scaled(DOWN, 4), 1e-5);
        }
}

static void fly(scene *it) { it->pose[ROOT].translation[0] = (float)sin(3 * it->time); }
static void fly_far(scene *it) { it->origin[0] = 3e8 + sin(3 * it->time); }

TEST(a_change_of_origin_is_motion_and_loses_no_precision) {
    FOR_MOTIONS(motion) {
        scene *near = tail_on_ball(motion), *far = tail_on_ball(motion);
        near->animate = fly;
        far->animate = fly_far;
        while (near->time < 0.7) {
            run_apart(near, far, near->dt);
            expect_at_point(own_tip(far), own_tip(near), 0.01 * BONE);
        }
        double origin[3];
        sinew_state_origin(far->state, origin);
        expect_equal(origin[0], far->origin[0]);
    }
}

TEST(a_collider_without_a_bone_stays_in_absolute_coordinates) {
    scene *it = chain_scene(ACROSS, 3);
    add_plane(it, V(0, 1000, 0), V(0, 1, 0));
    it->origin[1] = 1000.1;
    run(it, 2);
    expect_near(tip(it, 0).y, -0.1 + 0.23 * BONE, 0.005 * BONE);
}

// A scene with a bone above its root, for any place, heading, size and handedness.
static scene *mounted(const sinew_transform *mount, int variant) {
    scene *it = tail_on_ball(variant == 1 ? SINEW_MOTION_SPRING : SINEW_MOTION_CHAIN);
    uint32_t above = add_bone(it, "mount", -1, ORIGIN);
    it->bones[ROOT].parent = (int32_t)above;
    it->pose[above] = it->bones[above].rest = *mount;
    if (variant == 2) it->chains->limit_z = (sinew_axis_limit){true, {-10, 30}};
    if (variant == 3) it->chains->shape = SINEW_VOLUME_BOX;
    if (variant == 4) it->chains->head.simulate = true;
    if (variant == 5) it->chains->stretch.value = it->chains->keep_shape.value = 0.4f;
    if (variant == 6) {
        it->physics->collider_count = 0;
        add_ball(it, V(0.16, -0.2, 0.1), 0.1, 2)->bone = "root";
    }
    it->animate = sway;
    return it;
}

TEST(motion_is_the_same_at_any_place_heading_size_and_mirroring) {
    const sinew_transform mounts[] = {{{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}},
                                      {{5000, -300, 80}, {0, 0, 0, 1}, {1, 1, 1}},
                                      {{0, 0, 0}, {0, 0.8f, 0, 0.6f}, {1, 1, 1}},
                                      {{0, 0, 0}, {0, 0, 0, 1}, {-1, 1, 1}},
                                      {{0, 0, 0}, {0, 0, 0, 1}, {1e-3f, 1e-3f, 1e-3f}},
                                      {{0, 0, 0}, {0, 0, 0, 1}, {1e3f, 1e3f, 1e3f}}};
    for (int variant = 0; variant < 7; variant++)
        for (size_t i = 1; i < COUNT(mounts); i++) {
            in_case("variant %d, mount %zu", variant, i);
            scene *plain = mounted(mounts, variant), *other = mounted(&mounts[i], variant);
            run_apart(plain, other, 0.7);
            expect_at_point(own_tip(other), own_tip(plain), 0.02 * BONE);
        }
}

TEST(l_and_u_follow_an_animated_scale) {
    scene *plain = tail_on_ball(SINEW_MOTION_CHAIN), *grown = tail_on_ball(SINEW_MOTION_CHAIN);
    set(grown->pose[ROOT].scale, V(4, 4, 4));
    run_apart(plain, grown, 0.7);
    expect_at_point(own_tip(grown), own_tip(plain), 0.01 * BONE);
}

TEST(an_unevenly_scaled_rope_hangs_straight_down) {
    scene *it = chain_scene(V(0.08, 0, 0.06), 3);
    it->chains->stiffness.value = 0;
    set(it->pose[ROOT].scale, V(2, 0.7, 1));
    set_turn(it->pose[ROOT].rotation, V(1, 0, 1), 30);
    run(it, 6);
    expect_under(degrees_between(tip(it, 0), DOWN), 0.1);
}

TEST(a_chain_scaled_to_nothing_shows_the_animation_and_comes_back) {
    FOR_MOTIONS(motion) {
        for (uint32_t bone = ROOT; bone <= 2; bone += 2) {
            scene *it = tail_on_ball(motion), *fresh = tail_on_ball(motion);
            run(it, 0.2);
            set(it->pose[bone].scale, ORIGIN);
            run(it, 0.1);
            expect(shows_animation(it));
            set(it->pose[bone].scale, V(1, 1, 1));
            expect_under(run_apart(it, fresh, 0.2), 1e-4);
            expect_equal(it->recoveries, 0);
        }
    }
}

TEST(a_chain_that_blows_up_is_laid_on_its_pose_and_counted) {
    scene *it = chain_scene(ACROSS, 3), *fresh = chain_scene(ACROSS, 3);
    it->physics->gravity.vector[1] = -3e38f;
    step(it);
    expect_equal(it->recoveries, 1);
    expect(shows_animation(it));
    it->physics->gravity = fresh->physics->gravity;
    update(it);
    expect_equal(run_apart(it, fresh, 0.2), 0);
}

static const char *step_refusal(const scene *it, sinew_step asked) {
    sinew_error *error = keep(sizeof *error);
    expect(!sinew_step_check(it->rig, &asked, error));
    expect_equal(error->code, SINEW_INVALID_PARAMS);
    return error->message;
}

TEST(a_bad_step_is_refused_by_frame_and_bone) {
    scene *it = chain_scene(ACROSS, 1);
    add_sheet(it, DOWN, ACROSS, V(0, 0, 1), 1)->name = "sheet";
    start(it);
    sinew_transform poses[4] = {it->pose[0], it->pose[1], it->pose[0], it->pose[1]};
    const sinew_step good = {.frame_count = 2, .pose = poses};
    sinew_step bad = good;
    bad.dt = NAN;
    expect_text(step_refusal(it, bad), "dt");
    bad = good;
    bad.origin_count = 2;
    bad.origins = LIST(double, 0, 0, 0, 0, INFINITY, 0);
    expect_text(step_refusal(it, bad), "origin: in frame 1");
    float vertices[12] = {[7] = NAN};
    sinew_mesh_frames given = {"shet", 1, sizeof vertices - 4, vertices};
    bad = good;
    bad.mesh_count = 1;
    bad.meshes = &given;
    expect_text(step_refusal(it, bad), "sheet");
    given.name = "sheet";
    expect_text(step_refusal(it, bad), "'sheet' has 4 vertices");
    given.size = sizeof vertices;
    expect_text(step_refusal(it, bad), "vertex 2 of 'sheet'");
    poses[3].rotation[1] = INFINITY;
    expect_text(step_refusal(it, good), "frame 1, the rotation of bone 'c0.0'");
}
