// Rigs in a world meet its colliders and each other's shared ones.
#include "internals.h"
#include "measure.h"
#include "suite.h"

// A world of the colliders and the wind that `model` holds.
static sinew_world *world_like(const scene *model) {
    sinew_world_def def = sinew_default_world();
    sinew_error error;
    def.colliders = model->colliders;
    def.collider_count = model->physics->collider_count;
    def.wind = model->physics->wind;
    sinew_world *world = sinew_world_create(&def, &error);
    require(world, &error);
    return world;
}

static void join(scene *it, sinew_world *world) {
    sinew_error error;
    start(it);
    require(sinew_state_join(it->state, world, &error), &error);
}

static void end_world(sinew_world *world) {
    free_scenes();
    sinew_world_destroy(world);
}

TEST(a_worlds_floor_and_wind_act_as_a_rigs_own) {
    for (int meshed = 0; meshed < 2; meshed++) {
        in_case("meshed %d", meshed);
        scene *own = rope(ACROSS, 4), *guest = rope(ACROSS, 4), *aloof = rope(ACROSS, 4);
        if (meshed)
            add_sheet(own, V(0, -0.15, 0), V(0, 0, 1), V(1, 0, 0), 8);
        else
            add_plane(own, V(0, -0.15, 0), V(0, 1, 0));
        own->physics->wind.strength = 1;
        own->physics->wind.turbulence = 0;
        guest->chains->colliders = (sinew_names){0, LIST(const char *, "")};
        aloof->chains->world = false;
        sinew_world *world = world_like(own);
        join(guest, world);
        join(aloof, world);
        expect_under(run_apart(own, guest, 1), 0.01 * BONE);
        run(aloof, 1);
        expect_under(tip(aloof, 0).y, -0.25);
        end_world(world);
    }
}

// A walker's ball goes through the place where another rig's rope hangs.
static vec after_passing(bool shared, bool walker_first, double seconds_asleep) {
    scene *hanging = rope(DOWN, 4), *walker = new_scene();
    hanging->chains->damping.value = 0.3f;
    sinew_collider_def *ball = add_sphere(walker, V(-0.3, -0.3, 0), 0.1);
    ball->bone = "root";
    ball->shared = shared;
    sinew_world *world = world_like(new_scene());
    join(hanging, world);
    join(walker, world);
    scene *const both[] = {walker_first ? walker : hanging, walker_first ? hanging : walker};
    for (int frame = 0; frame < 1 + 60 * seconds_asleep; frame++) step_together(world, both, 2);
    expect_equal(is_asleep(hanging->state), seconds_asleep > 0);
    for (int frame = 0; frame < 60; frame++) {
        walker->pose[ROOT].translation[0] += 0.3f / 60;
        step_together(world, both, 2);
    }
    vec found = joint(hanging, 0, 3);
    end_world(world);
    return found;
}

TEST(a_shared_collider_pushes_a_neighbour_and_wakes_it_in_any_order) {
    vec pushed = after_passing(true, false, 0);
    expect_near(distance(pushed, V(0, -0.3, 0)), 0.1 + 0.23 * BONE, 0.1 * BONE);
    expect_at_point(after_passing(true, true, 0), pushed, 0);
    expect_at_point(after_passing(true, true, 2), pushed, 0.01 * BONE);
    expect_at_point(after_passing(false, false, 0), V(0, -0.3, 0), 1e-6);
}

static void breathe(scene *it) {
    it->pose[ROOT].translation[1] = (float)(0.002 * sin(2 * it->time));
}

static double swing_after_blow(double seconds_idle) {
    scene *idler = rope(DOWN, 5), *walker = new_scene();
    sinew_collider_def *ball = add_sphere(walker, V(-1, -0.3, 0), 0.12);
    ball->bone = "root";
    ball->shared = true;
    idler->animate = breathe;
    sinew_world *world = world_like(new_scene());
    join(idler, world);
    join(walker, world);
    double furthest = 0;
    for (int frame = -(int)(60 * seconds_idle); frame < 60; frame++) {
        if (frame >= 0 && frame < 20) walker->pose[ROOT].translation[0] += 0.05f;
        step_together(world, (scene *const[]){idler, walker}, 2);
        furthest = fmax(furthest, tip(idler, 0).x);
    }
    end_world(world);
    return furthest;
}

TEST(a_neighbours_blow_moves_a_rig_that_has_long_idled_as_it_does_any) {
    expect_near(swing_after_blow(2 * M_PI), swing_after_blow(0.1), 0.1 * BONE);
}

// A ball on the bone "hand", in one mesh with two triangles on the root that bound all its way.
static uint32_t add_hand_in_wide_mesh(scene *it) {
    const float corners[] = {-1, -1, -1, -1, -0.9f, -1, -0.9f, -1, -1,
                             1,  1,  1,  1,  0.9f,  1,  0.9f,  1,  1};
    enum { ADDED = 6 };
    uint32_t hand = add_bone(it, "hand", ROOT, ORIGIN);
    sinew_collider_def *body = add_ball(it, V(-0.3, -0.3, 0.01), 0.1, 3);
    sinew_mesh_def *def = &body->mesh;
    uint32_t first = def->vertices_count / 3;
    float *vertices = keep(def->vertices_count * sizeof(float) + sizeof corners);
    uint32_t *triangles = keep((def->triangles_count + ADDED) * sizeof *triangles);
    memcpy(vertices, def->vertices, def->vertices_count * sizeof(float));
    memcpy(vertices + def->vertices_count, corners, sizeof corners);
    memcpy(triangles, def->triangles, def->triangles_count * sizeof *triangles);
    for (uint32_t i = 0; i < ADDED; i++) triangles[def->triangles_count++] = first + i;
    def->vertices = vertices;
    def->vertices_count += COUNT(corners);
    def->triangles = triangles;
    skin_to(body, hand);
    for (uint32_t i = 0; i < ADDED; i++) ((uint32_t *)def->joints)[first + i] = ROOT;
    body->shared = true;
    return hand;
}

TEST(a_limb_that_moves_within_its_meshs_bounds_wakes_a_neighbour) {
    for (int vrm = 0; vrm < 2; vrm++) {
        in_case("vrm %d", vrm);
        scene *hanging = rope(DOWN, 4), *owner = new_scene();
        hanging->chains->damping.value = 0.3f;
        if (vrm) hanging->chains->motion = SINEW_MOTION_VRM;
        hanging->chains->vrm.hit_radius.value = 0.02f;
        uint32_t hand = add_hand_in_wide_mesh(owner);
        sinew_world *world = world_like(new_scene());
        join(hanging, world);
        join(owner, world);
        for (int frame = -180; frame < 60; frame++) {
            if (frame == 0) expect(is_asleep(hanging->state));
            if (frame >= 0) owner->pose[hand].translation[0] += 0.3f / 60;
            step_together(world, (scene *const[]){hanging, owner}, 2);
        }
        expect_over(distance(joint(hanging, 0, 3), V(0, -0.3, 0.01)), 0.1);
        end_world(world);
    }
}

TEST(a_neighbour_sleeps_on_when_a_reshaped_colliders_owner_is_restored) {
    scene *sleeper = chain_scene(ACROSS, 4), *owner = new_scene();
    sinew_collider_def *shape = add_box(owner, V(0.25, -0.3, 0.2), V(0.05, 0.05, 0.05));
    shape->shared = true;
    sinew_world *world = world_like(new_scene());
    join(sleeper, world);
    join(owner, world);
    scene *const both[] = {sleeper, owner};
    step_together(world, both, 2);
    shape->shape = SINEW_SHAPE_SPHERE;
    shape->radius = 0.05f;
    update(owner);
    for (int frame = 0; frame < 600; frame++) step_together(world, both, 2);
    expect(is_asleep(sleeper->state));
    reload(owner);
    join(owner, world);
    step_together(world, both, 2);
    expect(is_asleep(sleeper->state));
    end_world(world);
}

TEST(a_still_owners_mesh_holds_a_neighbour_though_one_joint_is_hidden) {
    scene *lying = rope(ACROSS, 3), *owner = new_scene();
    uint32_t hidden = add_bone(owner, "hidden", ROOT, V(-1, -0.1, -1));
    sinew_collider_def *sheet = add_sheet(owner, DOWN, V(0, 0, 1), V(1, 0, 0), 4);
    skin_to(sheet, ROOT);
    ((uint32_t *)sheet->mesh.joints)[0] = hidden;
    sheet->shared = true;
    set(owner->pose[hidden].scale, ORIGIN);
    sinew_world *world = world_like(new_scene());
    join(lying, world);
    join(owner, world);
    for (int frame = 0; frame < 180; frame++)
        step_together(world, (scene *const[]){lying, owner}, 2);
    expect_over(tip(lying, 0).y, -0.1);
    end_world(world);
}

TEST(a_shared_mesh_that_is_swapped_within_its_bounds_wakes_a_neighbour) {
    scene *sleeper = rope(DOWN, 4), *owner = new_scene();
    sinew_collider_def *ball = add_ball(owner, V(0.2, -0.2, 0), 0.1, 3);
    ball->shared = true;
    sinew_world *world = world_like(new_scene());
    join(sleeper, world);
    join(owner, world);
    scene *const both[] = {sleeper, owner};
    for (int frame = 0; frame < 120; frame++) step_together(world, both, 2);
    expect(is_asleep(sleeper->state));
    ball->mesh.triangles_count -= 3;
    update(owner);
    step_together(world, both, 2);
    expect(!is_asleep(sleeper->state));
    end_world(world);
}

static void spin_in_place(scene *it) { set_turn(it->pose[1].rotation, V(1, 0, 0), 360 * it->time); }

TEST(a_box_that_spins_in_place_keeps_an_idling_neighbour_from_settling) {
    for (int spins = 0; spins < 2; spins++) {
        in_case("spins %d", spins);
        scene *idler = rope(DOWN, 4), *owner = new_scene();
        add_bone(owner, "axle", ROOT, V(0.2, -0.2, 0));
        sinew_collider_def *wheel = add_box(owner, ORIGIN, V(0.05, 0.1, 0.1));
        wheel->bone = "axle";
        wheel->shared = true;
        idler->animate = breathe;
        if (spins) owner->animate = spin_in_place;
        sinew_world *world = world_like(new_scene());
        join(idler, world);
        join(owner, world);
        for (int frame = 0; frame < 180; frame++)
            step_together(world, (scene *const[]){idler, owner}, 2);
        expect_equal(is_lively(idler->state), spins);
        end_world(world);
    }
}
