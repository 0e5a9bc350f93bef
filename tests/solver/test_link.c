// Dummies along bones, ties between chains, and bridges along the ties.
#include "measure.h"
#include "suite.h"

TEST(dummies_are_counted_as_the_document_says) {
    const struct {
        float subdivision, radius;
        bool densify;
        uint32_t each;
    } cases[] = {{0, 0.1f, false, 0},   {0, 0.1f, true, 0},    {3, 0.1f, false, 3},
                 {10, 0.2f, false, 4},  {10, 0.25f, false, 3}, {5, 0.6f, false, 0},
                 {1, 0.1f, true, 4},    {1, 0.125f, true, 3},  {7, 0.4f, true, 7},
                 {1, 0.001f, true, 50}, {1, 0, true, 50},      {4, 0, false, 4}};
    for (size_t i = 0; i < COUNT(cases); i++)
        for (int full = 0; full < 2; full++) {
            in_case("case %zu", i);
            scene *it = chain_scene(V(0.013, -0.07, 0.031), 3);
            it->chains->subdivision.value = cases[i].subdivision;
            it->chains->radius.value = cases[i].radius;
            it->chains->densify = cases[i].densify;
            it->chains->collision_only = !full;
            expect_equal(start(it)->dummies.inter_bone, 3 * cases[i].each);
            expect_equal(start(it)->output_count, 3);
            expect_equal(start(it)->warning_count, 3 * cases[i].each > 100);
            run(it, 0.1);
            expect_equal(it->recoveries, 0);
        }
}

static scene *bone_over_rod(float subdivision, bool collision_only) {
    scene *it = chain_scene(ACROSS, 1);
    it->chains->stiffness.value = 0;
    it->chains->shape = SINEW_VOLUME_SPHERE;
    it->chains->subdivision.value = subdivision;
    it->chains->collision_only = collision_only;
    add_rod(it, SINEW_SHAPE_CAPSULE, V(0.045, -0.04, -1), V(0.045, -0.04, 1), 0.01);
    run(it, 3);
    return it;
}

TEST(a_collision_only_dummy_hands_its_push_to_the_joints) {
    expect_under(tip(bone_over_rod(0, true), 0).y, -0.95 * BONE);
    expect_between(tip(bone_over_rod(3, true), 0).y, -0.3 * BONE, 0);
}

TEST(a_full_dummy_bends_its_bone_which_keeps_its_length_and_aims_at_its_joint) {
    scene *it = bone_over_rod(3, false);
    const sinew_inspection *seen = inspect(it);
    assert_int_equal(seen->particle_count, 5);
    vec end = get(seen->particles[4].position), middle = get(seen->particles[2].position);
    expect_over(degrees_between(middle, end), 5);
    expect_under(degrees_between(tip(it, 0), end), 0.01);
    expect_near(length(tip(it, 0)), BONE, 1e-6);
}

TEST(dummies_do_not_change_how_far_a_chain_sags) {
    for (int full = 0; full < 2; full++) {
        scene *plain = chain_scene(ACROSS, 3), *cut = chain_scene(ACROSS, 3);
        plain->chains->stiffness.value = cut->chains->stiffness.value = 0.3f;
        cut->chains->subdivision.value = 3;
        cut->chains->collision_only = !full;
        double furthest = run_apart(plain, cut, 2);
        expect_under(full ? scenes_distance(plain, cut) : furthest, full ? 0.05 * BONE : 1e-6);
    }
}

// Hanging ropes in a row along X, two bones apart.
static scene *curtain(uint32_t columns, uint32_t bones) {
    scene *it = new_scene();
    for (uint32_t i = 0; i < columns; i++)
        add_chain(it, ROOT, V(2 * BONE * i, 0, 0), DOWN, bones)->stiffness.value = 0;
    link_all(it);
    return it;
}

static uint32_t ties_of(scene *it) { return inspect(it)->tie_count; }

TEST(ties_join_matching_bones_and_dummies) {
    scene *closed = curtain(4, 3), *unequal = curtain(2, 3), *cut = curtain(2, 3),
          *pair = curtain(2, 3);
    expect_equal(ties_of(curtain(4, 3)), 9);
    closed->links->closed = true;
    expect_equal(ties_of(closed), 12);
    unequal->chains[1].end = "c1.1";
    expect_equal(ties_of(unequal), 2);
    cut->chains[0].subdivision.value = cut->chains[1].subdivision.value = 2;
    expect_equal(ties_of(cut), 9);
    const sinew_inspection *seen = inspect(cut);
    for (uint32_t i = 0; i < seen->tie_count; i++)
        expect_near(seen->ties[i].a[1], seen->ties[i].b[1], 1e-6);
    pair->links->chains.count = 0;
    pair->links->bones = NAMES("c0.2", "c1.0");
    assert_int_equal(ties_of(pair), 1);
    expect_near(inspect(pair)->ties->a[1] + inspect(pair)->ties->b[1], -4 * BONE, 1e-6);
}

// Wind blows two bones apart, or together. Gives how much their tie grew, in bones.
static double strain(scene *it, float outwards) {
    it->physics->wind.strength = 5;
    it->physics->wind.turbulence = 0;
    it->chains[0].wind_scale.value = outwards < 0 ? 1 : 0;
    it->chains[1].wind_scale.value = outwards < 0 ? 0 : 1;
    run(it, 4);
    return distance(tip(it, 0), tip(it, 1)) / BONE - 2;
}

TEST(stiffness_resists_stretching_and_compression_squeezing) {
    for (int outwards = -1; outwards <= 1; outwards += 2) {
        double strains[3];
        for (int i = 0; i < 3; i++) {
            scene *it = curtain(2, 1);
            *(outwards > 0 ? &it->links->stiffness : &it->links->compression) =
                (float[]){0, 0.2f, 1}[i];
            strains[i] = outwards * strain(it, (float)outwards);
        }
        expect_near(strains[0], 5 / hypot(5, GRAVITY), 0.01);
        expect_between(strains[1], 0.1 * strains[0], 0.8 * strains[0]);
        expect_near(strains[2], 0, 0.002);
    }
}

TEST(a_soft_tie_gives_alike_at_any_step) {
    double strains[3];
    for (int i = 0; i < 3; i++) {
        scene *it = curtain(2, 1);
        it->links->stiffness = 0.2f;
        it->physics->solver.substeps = 4 << i;
        it->physics->solver.iterations = 1 + 4 * i;
        strains[i] = strain(it, 1);
        expect_near(strains[i], strains[0], 0.03 * strains[0]);
    }
}

TEST(mass_weighs_in_links) {
    scene *it = curtain(2, 1);
    it->chains[0].mass.value = 4;
    strain(it, 1);
    expect_near(bone_vector(it, 0, 0).x / -bone_vector(it, 0, 0).y, 5 / (5 * GRAVITY), 0.003);
}

TEST(more_iterations_leave_ties_less_stretched) {
    double strains[2];
    for (int many = 0; many < 2; many++) {
        scene *it = curtain(2, 4);
        it->physics->solver.substeps = 1;
        it->physics->solver.iterations = many ? 16 : 1;
        it->chains[0].stiffness.value = 0.5f;
        strains[many] = strain(it, 1);
    }
    expect_between(strains[1], 0, strains[0] / 2);
}

TEST(bridges_are_counted_but_for_excluded_and_crowded_ties) {
    for (int variant = 0; variant < 4; variant++) {
        scene *it = curtain(3, 2);
        it->links->subdivision = 3;
        it->physics->warn.bridge_dummies = variant == 3 ? 0 : 10;
        if (variant == 1) it->links->exclude = NAMES("c1.1", "c0.1");
        if (variant == 2) it->chains[0].radius.value = 1.9f;
        expect_equal(start(it)->dummies.bridge, ((int[]){12, 9, 6, 12})[variant]);
        expect_equal(start(it)->warning_count, variant == 0);
    }
}

// A leg that walks into the gap between two columns. Gives how far it pushes the hem, in bones.
static double hem_after_leg(scene *it, double speed, bool meshed) {
    uint32_t leg = add_bone(it, "leg", -1, V(BONE, -3 * BONE, -0.15));
    (meshed ? add_ball(it, ORIGIN, 0.05, 2)
            : add_rod(it, SINEW_SHAPE_CAPSULE, V(0, -1, 0), V(0, 0.1, 0), 0.04))
        ->bone = "leg";
    for (step(it); it->pose[leg].translation[2] < 0.02f; step(it))
        it->pose[leg].translation[2] =
            (float)fmin(0.02f, it->pose[leg].translation[2] + speed * it->dt);
    return mix(tip(it, 0), tip(it, 1), 0.5).z / BONE;
}

static scene *bridged(int bridges, float feedback) {
    scene *it = curtain(2, 3);
    it->links->subdivision = bridges;
    it->links->feedback = feedback;
    return it;
}

TEST(bridges_stop_a_leg_however_fast) {
    for (int meshed = 0; meshed < 2; meshed++)
        for (int tenths = 2; tenths <= 200; tenths *= 10) {
            in_case("meshed %d, speed %g", meshed, tenths / 10.0);
            scene *it = bridged(3, 1);
            it->physics->solver.substeps = 2;
            expect_over(hem_after_leg(it, tenths / 10.0, meshed), 0.6);
            expect_near(hem_after_leg(bridged(0, 1), tenths / 10.0, meshed), 0, 1e-4);
        }
}

TEST(feedback_is_how_much_of_a_push_arrives) {
    double before = -1;
    const float feedbacks[] = {0, 0.1f, 0.5f, 1, 1.5f, 2};
    for (size_t i = 0; i < COUNT(feedbacks); i++) {
        in_case("feedback %g", feedbacks[i]);
        scene *it = bridged(3, feedbacks[i]);
        hem_after_leg(it, 0.2, false);
        run(it, 3);
        expect_under(watch_joints(it, 1).tremble, 0.01);
        double pushed = joint(it, 0, 2).z / BONE;
        if (feedbacks[i] == 0) expect_near(pushed, 0, 1e-4);
        if (feedbacks[i] == 1) expect_near(pushed, (0.02 + 0.04) / BONE + 0.23, 0.03);
        if (feedbacks[i] != 0.1f) expect_over(pushed, before + 0.005);
        before = pushed;
    }
}

TEST(a_bad_link_is_refused_by_name) {
    scene *it = curtain(2, 2);
    it->links->chains = NAMES("c0", "sleeve");
    expect_refusal(it, "links[0].chains: no chain is named 'sleeve'");
    it->links->chains = NAMES("c1", "c1");
    expect_refusal(it, "chain 'c1' to itself");
    it->links->chains = NAMES("c1");
    expect_refusal(it, "two chains or more");
    it->links->chains = NAMES("c0", "c1");
    it->links->exclude = NAMES("c0.0", "root");
    expect_refusal(it, "links[0].exclude: bone 'root'");
    it->links->exclude.count = 0;
    it->chains[1].motion = SINEW_MOTION_VRM;
    expect_refusal(it, "chain 'c1' has `vrm` motion");
    it->chains[1].motion = SINEW_MOTION_CHAIN;
    it->bones[it->first_bone[1]].parent = 1;
    expect_refusal(it, "hangs from");
}
