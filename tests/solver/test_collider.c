// Which colliders a chain meets, meshes of each kind, and self collision.
#include "measure.h"
#include "suite.h"

#define RESTING (0.23 * BONE)

static double final_height(scene *it) {
    run(it, 3);
    return tip(it, 0).y;
}

static scene *over_two_floors(void) {
    scene *it = rope(ACROSS, 3);
    add_plane(it, V(0, -0.1, 0), V(0, 1, 0))->name = "table";
    add_plane(it, V(0, -0.2, 0), V(0, 1, 0))->groups = NAMES("stone", "ground");
    return it;
}

TEST(a_chain_meets_the_colliders_and_groups_that_it_names) {
    const struct {
        sinew_names names;
        bool collides;
        double height;
    } cases[] = {{{0, NULL}, true, -0.1 + RESTING},
                 {NAMES("table"), true, -0.1 + RESTING},
                 {NAMES("ground"), true, -0.2 + RESTING},
                 {{0, NAMES("").names}, true, -0.3},
                 {{0, NULL}, false, -0.3}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        scene *it = over_two_floors();
        it->chains->colliders = cases[i].names;
        it->chains->collide = cases[i].collides;
        expect_near(final_height(it), cases[i].height, 0.01 * BONE);
    }
    scene *it = over_two_floors();
    it->chains->colliders = NAMES("grund");
    expect_refusal(it, "chains[0].colliders");
    expect_refusal(it, "ground");
}

TEST(a_chain_ignores_colliders_on_its_own_bones_and_below_them) {
    scene *it = rope(ACROSS, 3), *bare = rope(ACROSS, 3);
    add_bone(it, "bead", 3, ACROSS);
    add_sphere(it, ORIGIN, 0.15)->bone = "bead";
    add_sphere(it, V(0.2, -0.05, 0), 0.05)->bone = "c0.0";
    expect_equal(run_apart(it, bare, 1), 0);
}

TEST(a_colliders_sizes_are_in_its_bones_space) {
    scene *it = rope(ACROSS, 3);
    uint32_t holder = add_bone(it, "holder", ROOT, V(0, -0.4, 0));
    set(it->pose[holder].scale, V(3, 3, 3));
    set_turn(it->pose[holder].rotation, V(0, 0, 1), 90);
    add_box(it, ORIGIN, V(0.1, 1, 1))->bone = "holder";
    expect_near(final_height(it), -0.1 + RESTING, 0.01 * BONE);
}

static sinew_collider_def *add_table(scene *it) {
    return add_sheet(it, V(0, -0.1, 0), V(0, 0, 1), V(1, 0, 0), 2);
}

static void lift(scene *it) {
    it->pose[4].translation[1] = (float)(0.05 * (1 - cos(6 * it->time)));
}

static void lift_stream(scene *it) {
    lift(it);
    for (size_t i = 1; i < it->stream.size / sizeof(float); i += 3)
        ((float *)it->stream.vertices)[i] = -0.1f + it->pose[4].translation[1];
}

// The same moving floor as a plane, and as a rigid, a skinned and a streamed mesh.
static scene *over_lift(int kind) {
    scene *it = rope(ACROSS, 3);
    uint32_t holder = add_bone(it, "lift", -1, ORIGIN);
    sinew_collider_def *table = kind ? add_table(it) : add_plane(it, V(0, -0.1, 0), V(0, 1, 0));
    size_t bytes = table->mesh.vertices_count * sizeof(float);
    table->name = "table";
    if (kind < 2) table->bone = "lift";
    if (kind == 2) skin_to(table, holder);
    if (kind == 3)
        it->stream = (sinew_mesh_frames){"table", 1, bytes, keep_copy(table->mesh.vertices, bytes)};
    it->animate = kind == 3 ? lift_stream : lift;
    return it;
}

TEST(rigid_skinned_and_streamed_meshes_move_a_chain_as_a_plane_does) {
    for (int kind = 1; kind < 4; kind++) {
        in_case("kind %d", kind);
        expect_under(run_apart(over_lift(kind), over_lift(0), 1.5), 0.2 * BONE);
    }
}

TEST(skinning_blends_joints_by_their_weights) {
    enum { VERTICES = 9, MOST_EACH = 4 };
    for (uint32_t each = 2; each <= MOST_EACH; each++) {
        in_case("%u joints a vertex", each);
        scene *it = rope(ACROSS, 3);
        uint32_t sinking = add_bone(it, "sinking", ROOT, V(0.3, 0.7, 0));
        uint32_t joints[VERTICES * MOST_EACH];
        float weights[VERTICES * MOST_EACH];
        for (uint32_t i = 0; i < VERTICES * each; i++) {
            bool is_last = i % each == each - 1;
            joints[i] = is_last ? sinking : ROOT;
            weights[i] = is_last ? 1 : 3 / (float)(each - 1);
        }
        sinew_mesh_def *table = &add_table(it)->mesh;
        table->joints_count = table->weights_count = VERTICES * each;
        table->joints = joints;
        table->weights = weights;
        it->pose[sinking].translation[1] -= 0.2f;
        expect_near(final_height(it), -0.15 + RESTING, 0.01 * BONE);
    }
}

TEST(a_skinned_mesh_leaves_out_triangles_on_simulated_bones) {
    scene *it = rope(ACROSS, 3);
    add_chain(it, ROOT, V(0, 1, 0), DOWN, 1);
    skin_to(add_table(it), 4);
    expect_near(final_height(it), -0.3, 0.01 * BONE);
}

TEST(an_open_mesh_stops_a_chain_on_either_side) {
    scene *it = rope(ACROSS, 3);
    add_sheet(it, V(0, -0.1, 0), V(1, 0, 0), V(0, 0, 1), 2);
    expect_near(final_height(it), -0.1 + RESTING, 0.01 * BONE);
}

TEST(degenerate_triangles_are_tolerated) {
    scene *it = rope(ACROSS, 3);
    sinew_mesh_def *table = &add_table(it)->mesh;
    uint32_t triangles[33] = {4, 4, 4, 4, 7, 7, 1, 4, 7};
    memcpy(triangles + 9, table->triangles, 24 * sizeof *triangles);
    table->triangles = triangles;
    table->triangles_count = COUNT(triangles);
    expect_near(final_height(it), -0.1 + RESTING, 0.01 * BONE);
    expect_equal(it->recoveries, 0);
}

TEST(a_bad_mesh_is_refused_by_name) {
    const char *const culprits[] = {".triangles[4]: 9",
                                    ".vertices[5]",
                                    ".joints[2]: 77",
                                    ".weights[3]",
                                    ".weights: those of vertex 3",
                                    ".vertices: 26",
                                    ".triangles: 23",
                                    ": 9 joints and 8 weights"};
    for (size_t fault = 0; fault < COUNT(culprits); fault++) {
        scene *it = rope(ACROSS, 3);
        sinew_collider_def *table = add_table(it);
        skin_to(table, ROOT);
        if (fault == 0) ((uint32_t *)table->mesh.triangles)[4] = 9;
        if (fault == 1) ((float *)table->mesh.vertices)[5] = NAN;
        if (fault == 2) ((uint32_t *)table->mesh.joints)[2] = 77;
        if (fault == 3 || fault == 4) ((float *)table->mesh.weights)[3] = fault == 3 ? NAN : 0;
        table->mesh.vertices_count -= fault == 5;
        table->mesh.triangles_count -= fault == 6;
        table->mesh.weights_count -= fault == 7;
        expect_refusal(it, "colliders[0]");
        expect_refusal(it, culprits[fault]);
    }
}

TEST(a_shape_without_a_direction_or_a_bone_is_refused) {
    scene *it = rope(ACROSS, 3);
    add_plane(it, ORIGIN, ORIGIN);
    expect_refusal(it, "colliders[0].normal");
    it->colliders->shape = SINEW_SHAPE_CYLINDER;
    expect_refusal(it, "`a` and `b` must differ");
    it->colliders->bone = "rot";
    expect_refusal(it, "colliders[0].bone");
}

TEST(only_the_buried_part_of_a_chain_is_let_off) {
    scene *it = chain_scene(ACROSS, 5);
    it->chains->stiffness.value = 0.03f;
    add_sphere(it, V(0, -0.1, 0), 0.2);
    step(it);
    expect_equal(it->penetration.depth, 0);
    run(it, 4);
    expect_under(tip(it, 0).y, -0.2);
    for (uint32_t i = 3; i <= 5; i++)
        expect_over(surface_distance(it, 0, joint(it, 0, i)), 0.2 * BONE);
}

// A rope that falls across a stiff beam.
static scene *crossing(bool self_collision) {
    scene *it = chain_scene(ACROSS, 4);
    it->physics->self_collision = self_collision;
    it->chains->stiffness.value = 1;
    add_chain(it, ROOT, V(0.15, 0.08, -0.15), V(0, 0, BONE), 4)->stiffness.value = 0;
    return it;
}

static double closest_approach(scene *it) {
    double least = INFINITY;
    while (it->time < 1) {
        step(it);
        least = fmin(least, chains_distance(it, 0, 1));
    }
    return least / BONE;
}

TEST(self_collision_keeps_chains_apart) {
    expect_between(closest_approach(crossing(true)), 0.4, 0.47);
    expect_under(closest_approach(crossing(false)), 0.1);
    scene *ghostly = crossing(true);
    ghostly->chains[1].collide = false;
    expect_under(closest_approach(ghostly), 0.1);
}

TEST(self_collision_reaches_chains_that_hang_from_others) {
    scene *it = crossing(true);
    add_chain(it, ROOT, ORIGIN, V(0, 0, -BONE), 1)->cone_limit.value = 0;
    it->bones[it->first_bone[1]].parent = (int32_t)it->first_bone[2];
    expect_between(closest_approach(it), 0.4, 0.47);
}

TEST(mass_weighs_in_self_collision) {
    double sag[2];
    for (int heavy = 0; heavy < 2; heavy++) {
        scene *it = crossing(true);
        it->chains->gravity_scale.value = 0;
        it->chains[1].mass.value = heavy ? 3 : 1;
        sag[heavy] = -final_height(it);
    }
    expect_near(sag[1] / sag[0], 3, 0.4);
}

TEST(distant_bones_of_one_chain_collide) {
    for (int collides = 0; collides < 2; collides++) {
        scene *it = chain_scene(ACROSS, 7);
        it->physics->self_collision = collides;
        it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
        it->chains->stiffness.value = 0.3f;
        double least = INFINITY;
        while (it->time < 8) {
            for (uint32_t bone = 3; bone <= 7; bone++)
                set_turn(it->pose[bone].rotation, V(0, 0, 1), fmin(72, 12 * it->time));
            step(it);
            least =
                fmin(least, distance(tip(it, 0), nearest_on_segment(joint(it, 0, 0),
                                                                    joint(it, 0, 2), tip(it, 0))));
        }
        expect_between(least / BONE, collides ? 0.39 : 0, collides ? 0.47 : 0.2);
    }
}

TEST(pairs_that_overlap_at_rest_are_let_off) {
    scene *it = chain_scene(DOWN, 3);
    it->physics->self_collision = true;
    add_chain(it, ROOT, V(0.01, 0, 0), DOWN, 3);
    expect_under(watch_joints(it, 1).pace, 1e-5);
}

TEST(a_round_collider_follows_an_uneven_scale) {
    for (int capsule = 0; capsule < 2; capsule++) {
        in_case("capsule %d", capsule);
        scene *it = rope(ACROSS, 1);
        uint32_t holder = add_bone(it, "holder", -1, V(0.09, -0.2, 0));
        (capsule ? add_rod(it, SINEW_SHAPE_CAPSULE, ORIGIN, V(0, 0.02, 0), 0.04)
                 : add_sphere(it, ORIGIN, 0.06))
            ->bone = "holder";
        run(it, 1);
        expect_under(tip(it, 0).y, -0.99 * BONE);
        it->pose[holder].scale[1] = capsule ? 7 : 3;
        sinew_state_reset(it->state);
        run(it, 0.3);
        // It now reaches up to the bone, and no wider than it was.
        expect_between(tip(it, 0).y, -0.1 * BONE, 0.1 * BONE);
    }
}
