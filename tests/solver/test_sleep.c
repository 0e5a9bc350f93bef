// A state whose input repeats falls asleep, and wakes without a jolt.
#include "internals.h"
#include "measure.h"
#include "suite.h"

enum { BALL = 5 };

static scene *draped(void) {
    scene *it = chain_scene(ACROSS, 4);
    it->chains->stiffness.value = 0.08f;
    add_bone(it, "ball", -1, V(0.25, -0.2, 0.01));
    add_rod(it, SINEW_SHAPE_CAPSULE, V(0, 0, -1), V(0, 0, 1), 0.12)->bone = "ball";
    add_bone(it, "idle", -1, ORIGIN);
    return it;
}

// A bone that nothing depends on keeps the input from repeating.
static void fidget(scene *it) { it->pose[BALL + 1].translation[0] = (float)it->time; }

static void move_root(scene *it) { it->pose[ROOT].translation[0] += 0.01f; }
static void move_ball(scene *it) { it->pose[BALL].translation[1] += 0.01f; }
static void move_origin(scene *it) { it->origin[2] += 0.01; }
static void hit(scene *it) { kick(it, V(0, 1, 0)); }

static void blow(scene *it) {
    it->physics->wind.strength = 8;
    it->physics->wind.turbulence = 0;
    set(it->physics->wind.direction, V(0, 0, 1));
    update(it);
}

static void stiffen(scene *it) {
    it->chains->stiffness.value = 0.3f;
    update(it);
}

static void pull(scene *it) {
    it->extras = (sinew_step){
        .sets_pins = true, .pin_count = 1, .pins = LIST(sinew_pin, {4, 0.3f, {0.3, 0.1, 0}})};
}

TEST(a_sleeper_answers_each_change_as_one_that_stayed_awake_does) {
    void (*const changes[])(scene *) = {move_root, move_ball, move_origin, hit,
                                        blow,      stiffen,   pull};
    for (size_t i = 0; i < COUNT(changes); i++) {
        in_case("change %zu", i);
        scene *sleeper = draped(), *awake = draped();
        awake->animate = fidget;
        expect_under(run_apart(sleeper, awake, 8), 0.005 * BONE);
        expect(is_asleep(sleeper->state) && !is_asleep(awake->state));
        changes[i](sleeper);
        changes[i](awake);
        expect_under(run_apart(sleeper, awake, sleeper->dt), 0.005 * BONE);
        expect(!is_asleep(sleeper->state));
        vec before = tip(sleeper, 0);
        expect_under(run_apart(sleeper, awake, 0.2), 0.02 * BONE);
        expect_over(distance(tip(sleeper, 0), before), 0.002 * BONE);
    }
}

TEST(what_still_swings_or_feels_gusts_stays_awake) {
    scene *swinging = rope(ACROSS, 1), *blown = draped();
    slacken(swinging->chains);
    blown->physics->wind.strength = 1;
    for (int frame = 0; frame < 600; frame++) {
        step(swinging);
        step(blown);
        expect(!is_asleep(swinging->state) && !is_asleep(blown->state));
    }
}

static void wag(scene *it) { set_turn(it->pose[1].rotation, V(0, 1, 0), 40 * sin(9 * it->time)); }

TEST(a_keyed_chain_on_a_still_body_is_never_braked) {
    scene *it = chain_scene(ACROSS, 5);
    it->chains->stiffness.value = 0.25f;
    it->chains->friction.value = 0;
    add_plane(it, V(0, -0.02, 0), V(0, 1, 0));
    it->animate = wag;
    run(it, 0.3);
    double early = watch_joints(it, 0.7).pace;
    expect_over(early, 0.1);
    run(it, 7);
    expect_over(watch_joints(it, 0.7).pace, 0.5 * early);
}

TEST(a_frame_that_only_shows_leaves_no_trace_on_a_sleeper) {
    scene *it = draped();
    run(it, 8);
    vec lying = tip(it, 0);
    set(it->pose[ROOT].scale, ORIGIN);
    it->dt = 0;
    step(it);
    it->pose[ROOT] = it->bones[ROOT].rest;
    it->dt = 1.0 / 60;
    step(it);
    expect_at_point(tip(it, 0), lying, 0);
}

// A linked skirt that lies on a ball.
static scene *seated(double seconds) {
    scene *it = new_scene();
    add_ring(it, 8, 3, 0.12, 0.3);
    sinew_link_def *link = link_all(it);
    link->closed = link->surface = true;
    uint32_t knee = add_bone(it, "knee", ROOT, V(0, -0.2, 0));
    add_sphere(it, ORIGIN, 0.08)->bone = "knee";
    it->pose[knee].translation[0] = 0.15f;
    run(it, seconds);
    return it;
}

TEST(a_reset_mark_gives_the_same_however_long_the_rig_has_sat) {
    scene *brief = seated(0.2), *lasting = seated(8);
    brief->extras.teleport = lasting->extras.teleport = SINEW_JUMP_RESET;
    expect_under(run_apart(brief, lasting, 1), 1e-5);
}

TEST(a_teleport_turns_the_ties_impulses_with_the_rig) {
    scene *plain = seated(1), *turned_round = seated(1);
    plain->extras.teleport = turned_round->extras.teleport = SINEW_JUMP_KEEP;
    set_turn(turned_round->pose[ROOT].rotation, V(0, 1, 0), 180);
    for (int frame = 0; frame < 5; frame++) {
        step(plain);
        step(turned_round);
        for (uint32_t i = 0; i < 8; i++)
            expect_at_point(point_into(turned_round->placed[ROOT], tip(turned_round, i)),
                            tip(plain, i), 1e-5);
    }
}

TEST(a_vrm_chain_sleeps_and_wakes_at_any_frame_rate) {
    const double rates[] = {24, 50, 60, 144};
    for (size_t i = 0; i < COUNT(rates); i++) {
        in_case("%g Hz", rates[i]);
        scene *pair[] = {draped(), draped()};
        for (size_t side = 0; side < 2; side++) {
            pair[side]->chains->motion = SINEW_MOTION_VRM;
            pair[side]->chains->vrm.gravity_power.value = 1;
            pair[side]->dt = 1 / rates[i];
        }
        pair[1]->animate = fidget;
        expect_under(run_apart(pair[0], pair[1], 8), 0.005 * BONE);
        expect(is_asleep(pair[0]->state) && !is_asleep(pair[1]->state));
        vec before = tip(pair[0], 0);
        move_ball(pair[0]);
        move_ball(pair[1]);
        expect_under(run_apart(pair[0], pair[1], 0.3), 0.005 * BONE);
        expect_over(distance(tip(pair[0], 0), before), 0.002 * BONE);
    }
}
