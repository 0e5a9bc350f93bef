// Faults that users of other bone solvers report, each with its right result.
#include "measure.h"
#include "suite.h"

TEST(a_center_away_from_the_origin_gives_no_first_kick) {
    for (int motion = SINEW_MOTION_CHAIN; motion <= SINEW_MOTION_VRM; motion++) {
        scene *it = chain_scene(DOWN, 4);
        it->chains->motion = (sinew_motion)motion;
        it->chains->center = "root";
        it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
        set(it->pose[ROOT].translation, V(40, 3, -25));
        set_turn(it->pose[ROOT].rotation, V(1, 1, 0), 50);
        expect_under(watch_joints(it, 0.5).pace, 1e-4);
    }
}

TEST(an_uneven_dt_gives_a_steady_lag) {
    for (int motion = SINEW_MOTION_CHAIN; motion <= SINEW_MOTION_VRM; motion++) {
        in_case("motion %d", motion);
        scene *it = chain_scene(DOWN, 4);
        it->chains->motion = (sinew_motion)motion;
        double least = INFINITY, most = -INFINITY;
        for (int frame = 0; it->time < 6; frame++) {
            it->dt = 0.004 + 0.036 * (frame * 7 % 11) / 10;
            it->origin[0] = 2 * (it->time + it->dt);
            step(it);
            if (it->time < 4) continue;
            least = fmin(least, -tip(it, 0).x);
            most = fmax(most, -tip(it, 0).x);
        }
        expect_over(least, 0.2 * BONE);
        expect_under(most - least, 0.005 * BONE);
    }
}

TEST(a_long_pause_counts_as_half_a_second) {
    for (int motion = SINEW_MOTION_CHAIN; motion <= SINEW_MOTION_VRM; motion++) {
        scene *paused = chain_scene(ACROSS, 4), *brief = chain_scene(ACROSS, 4);
        paused->chains->motion = brief->chains->motion = (sinew_motion)motion;
        paused->chains->vrm.gravity_power.value = brief->chains->vrm.gravity_power.value = 1;
        paused->dt = 10;
        brief->dt = 0.5;
        step(paused);
        step(brief);
        expect_under(tip(paused, 0).y, -BONE);
        paused->dt = brief->dt = 1.0 / 60;
        expect_equal(run_apart(paused, brief, 0.5), 0);
    }
}

TEST(a_bone_without_child_or_tail_swings_on_a_tip_dummy) {
    scene *it = new_scene();
    uint32_t leaf = add_bone(it, "leaf", ROOT, ACROSS);
    name_chain(it, "leaf")->stiffness.value = 0;
    expect_equal(start(it)->dummies.tip, 1);
    run(it, 4);
    expect_under(degrees_between(it->placed[leaf].x, DOWN), 0.5);
}

// Chain 0 is animated level, and falls on to chain 1, which hangs.
static scene *with_ball_on_tip(void) {
    scene *it = chain_scene(ACROSS, 3);
    it->chains->stiffness.value = 0;
    add_chain(it, ROOT, V(0.04, 0, 0.005), DOWN, 4);
    add_sphere(it, ACROSS, 0.05)->bone = "c0.2";
    return it;
}

TEST(a_ball_on_a_chain_is_met_where_it_is_simulated) {
    scene *it = with_ball_on_tip();
    expect_equal(start(it)->warning_count, 0);
    while (it->time < 3) {
        step(it);
        expect_over(chain_clearance(it, 1), -0.02 * BONE);
    }
    expect_under(chain_clearance(it, 1), 0.05 * BONE);
}

TEST(chains_that_carry_colliders_for_each_other_run_with_a_warning) {
    scene *twins[2] = {with_ball_on_tip(), with_ball_on_tip()};
    for (int i = 0; i < 2; i++) add_sphere(twins[i], DOWN, 0.03)->bone = "c1.1";
    assert_int_equal(start(twins[0])->warning_count, 1);
    expect_text(start(twins[0])->warnings[0], "colliders for each other");
    expect_equal(run_apart(twins[0], twins[1], 5), 0);
    expect_over(surface_distance(twins[0], 0, joint(twins[0], 1, 3)), 0.15 * BONE);
    expect_under(watch_joints(twins[0], 1).tremble, 0.02);
}

TEST(hair_that_starts_inside_the_head_hangs_calmly) {
    for (int meshed = 0; meshed < 2; meshed++)
        for (int depth = 0; depth < 3; depth++) {
            in_case("meshed %d, depth %d", meshed, depth);
            scene *it = new_scene();
            sinew_apply_preset(
                add_chain(it, ROOT, V(0.03, 0.14 - 0.04 * depth, 0), V(0.08, 0.06, 0), 5), "hair");
            (meshed ? add_ball(it, ORIGIN, 0.15, 4) : add_sphere(it, ORIGIN, 0.15))->bone = "root";
            run(it, 5);
            expect_under(watch_joints(it, 1).tremble, 0.01);
            expect_under(tip(it, 0).y, 0);
            for (uint32_t i = 2; i <= 5; i++)
                expect_over(surface_distance(it, 0, joint(it, 0, i)), 0.18 * BONE);
        }
}

static void stroll(scene *it) { it->pose[ROOT].translation[0] = (float)(-0.3 * it->time); }

static scene *dragged(int substeps) {
    scene *it = chain_scene(ACROSS, 4);
    it->chains->stiffness.value = 0.03f;
    it->physics->solver.substeps = substeps;
    it->animate = stroll;
    return it;
}

TEST(a_chain_slides_over_a_coarse_mesh_as_over_a_plane) {
    scene *meshed = dragged(8), *plain = dragged(8);
    add_sheet(meshed, V(0, -0.12, 0.03), V(0, 0, 2), V(2, 0, 0), 17);
    add_plane(plain, V(0, -0.12, 0), V(0, 1, 0));
    expect_under(run_apart(meshed, plain, 2), 0.1 * BONE);
    expect_under(watch_joints(meshed, 2).jerk, 0.002);
}

static void breathe(scene *it) {
    const sinew_mesh_def *sheet = &it->colliders->mesh;
    float *vertices = (float *)it->stream.vertices;
    for (uint32_t i = 0; i < sheet->vertices_count; i += 3)
        vertices[i + 1] =
            (float)(sheet->vertices[i + 1] + 0.02 * sin(3 * it->time) * cos(5.0 * vertices[i]));
}

TEST(a_chain_rests_on_a_deforming_mesh_without_chatter) {
    scene *it = dragged(8);
    sinew_collider_def *sheet = add_sheet(it, V(0.2, -0.12, 0.03), V(0, 0, 0.4), V(0.4, 0, 0), 5);
    size_t bytes = sheet->mesh.vertices_count * sizeof(float);
    sheet->name = "belly";
    it->stream = (sinew_mesh_frames){"belly", 1, bytes, keep_copy(sheet->mesh.vertices, bytes)};
    it->animate = breathe;
    run(it, 2);
    unrest found = watch_joints(it, 2);
    expect_over(found.pace, 0.005);
    expect_under(found.jerk, 0.005);
    expect_between(chain_clearance(it, 0), 0, 0.04 * BONE);
}

TEST(more_substeps_never_roughen_contact) {
    double roughest = 0;
    for (int substeps = 4; substeps <= 32; substeps *= 2) {
        in_case("%d substeps", substeps);
        scene *it = dragged(substeps);
        add_sphere(it, V(-0.4, -1.1, 0), 1);
        run(it, 1.5);
        double jerk = watch_joints(it, 1).jerk;
        if (substeps == 4) roughest = jerk;
        expect_under(jerk, 1.1 * roughest + 1e-4);
    }
}

TEST(lengths_follow_an_animated_scale) {
    scene *it = chain_scene(ACROSS, 3);
    add_plane(it, V(0, -0.2, 0), V(0, 1, 0));
    while (it->time < 2) {
        float size = (float)(1 + 0.5 * fmin(1, it->time));
        set(it->pose[2].scale, V(size, size, size));
        step(it);
        expect(!memcmp(it->shown[2].scale, it->pose[2].scale, sizeof it->pose[2].scale));
        expect_near(length(bone_vector(it, 0, 2)), size * BONE, 1e-6);
        expect_at_point(get(inspect(it)->volumes[2].b), tip(it, 0), 1e-3 * BONE);
    }
    expect_near(tip(it, 0).y, -0.2 + 1.5 * 0.23 * BONE, 0.01 * BONE);
}

static scene *hair_on_shells(int shells) {
    scene *it = new_scene();
    sinew_apply_preset(add_chain(it, ROOT, V(0.03, 0.12, 0), V(0.08, 0.06, 0), 5), "hair");
    sinew_mesh_def *outer = &add_ball(it, ORIGIN, 0.15, 4)->mesh;
    if (shells == 1) return it;
    uint32_t numbers = outer->vertices_count, corners = outer->triangles_count;
    float *vertices = keep(2 * sizeof *vertices * numbers);
    uint32_t *triangles = keep(2 * sizeof *triangles * corners);
    for (uint32_t i = 0; i < 2 * numbers; i++)
        vertices[i] = outer->vertices[i % numbers] * (i < numbers ? 1 : 0.98f);
    for (uint32_t i = 0; i < 2 * corners; i++)
        triangles[i] = outer->triangles[i % corners] + (i < corners ? 0 : numbers / 3);
    *outer =
        (sinew_mesh_def){2 * numbers, 2 * corners, .vertices = vertices, .triangles = triangles};
    return it;
}

TEST(a_second_shell_within_a_head_changes_nothing) {
    scene *single = hair_on_shells(1), *twofold = hair_on_shells(2);
    run(single, 3);
    run(twofold, 3);
    expect_under(scenes_distance(single, twofold), 0.02 * BONE);
}

TEST(few_substeps_give_nearly_the_motion_of_many) {
    const struct {
        int substeps;
        double apart;
    } cases[] = {{4, 0.08}, {8, 0.04}};
    for (uint32_t preset = 0; preset < 8; preset++)
        for (size_t i = 0; i < COUNT(cases); i++) {
            in_case("%s, %d substeps", sinew_preset_name(preset), cases[i].substeps);
            scene *few = chain_scene(DOWN, 5), *many = chain_scene(DOWN, 5);
            sinew_apply_preset(few->chains, sinew_preset_name(preset));
            sinew_apply_preset(many->chains, sinew_preset_name(preset));
            few->physics->solver.substeps = cases[i].substeps;
            many->physics->solver.substeps = 32;
            few->animate = many->animate = sway;
            double apart = run_apart(few, many, 3) / BONE;
            expect_under(apart, cases[i].apart);
        }
}

TEST(a_team_that_reserved_nothing_steps_all_the_same) {
    scene *reserved = chain_scene(ACROSS, 6), *bare = chain_scene(ACROSS, 6);
    add_ball(reserved, V(0.3, -0.2, 0), 0.15, 3);
    add_ball(bare, V(0.3, -0.2, 0), 0.15, 3);
    sinew_error error;
    start(bare);
    sinew_team_destroy(bare->team);
    bare->team = sinew_team_create(1, SINEW_SIMD_AUTO, &error);
    expect_equal(run_apart(reserved, bare, 1), 0);
    expect_equal(bare->recoveries, 0);
}

TEST(a_crowded_pile_takes_no_contacts_from_a_pair_elsewhere) {
    scene *it = new_scene();
    it->physics->self_collision = true;
    for (int i = 0; i < 40; i++) {
        vec out = V(cos(i * M_PI / 20), 0, sin(i * M_PI / 20));
        add_chain(it, ROOT, V(0.35 * out.x, 0, 0.35 * out.z),
                  V(-0.03 * out.x, -0.095, -0.03 * out.z), 5)
            ->stiffness.value = 0;
    }
    sinew_force_def funnel = sinew_default_force();
    funnel.kind = SINEW_FORCE_RADIAL;
    funnel.shape = SINEW_ZONE_SPHERE;
    funnel.radius = 1;
    funnel.strength = -60;
    set(funnel.center, V(0, -0.3, 0));
    it->physics->forces = &funnel;
    it->physics->force_count = 1;
    add_chain(it, ROOT, V(3, 0, 0), ACROSS, 4)->stiffness.value = 1;
    add_chain(it, ROOT, V(3.2, 0.06, -0.2), V(0, 0, BONE), 5)->stiffness.value = 0.05f;
    run(it, 3);
    expect_over(chains_distance(it, 40, 41), 0.38 * BONE);
    expect_over(joint(it, 41, 2).y, 0);
}
