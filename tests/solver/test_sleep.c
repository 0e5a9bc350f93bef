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
