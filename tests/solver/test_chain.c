// Which bones a chain takes, where they end, and what is refused.
#include "measure.h"
#include "suite.h"

static const sinew_volume_view *volume_of(scene *it, uint32_t bone) {
    const sinew_inspection *seen = inspect(it);
    for (uint32_t i = 0; i < seen->volume_count; i++)
        if (seen->volumes[i].bone == bone) return &seen->volumes[i];
    fail_msg("bone %u has no volume", bone);
    return NULL;
}

static vec far_end(scene *it, uint32_t bone) { return get(volume_of(it, bone)->b); }

TEST(outputs_are_the_bones_from_start_to_end) {
    scene *it = chain_scene(ACROSS, 5);
    it->chains->start = "c0.1";
    it->chains->end = "c0.3";
    const sinew_rig_info *info = start(it);
    assert_int_equal(info->output_count, 3);
    for (uint32_t i = 0; i < 3; i++) expect_equal(info->outputs[i], i + 2);
    expect_at_point(far_end(it, 4), scaled(ACROSS, 4), 1e-6);
    expect_equal(info->dummies.tip, 0);
    expect_text(sinew_rig_bone_name(it->rig, 2), "c0.1");
}

TEST(l_is_the_median_of_all_bones_and_u_of_one_chain) {
    scene *it = chain_scene(V(0.1, 0, 0), 3);
    add_chain(it, ROOT, ORIGIN, V(0, 0, 0.4), 2);
    set(it->bones[ROOT].rest.scale, V(2, 2, 2));
    expect_near(start(it)->reference_length, 0.2, 1e-6);
    expect_near(volume_of(it, 1)->radius, 0.2 * 0.2, 1e-6);
    expect_near(volume_of(it, 4)->radius, 0.2 * 0.8, 1e-6);
}

TEST(a_tip_dummy_continues_its_parent_for_tip_length) {
    scene *it = chain_scene(V(0.06, 0.08, 0), 3);
    it->bones[3].has_tail = false;
    set_turn(it->bones[3].rest.rotation, V(1, 0, 0), 70);
    it->chains->tip_length = 0.5f;
    expect_equal(start(it)->dummies.tip, 1);
    expect_at_point(far_end(it, 3), scaled(V(0.06, 0.08, 0), 2.5), 1e-6);
}

TEST(a_fork_aims_at_its_tail_or_else_its_first_child) {
    for (int has_tail = 0; has_tail < 2; has_tail++) {
        scene *it = new_scene();
        uint32_t fork = add_bone(it, "fork", ROOT, ORIGIN);
        add_bone(it, "first", (int32_t)fork, V(0.1, 0, 0.05));
        uint32_t second = add_bone(it, "second", (int32_t)fork, V(0.1, 0, -0.05));
        if (has_tail) set_tail(it, fork, ACROSS);
        name_chain(it, "fork");
        expect_equal(start(it)->output_count, 3);
        expect_at_point(far_end(it, fork), V(0.1, 0, has_tail ? 0 : 0.05), 1e-6);
        run(it, 0.5);
        expect_under(it->placed[second].origin.y, -0.01);
        expect_at_point(get(volume_of(it, second)->a), it->placed[second].origin, 1e-6);
    }
}

TEST(a_chain_hangs_from_where_another_is_simulated) {
    scene *it = chain_scene(ACROSS, 2);
    add_chain(it, 2, ACROSS, DOWN, 2);
    it->chains[0].stiffness.value = it->chains[1].stiffness.value = 0;
    while (it->time < 5) {
        step(it);
        expect_at_point(far_end(it, 4), tip(it, 1), 1e-5);
    }
    expect_at_point(tip(it, 1), scaled(DOWN, 4), 0.01 * BONE);
}

TEST(a_bone_of_no_length_is_carried_along_with_a_warning) {
    scene *it = chain_scene(ACROSS, 4), *without = chain_scene(ACROSS, 3);
    it->chains->taper = without->chains->taper = false;
    set(it->bones[3].rest.translation, ORIGIN);
    it->pose[3] = it->bones[3].rest;
    assert_int_equal(start(it)->warning_count, 1);
    expect_text(start(it)->warnings[0], "'c0.1' has no length");
    run(it, 0.5);
    run(without, 0.5);
    expect_at_point(tip(it, 0), tip(without, 0), 1e-5);
    expect(!memcmp(&it->shown[2], &it->pose[2], sizeof *it->pose));
}

TEST(a_skipped_bone_rides_along_and_is_not_output) {
    scene *it = chain_scene(ACROSS, 4);
    it->chains->skip = NAMES("c0.1");
    expect_equal(start(it)->output_count, 3);
    set_turn(it->pose[2].rotation, V(0, 1, 0), 40);
    run(it, 0.5);
    expect_at_point(far_end(it, 1), joint(it, 0, 2), 1e-5);
    expect_at_point(far_end(it, 4), tip(it, 0), 1e-5);
}

TEST(bones_may_come_in_any_order) {
    scene *forwards = chain_scene(ACROSS, 3), *backwards = chain_scene(ACROSS, 3);
    for (int i = 0; i < 4; i++) {
        backwards->bones[3 - i] = forwards->bones[i];
        backwards->bones[3 - i].parent = i ? 4 - i : -1;
        backwards->pose[3 - i] = forwards->pose[i];
    }
    run(forwards, 0.5);
    run(backwards, 0.5);
    for (int i = 0; i < 4; i++)
        expect(!memcmp(&backwards->shown[3 - i], &forwards->shown[i], sizeof(sinew_transform)));
}

TEST(bones_outside_animated_stay_at_rest) {
    scene *whole = chain_scene(ACROSS, 3), *sparse = chain_scene(ACROSS, 3);
    sparse->def.animated_count = 1;
    sparse->def.animated = LIST(uint32_t, ROOT);
    whole->animate = sparse->animate = sway;
    expect_equal(start(sparse)->pose_count, 1);
    expect_equal(run_apart(whole, sparse, 1), 0);
}

TEST(a_wrong_bone_name_is_refused_with_the_nearest) {
    scene *it = chain_scene(ACROSS, 3);
    add_bone(it, "ponytail", ROOT, ACROSS);
    it->chains->start = "ponytial";
    expect_refusal(it, "chains[0].start");
    expect_refusal(it, "ponytail");
    it->chains->start = "ponytail";
    expect_refusal(it, "'c0.2' does not descend from the start");
}

TEST(a_bone_in_two_chains_is_refused) {
    scene *it = chain_scene(ACROSS, 3);
    name_chain(it, "c0.2");
    expect_refusal(it, "chains[1]: bone 'c0.2' is already in chain 'c0'");
}

TEST(a_lone_leaf_on_its_parent_is_asked_for_a_tail) {
    scene *it = new_scene();
    add_bone(it, "leaf", ROOT, ORIGIN);
    name_chain(it, "leaf");
    expect_refusal(it, "'leaf'");
    expect_refusal(it, "`tail`");
}

TEST(a_center_that_the_chain_moves_is_refused) {
    scene *it = chain_scene(ACROSS, 3);
    it->chains->center = "c0.1";
    expect_refusal(it, "chains[0].center");
}

TEST(a_broken_skeleton_is_refused) {
    scene *it = chain_scene(ACROSS, 3);
    it->bones[1].parent = 9;
    expect_refusal(it, "bones[1]");
    it->bones[1].parent = 3;
    expect_refusal(it, "c0.");
    it->bones[1].parent = ROOT;
    it->bones[2].rest.scale[1] = NAN;
    expect_refusal(it, "bones[2]");
    it->bones[2].rest.scale[1] = 1;
    it->def.animated_count = 2;
    it->def.animated = LIST(uint32_t, 2, 1);
    expect_refusal(it, "animated");
}

TEST(a_name_without_its_exporters_numbers_is_recognised) {
    scene *it = new_scene();
    add_bone(it, "b_Tail01_012", 0, DOWN);
    name_chain(it, "b_Tail1");
    expect_refusal(it, "did you mean 'b_Tail01_012'?");
}
