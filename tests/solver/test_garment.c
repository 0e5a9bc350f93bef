// What garments need: surfaces, priorities, layers, and what guides a chain beside its springs.
#include "measure.h"
#include "suite.h"

#define REACH (0.23 * BONE)

// Two columns that hang 0.3 apart, with a bone "leg" behind the cloth between them.
static scene *panel(uint32_t *leg) {
    scene *it = new_scene();
    for (int side = -1; side <= 1; side += 2)
        sinew_apply_preset(add_chain(it, ROOT, V(0.15 * side, 0, 0), DOWN, 4), "cloth");
    *leg = add_bone(it, "leg", ROOT, V(0, -0.25, -0.1));
    return it;
}

static void push(scene *it, uint32_t bone, double distance, int frames) {
    for (int frame = 0; frame < frames; frame++) {
        it->pose[bone].translation[2] += (float)(distance / frames);
        step(it);
    }
}

TEST(a_surface_stops_a_ball_that_is_smaller_than_its_gaps) {
    for (int surface = 0; surface < 2; surface++)
        for (int frames = 4; frames <= 64; frames *= 4) {
            in_case("surface %d, %d frames", surface, frames);
            uint32_t leg;
            scene *it = panel(&leg);
            link_all(it)->surface = surface;
            add_sphere(it, ORIGIN, 0.02)->bone = "leg";
            step(it);
            push(it, leg, 0.15, frames);
            run(it, 3);
            vec cloth = mix(mix(joint(it, 0, 2), joint(it, 0, 3), 0.5),
                            mix(joint(it, 1, 2), joint(it, 1, 3), 0.5), 0.5);
            if (surface)
                expect_near(cloth.z, 0.05 + 0.02 + REACH, 0.15 * BONE);
            else
                expect_near(cloth.z, 0, 1e-4);
        }
}

// A hand closes on a rope that lies against a thigh, and goes right into the thigh.
static scene *pinched(int32_t priority, uint32_t *hand) {
    scene *it = chain_scene(DOWN, 5);
    sinew_apply_preset(it->chains, "cloth");
    add_rod(it, SINEW_SHAPE_CAPSULE, V(-1, -0.3, 0.1 + REACH), V(1, -0.3, 0.1 + REACH), 0.1);
    *hand = add_bone(it, "hand", ROOT, V(0, -0.3, -0.15));
    sinew_collider_def *palm = add_rod(it, SINEW_SHAPE_CAPSULE, V(-1, 0, 0), V(1, 0, 0), 0.04);
    palm->bone = "hand";
    palm->priority = priority;
    step(it);
    push(it, *hand, 0.14, 30);
    run(it, 3);
    return it;
}

TEST(the_lower_priority_lets_go_and_takes_hold_again_once_it_is_clear) {
    uint32_t hand;
    scene *it = pinched(-1, &hand);
    // It goes on past the rope's middle and back, and leaves no mark.
    for (int frame = 0; frame < 20; frame++) {
        push(it, hand, frame < 10 ? 0.005 : -0.005, 1);
        expect_at_point(joint(it, 0, 3), V(0, -0.3, 0), 0.01 * BONE);
    }
    push(it, hand, -0.14, 30);
    it->colliders[0].a[2] = it->colliders[0].b[2] = 1;
    update(it);
    push(it, hand, 0.14, 30);
    expect_over(surface_distance(it, 1, joint(it, 0, 3)), 0.15 * BONE);
    expect_over(joint(it, 0, 3).z, 0);
}

TEST(pinched_cloth_lies_still_and_does_not_spring_out) {
    uint32_t hand;
    scene *it = pinched(0, &hand);
    expect_under(watch_joints(it, 1).pace, 0.001);
    expect_under(joint(it, 0, 3).z, 0.1 + REACH);
    for (int frame = 0; frame < 30; frame++) {
        it->pose[hand].translation[2] -= 0.14f / 30;
        expect_under(watch_joints(it, it->dt).pace, 0.1);
    }
}

// Two skirts. The inner one is swung out against the outer.
static double outer_over_inner(bool layered) {
    scene *it = new_scene();
    add_ring(it, 8, 3, 0.15, 0.1);
    add_ring(it, 8, 3, 0.2, 0.1);
    it->physics->link_count = 2;
    for (uint32_t i = 0; i < 16; i++) {
        sinew_apply_preset(&it->chains[i], "cloth");
        it->chains[i].layer = layered ? 1 + (int32_t)i / 8 : 0;
        it->chains[i].wind_scale.value = i < 8;
    }
    for (int i = 0; i < 2; i++) {
        it->links[i] = sinew_default_link();
        it->links[i].closed = it->links[i].surface = true;
    }
    it->links[0].chains = NAMES("c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7");
    it->links[1].chains = NAMES("c8", "c9", "c10", "c11", "c12", "c13", "c14", "c15");
    it->physics->wind.strength = 8;
    it->physics->wind.turbulence = 0;
    run(it, 3);
    double reach[2] = {0, 0};
    for (uint32_t i = 0; i < 16; i++) reach[i / 8] = fmax(reach[i / 8], joint(it, i, 2).x);
    return reach[1] - reach[0];
}

TEST(layers_keep_their_order_without_self_collision) {
    expect_over(outer_over_inner(true), 0.2 * BONE);
    expect_under(outer_over_inner(false), 0);
}

TEST(a_chain_follows_its_share_of_a_swing_towards_it_and_none_away) {
    scene *it = new_scene();
    uint32_t thigh = add_bone(it, "thigh", ROOT, ORIGIN);
    set_tail(it, thigh, V(0, -0.4, 0));
    it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
    for (int side = 1; side >= -1; side -= 2) {
        sinew_chain_def *column = add_chain(it, ROOT, V(0, 0, 0.1 * side), DOWN, 3);
        column->stiffness.value = 0.5f;
        column->follow = LIST(sinew_follow_def, {"thigh", 0.5f});
        column->follow_count = 1;
    }
    step(it);
    set_turn(it->pose[thigh].rotation, V(1, 0, 0), -60);
    run(it, 3);
    for (uint32_t bone = 0; bone < 3; bone++) {
        expect_under(degrees_between(bone_vector(it, 0, bone), V(0, -sqrt(3), 1)), 0.5);
        expect_under(degrees_between(bone_vector(it, 1, bone), DOWN), 0.01);
    }
}

TEST(max_distance_holds_each_joint_near_its_animated_place_until_contact_says_otherwise) {
    scene *it = rope(ACROSS, 4);
    it->chains->max_distance.value = 0.5f;
    run(it, 3);
    for (uint32_t i = 1; i <= 4; i++)
        expect_between(distance(joint(it, 0, i), V(i * BONE, 0, 0)), 0.45 * BONE, 0.51 * BONE);
    scene *lifted = rope(ACROSS, 4);
    lifted->chains->max_distance.value = 0.5f;
    uint32_t floor = add_bone(lifted, "floor", -1, V(0.35, -0.2, 0));
    add_rod(lifted, SINEW_SHAPE_CAPSULE, V(0, 0, -1), V(0, 0, 1), 0.1)->bone = "floor";
    for (int frame = 0; frame < 120; frame++) {
        lifted->pose[floor].translation[1] += 0.2f / 120;
        step(lifted);
    }
    expect_over(chain_clearance(lifted, 0), -0.02 * BONE);
    expect_over(tip(lifted, 0).y, BONE);
}

TEST(a_backstop_holds_only_towards_the_body) {
    for (int way = -1; way <= 1; way += 2) {
        in_case("wind along %d", way);
        scene *it = new_scene();
        sinew_chain_def *column = add_chain(it, ROOT, V(0.15, 0, 0), DOWN, 4);
        column->stiffness.value = 0;
        column->backstop.value = 0.3f;
        it->physics->wind.strength = 5;
        it->physics->wind.turbulence = 0;
        it->physics->wind.direction[0] = (float)way;
        run(it, 6);
        expect_near(tip(it, 0).x - 0.15, way < 0 ? -0.3 * BONE : 4 * BONE * sin(atan(5 / GRAVITY)),
                    0.05 * BONE);
    }
}

static double pace;

static void dash(scene *it) { it->pose[ROOT].translation[0] = (float)(pace * (it->time - it->dt)); }

static void twirl(scene *it) {
    set_turn(it->pose[ROOT].rotation, V(0, 1, 0), pace * (it->time - it->dt));
}

// Where the tip is in the root's space, a quarter of a second into a motion.
static vec lag(void (*animate)(scene *it), double speed, float max_speed, float max_turn) {
    scene *it = chain_scene(animate == dash ? DOWN : ACROSS, 4);
    if (animate == twirl) it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
    it->chains->max_speed = max_speed;
    it->chains->max_turn = max_turn;
    it->animate = animate;
    pace = speed;
    run(it, 0.25);
    return point_into(it->placed[ROOT], tip(it, 0));
}

TEST(speed_beyond_max_speed_is_not_felt) {
    expect_at_point(lag(dash, 8, 10, -1), lag(dash, 10 * BONE, -1, -1), 0.01 * BONE);
    expect_over(distance(lag(dash, 8, -1, -1), lag(dash, 10 * BONE, -1, -1)), BONE);
}

TEST(turning_beyond_max_turn_is_not_felt) {
    vec felt = lag(twirl, 90, -1, -1);
    expect_at_point(lag(twirl, 200, -1, 90), felt, 0.01 * BONE);
    // The carried part goes by its chord, which shows at 15 degrees a frame.
    expect_at_point(lag(twirl, 900, -1, 90), felt, 0.2 * distance(lag(twirl, 900, -1, -1), felt));
}
