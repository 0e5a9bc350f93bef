// Random, plausible rigs come to rest, at any frame rate and with any count of substeps. Each is
// run once. SINEW_SEEDS=FIRST:COUNT tries other seeds, or more.
#include "measure.h"
#include "seeds.h"
#include "suite.h"

// The widest step of a joint that goes to and fro, in bones: a tenth of a millimetre.
#define CALM 0.001
#define SETTLING_SECONDS 11

#define ONE_OF(random, ...) \
    (((const double[]){__VA_ARGS__})[below(random, COUNT(((const double[]){__VA_ARGS__})))])

static void pick_settings(sinew_chain_def *chain, uint64_t *random) {
    const char *const presets[] = {"hair",  "cloth",  "cloth",  "cloth", "tail",     "accessory",
                                   "jelly", "jiggle", "spring", "skirt", "long_hair"};
    sinew_apply_preset(chain, presets[below(random, COUNT(presets))]);
    if (chance(random, 0.6)) chain->stiffness.value = (float)ONE_OF(random, 0, 0.05, 0.1, 0.3, 0.5);
    if (chance(random, 0.6)) chain->friction.value = (float)ONE_OF(random, 0, 0.1, 0.3, 0.8, 1);
}

static void add_support(scene *it, uint64_t *random, double place, uint32_t shapes) {
    double size = uniform(random, 0.06, 0.2), x = place + uniform(random, 0, 0.08);
    double y = -size - uniform(random, 0.03, 0.06);
    vec center = V(x, y, uniform(random, -0.03, 0.03)), half = V(0, 0, 0.5);
    switch (below(random, shapes)) {
    case 0: add_sphere(it, center, size); break;
    case 1: add_rod(it, SINEW_SHAPE_CAPSULE, minus(center, half), plus(center, half), size); break;
    case 2: add_box(it, center, V(size, size, 0.4)); break;
    case 3: add_rod(it, SINEW_SHAPE_CYLINDER, minus(center, half), plus(center, half), size); break;
    default: add_ball(it, center, size, 3);
    }
}

// A chain falls on one collider, or on two that overlap.
static scene *drape_over(uint64_t *random, uint32_t shapes) {
    uint32_t bones = (uint32_t)ONE_OF(random, 2, 3, 4, 6, 8, 12);
    scene *it = chain_scene(ACROSS, bones);
    pick_settings(it->chains, random);
    double place = uniform(random, 0.3, 0.75) * bones * BONE;
    for (uint32_t count = 1 + below(random, 2); count > 0; count--)
        add_support(it, random, place, shapes);
    return it;
}

static scene *drape(uint64_t *random) { return drape_over(random, 3); }

static scene *varied_drape(uint64_t *random) {
    scene *it = drape_over(random, 5);
    it->chains->shape = (sinew_volume)below(random, 4);
    it->chains->subdivision.value = (float)ONE_OF(random, 0, 0, 2);
    it->chains->collision_only = chance(random, 0.7);
    return it;
}

static scene *limited_drape(uint64_t *random) {
    scene *it = drape(random);
    if (chance(random, 0.5)) it->chains->cone_limit.value = (float)uniform(random, 15, 80);
    if (chance(random, 0.5)) it->chains->bend_limit.value = (float)uniform(random, 10, 60);
    if (chance(random, 0.25)) it->chains->max_distance.value = (float)uniform(random, 0.5, 3);
    return it;
}

static scene *pile(uint64_t *random) {
    scene *it = drape(random);
    it->physics->self_collision = true;
    for (uint32_t i = 0, count = 1 + below(random, 2); i < count; i++)
        pick_settings(add_chain(it, ROOT, V(0.12 + 0.1 * i, 0.06, -0.2), V(0, 0, BONE), 5), random);
    return it;
}

enum { LEFT_THIGH = 1, RIGHT_THIGH, HAND };

// A linked skirt round two thighs, with bridges or as a surface.
static scene *skirt(uint64_t *random, bool any_settings) {
    scene *it = new_scene();
    add_bone(it, "left", ROOT, V(-0.085, -0.08, 0));
    add_bone(it, "right", ROOT, V(0.085, -0.08, 0));
    add_bone(it, "hand", ROOT, V(0.5, -0.12, uniform(random, -0.03, 0.03)));
    for (int side = 0; side < 2; side++)
        add_rod(it, SINEW_SHAPE_CAPSULE, ORIGIN, V(0, -0.42, 0), 0.07)->bone =
            side ? "right" : "left";
    uint32_t columns = 6 + 2 * below(random, 4), rows = 2 + below(random, 4);
    float dummies = any_settings ? (float)below(random, 3) : 2;
    for (uint32_t i = 0; i < columns; i++) {
        vec out = V(cos(2 * M_PI * (i + 0.5) / columns), 0, sin(2 * M_PI * (i + 0.5) / columns));
        uint64_t alike = *random;
        sinew_chain_def *column =
            add_chain(it, ROOT, V(0.19 * out.x, 0.03, 0.14 * out.z),
                      scaled(direction(V(0.25 * out.x, -1, 0.25 * out.z)), BONE), rows);
        sinew_apply_preset(column, "cloth");
        if (any_settings) pick_settings(column, i + 1 < columns ? &alike : random);
        column->subdivision.value = dummies;
    }
    sinew_link_def *link = link_all(it);
    link->closed = true;
    link->stiffness = (float)ONE_OF(random, 0.08, 0.3, 1);
    link->subdivision = 2 + (int32_t)below(random, 4);
    link->surface = chance(random, 0.4);
    return it;
}

static double goal;

static double eased(const scene *it) {
    double share = fmin(it->time, 1);
    return goal * share * share * (3 - 2 * share);
}

static void lift_thighs(scene *it) {
    for (int bone = LEFT_THIGH; bone <= RIGHT_THIGH; bone++)
        set_turn(it->pose[bone].rotation, V(1, 0, 0), -eased(it));
}

static scene *lap(uint64_t *random) {
    scene *it = skirt(random, true);
    goal = uniform(random, 30, 90);
    it->animate = lift_thighs;
    return it;
}

static void press_hand(scene *it) { it->pose[HAND].translation[0] = (float)(0.5 - eased(it)); }

// A hand presses the skirt into a thigh, and leaves it no room.
static scene *pinch(uint64_t *random) {
    scene *it = skirt(random, false);
    sinew_collider_def *hand = add_rod(it, SINEW_SHAPE_CAPSULE, ORIGIN, V(0.1, 0.25, 0), 0.04);
    hand->bone = "hand";
    hand->priority = chance(random, 0.25) ? -1 : 0;
    goal = uniform(random, 0.3, 0.36);
    it->animate = press_hand;
    return it;
}

static void sweep(scene *(*build)(uint64_t *random), uint64_t usual_count) {
    FOR_SEEDS (seed, usual_count, 1) {
        uint64_t random = seed;
        double rate = ONE_OF(&random, 24, 25, 30, 48, 60, 90, 120, 144);
        int32_t substeps = (int32_t)ONE_OF(&random, 4, 6, 8, 8, 8, 16, 32);
        scene *it = build(&random);
        it->dt = 1 / rate;
        it->measures = false;
        it->physics->solver.substeps = substeps;
        in_case("seed %lu, %g fps, %d substeps", (unsigned long)seed, rate, substeps);
        run(it, SETTLING_SECONDS);
        expect_under(watch_joints(it, 1).jitter, CALM);
        expect_equal(it->recoveries, 0);
        free_scenes();
    }
}

TEST(a_draped_chain_comes_to_rest) { sweep(drape, 120); }
TEST(any_volume_comes_to_rest_on_any_shape) { sweep(varied_drape, 60); }
TEST(a_chain_with_limits_comes_to_rest) { sweep(limited_drape, 60); }
TEST(chains_come_to_rest_on_each_other) { sweep(pile, 30); }
TEST(a_skirt_comes_to_rest_on_a_lap) { sweep(lap, 24); }
TEST(a_pinched_skirt_comes_to_rest) { sweep(pinch, 12); }
