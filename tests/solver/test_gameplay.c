// What a game does to a rig: pins, local kicks, force zones, detail and teleport marks.
#include "measure.h"
#include "suite.h"

static void pin_tip(scene *it, vec target, float strength) {
    it->extras = (sinew_step){.sets_pins = true,
                              .pin_count = strength > 0,
                              .pins = LIST(sinew_pin, {it->first_bone[0] + it->bone_count[0] - 1,
                                                       strength,
                                                       {target.x, target.y, target.z}})};
}

static void expect_lengths(const scene *it) {
    for (uint32_t bone = 0; bone < it->bone_count[0]; bone++)
        expect_near(length(bone_vector(it, 0, bone)), BONE, 1e-5);
}

TEST(a_pin_holds_until_it_is_sent_again_and_lengths_hold) {
    scene *it = rope(DOWN, 5);
    pin_tip(it, V(0.3, -0.2, 0.1), 1);
    run(it, 3);
    expect_at_point(tip(it, 0), V(0.3, -0.2, 0.1), 0.02 * BONE);
    pin_tip(it, V(3, 0, 0), 1);
    run(it, 3);
    expect_at_point(tip(it, 0), V(5 * BONE, 0, 0), 0.1 * BONE);
    expect_lengths(it);
    pin_tip(it, ORIGIN, 0);
    run(it, 8);
    expect_at_point(tip(it, 0), V(0, -5 * BONE, 0), 0.2 * BONE);
}

TEST(a_weaker_pin_gives_more) {
    double missed = 0;
    for (int tenths = 10; tenths > 0; tenths -= 3) {
        scene *it = rope(DOWN, 5);
        pin_tip(it, V(0.3, -0.2, 0), 0.1f * (float)tenths);
        run(it, 4);
        expect_over(distance(tip(it, 0), V(0.3, -0.2, 0)), 1.2 * missed);
        missed = distance(tip(it, 0), V(0.3, -0.2, 0));
    }
}

TEST(letting_go_of_a_pin_keeps_the_speed) {
    scene *it = rope(DOWN, 3);
    slacken(it->chains);
    it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
    for (int frame = 0; frame < 30; frame++) {
        pin_tip(it, V(0.3 * sin(0.03 * frame), -0.3 * cos(0.03 * frame), 0), 1);
        step(it);
    }
    vec before = tip(it, 0);
    pin_tip(it, ORIGIN, 0);
    step(it);
    expect_near(distance(tip(it, 0), before), 0.3 * 0.03, 0.1 * 0.3 * 0.03);
}

TEST(a_stored_pin_goes_with_its_bone) {
    scene *it = rope(DOWN, 4);
    uint32_t hand = add_bone(it, "hand", ROOT, V(0.2, -0.2, 0));
    it->chains->pins = LIST(sinew_pin_def, {"c0.3", "hand", {0, 0.05f, 0}, 1});
    it->chains->pin_count = 1;
    run(it, 1);
    set_turn(it->pose[hand].rotation, V(1, 0, 0), 90);
    run(it, 1);
    expect_at_point(tip(it, 0), V(0.2, -0.2, 0.05), 0.02 * BONE);
}

// Three weightless bones that hang 0.5 apart, one frame after a kick.
static scene *kicked(sinew_kick hit) {
    scene *it = new_scene();
    sinew_error error;
    it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
    for (int i = 0; i < 3; i++) slacken(add_chain(it, ROOT, V(0.5 * i, BONE, 0), DOWN, 1));
    it->chains[2].group = "last";
    step(it);
    hit.velocity = (float[]){0, 0, 0.3f};
    require(sinew_state_kick_part(it->state, &hit, &error), &error);
    step(it);
    return it;
}

TEST(a_kick_reaches_only_its_chains_or_its_sphere) {
    scene *named = kicked((sinew_kick){.chains = NAMES("c0", "last")});
    scene *local = kicked((sinew_kick){.radius = 1});
    for (uint32_t i = 0; i < 3; i++) {
        expect_near(tip(named, i).z * 60, i == 1 ? 0 : 0.3, 0.003);
        expect_near(tip(local, i).z * 60, 0.3 * (1 - 0.5 * i), 0.003);
    }
    sinew_error error;
    expect(!sinew_state_kick_part(named->state, &(sinew_kick){.chains = NAMES("lost")}, &error));
    expect_text(error.message, "last");
}

// The sideways acceleration that a hanging bone at `at` leans against.
static vec felt_at(sinew_force_def zone, vec at) {
    scene *it = new_scene();
    sinew_chain_def *bone = add_chain(it, ROOT, minus(at, DOWN), DOWN, 1);
    bone->stiffness.value = 0;
    bone->damping.value = 0.5f;
    it->physics->forces = &zone;
    it->physics->force_count = 1;
    run(it, 4);
    vec edge = bone_vector(it, 0, 0);
    return scaled(V(edge.x, 0, edge.z), -GRAVITY / edge.y);
}

TEST(each_kind_of_zone_accelerates_its_own_way_and_only_within_its_shape) {
    const vec wanted[] = {[SINEW_FORCE_DIRECTIONAL] = V(0, 0, 1),
                          [SINEW_FORCE_RADIAL] = V(1, 0, 0),
                          [SINEW_FORCE_VORTEX] = V(0, 0, -1)};
    for (int shape = SINEW_ZONE_SPHERE; shape <= SINEW_ZONE_BOX; shape++)
        for (size_t kind = 0; kind < COUNT(wanted); kind++) {
            in_case("shape %d, kind %zu", shape, kind);
            sinew_force_def zone = {.shape = (sinew_zone_shape)shape,
                                    .kind = (sinew_force_kind)kind,
                                    .a = {0, -1, 0},
                                    .b = {0, 1, 0},
                                    .radius = 4,
                                    .half_extents = {4, 4, 4},
                                    .rotation = {0, 0, 0, 1},
                                    .strength = 1,
                                    .falloff = 0.5f,
                                    .noise_scale = 1};
            set(zone.direction, kind == SINEW_FORCE_VORTEX ? V(0, 1, 0) : V(0, 0, 1));
            expect_at_point(felt_at(zone, V(1.5, 0, 0)), wanted[kind], 0.01);
            expect_at_point(felt_at(zone, V(3, 0, 0)), scaled(wanted[kind], 0.5), 0.01);
            expect_at_point(felt_at(zone, V(4.2, 0, 0)), ORIGIN, 1e-5);
        }
}

static void set_detail(scene *it, float detail) {
    it->extras = (sinew_step){.sets_detail = true, .detail = detail};
}

TEST(less_detail_moves_alike_and_none_fades_to_the_animation_and_back) {
    scene *full = chain_scene(DOWN, 4), *cheap = chain_scene(DOWN, 4);
    full->animate = cheap->animate = sway;
    set_detail(cheap, 0.5f);
    expect_between(run_apart(full, cheap, 2), 1e-7, 0.3 * BONE);

    scene *it = rope(ACROSS, 4);
    run(it, 6);
    set_detail(it, 0);
    // The tip goes a quarter of a circle in a quarter of a second, with an ease.
    expect_under(watch_joints(it, 0.5).pace, 1.6 * 2 * M_PI / 15);
    expect(!memcmp(it->shown, it->pose, it->def.bone_count * sizeof *it->pose));
    set_detail(it, 1);
    expect_under(watch_joints(it, 0.1).pace, 0.1);
    run(it, 6);
    expect_under(tip(it, 0).y, -3.9 * BONE);
}

TEST(a_mark_makes_a_short_jump_a_teleport) {
    for (sinew_jump mark = SINEW_JUMP_NONE; mark <= SINEW_JUMP_RESET; mark++) {
        in_case("mark %d", mark);
        scene *it = chain_scene(ACROSS, 4);
        run(it, 5);
        vec hanging = tip(it, 0);
        it->pose[ROOT].translation[2] = 1;
        it->extras.teleport = mark;
        step(it);
        vec seen = point_into(it->placed[ROOT], tip(it, 0));
        expect_equal(it->teleports, mark != SINEW_JUMP_NONE);
        if (mark == SINEW_JUMP_NONE)
            expect_over(distance(seen, hanging), BONE);
        else
            expect_at_point(seen, mark == SINEW_JUMP_KEEP ? hanging : V(4 * BONE, 0, 0), 1e-4);
    }
}
