// Updates to a running rig.
#include "measure.h"
#include "suite.h"

static scene *swinging_cape(void) {
    scene *it = new_scene();
    for (int i = 0; i < 3; i++) add_chain(it, ROOT, V(0, 0, 0.15 * i), DOWN, 4);
    link_all(it);
    it->animate = sway;
    run(it, 1.3);
    return it;
}

static void change(scene *it, int which) {
    sinew_chain_def *chain = &it->chains[1];
    switch (which) {
    case 0: chain->stiffness.value = 0.12f; break;
    case 1: chain->subdivision.value = 2; break;
    case 2:
        chain->subdivision.value = 3;
        chain->collision_only = false;
        break;
    case 3: it->links->subdivision = 4; break;
    case 4: it->physics->link_count = 0; break;
    case 5: it->physics->solver.substeps = 20; break;
    case 6: it->physics->self_collision = true; break;
    case 7: chain->motion = SINEW_MOTION_SPRING; break;
    case 8: chain->head.simulate = true; break;
    case 9: chain->stretch.value = 0.3f; break;
    case 10: it->physics->wind.strength = 2; break;
    case 11: chain->bend_limit.value = 170; break;
    case 12: chain->shape = SINEW_VOLUME_BOX; break;
    case 13: add_sphere(it, V(1, 1, 1), 0.1)->bone = "c0.3"; break;
    default: it->physics->link_count = 0; chain->motion = SINEW_MOTION_VRM;
    }
}

TEST(an_update_gives_no_jolt) {
    for (int which = 0; which < 15; which++) {
        in_case("change %d", which);
        scene *it = swinging_cape(), *twin = swinging_cape(), *before = swinging_cape();
        change(it, which);
        update(it);
        double apart = run_apart(it, twin, it->dt);
        expect_under(apart / scenes_distance(twin, before), which < 14 ? 0.25 : 1);
    }
}

TEST(dummies_come_and_go_while_the_real_joints_move_on) {
    scene *it = swinging_cape(), *twin = swinging_cape();
    for (int count = 1; count < 10; count++) {
        it->chains->subdivision.value = (float)(count % 4);
        it->chains->collision_only = false;
        update(it);
        expect_equal(start(it)->dummies.inter_bone, 4 * (count % 4));
        expect_under(run_apart(it, twin, it->dt), 0.15 * BONE);
    }
}

TEST(bones_that_stay_simulated_keep_their_motion) {
    scene *it = chain_scene(ACROSS, 4);
    add_chain(it, ROOT, V(0, 0, 1), ACROSS, 3);
    scene *twin = chain_scene(ACROSS, 4);
    run(it, 0.1);
    run(twin, 0.1);
    it->physics->chain_count = 1;
    update(it);
    expect_equal(start(it)->output_count, 4);
    expect_equal(run_apart(it, twin, 0.05), 0);
    it->chains->end = "c0.2";
    update(it);
    run_apart(it, twin, it->dt);
    expect_at_point(joint(it, 0, 3), joint(twin, 0, 3), 0.01 * BONE);
    it->chains->end = "c0.3";
    update(it);
    run_apart(it, twin, it->dt);
    expect_at_point(joint(it, 0, 3), joint(twin, 0, 3), 0.15 * BONE);
}

TEST(a_mesh_named_without_geometry_keeps_its_own) {
    scene *it = chain_scene(ACROSS, 3);
    add_sheet(it, DOWN, V(0, 0, 1), V(1, 0, 0), 2)->name = "table";
    step(it);
    it->colliders->mesh = (sinew_mesh_def){0};
    update(it);
    run(it, 1);
    expect_near(tip(it, 0).y, -0.77 * BONE, 0.01 * BONE);
    it->colliders->name = "another";
    sinew_error error;
    expect(!sinew_rig_revise(it->rig, it->physics, it->def.limits, &error));
    expect_text(error.message, "colliders[0].vertices");
}

TEST(a_state_moves_only_to_a_revision_of_its_rig) {
    scene *it = chain_scene(ACROSS, 3), *other = chain_scene(ACROSS, 3);
    start(it);
    start(other);
    sinew_error error;
    expect(!sinew_state_rebind(it->state, other->rig, &error));
    expect_text(error.message, "no revision");
}
