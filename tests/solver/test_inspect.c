// Inspections, measured penetration and kicks.
#include "measure.h"
#include "suite.h"

TEST(particles_come_by_kind_and_agree_with_the_counts) {
    scene *it = new_scene();
    for (int i = 0; i < 2; i++)
        add_chain(it, ROOT, V(0.3 * i, 0, 0), DOWN, 3)->subdivision.value = 2;
    it->bones[3].has_tail = false;
    it->chains[1].collision_only = false;
    link_all(it)->subdivision = 3;
    for (int frames = 0; frames < 3; frames++) {
        const sinew_inspection *seen = inspect(it);
        uint32_t counts[4] = {0};
        for (uint32_t i = 0; i < seen->particle_count; i++) {
            counts[seen->particles[i].kind]++;
            expect_near(seen->particles[i].radius, 0.2 * BONE, 1e-6);
        }
        expect_equal(counts[SINEW_PARTICLE_REAL], 7);
        expect_equal(counts[SINEW_PARTICLE_TIP], start(it)->dummies.tip);
        expect_equal(counts[SINEW_PARTICLE_INTER_BONE], start(it)->dummies.inter_bone);
        expect_equal(counts[SINEW_PARTICLE_BRIDGE], start(it)->dummies.bridge);
        expect_equal(start(it)->dummies.bridge, 27);
        expect_equal(seen->volume_count, 6);
        expect_text(seen->chains[1].name, "c1");
        expect_equal(seen->chains[1].solve_seconds > 0, frames > 0);
        step(it);
    }
}

TEST(colliders_are_shown_where_their_bones_put_them) {
    scene *it = chain_scene(ACROSS, 1);
    add_rod(it, SINEW_SHAPE_CAPSULE, V(1, 0, 0), V(1, 1, 0), 0.1)->radius_b = 0.2f;
    add_box(it, V(0, 2, 0), V(0.1, 0.2, 0.3));
    add_plane(it, V(0, -1, 0), V(0, 1, 0));
    for (int i = 0; i < 3; i++) it->colliders[i].bone = "root";
    it->pose[ROOT] = (sinew_transform){{1, 2, 3}, {0.6f, 0, 0, 0.8f}, {2, 2, 2}};
    it->origin[0] = 1e6;
    step(it);
    const sinew_collider_view *seen = inspect(it)->colliders;
    space root = it->placed[ROOT];
    expect_at_point(get(seen[0].b), point_from(root, V(1, 1, 0)), 1e-5);
    expect_near(seen[0].radius_b, 0.4, 1e-6);
    expect_at_point(get(seen[1].half_extents), V(0.2, 0.4, 0.6), 1e-6);
    expect_near(fabs(turns_inner(seen[1].rotation, it->pose[ROOT].rotation)), 1, 1e-6);
    expect_at_point(get(seen[2].b), direction(root.y), 1e-6);
    expect_near(point_into(root, get(seen[2].a)).y, -1, 1e-5);
}

TEST(a_contact_has_its_bone_collider_point_and_normal) {
    scene *it = chain_scene(ACROSS, 1);
    add_sphere(it, V(5, 5, 5), 1);
    add_plane(it, V(0, -0.06, 0), V(0, 1, 0));
    expect_equal(inspect(it)->contact_count, 0);
    run(it, 1);
    assert_int_equal(inspect(it)->contact_count, 1);
    const sinew_contact_view *seen = inspect(it)->contacts;
    expect_equal(seen->bone, 1);
    expect_equal(seen->collider, 1);
    expect_at_point(get(seen->point), V(tip(it, 0).x, -0.06, 0), 1e-5);
    expect_at_point(get(seen->normal), V(0, 1, 0), 1e-6);
    expect_near(seen->depth, -0.03 * BONE, 1e-4);
    expect_equal(it->penetration.depth, 0);
    expect_equal(it->penetration.bone, -1);
}

TEST(penetration_is_the_deepest_in_u_with_its_bone) {
    for (int volume = 0; volume < 3; volume++)
        for (int meshed = 0; meshed < 2; meshed++) {
            in_case("volume %d, meshed %d", volume, meshed);
            scene *it = chain_scene(DOWN, 4);
            it->chains->shape = (sinew_volume)volume;
            vec center = V(0.06, -0.25, 0);
            (void)(meshed ? add_ball(it, center, 0.05, 4) : add_sphere(it, center, 0.05));
            it->dt = 0;
            step(it);
            expect_near(it->penetration.depth, 0.1, 0.002);
            expect_equal(it->penetration.bone, 3);
        }
}

TEST(penetration_counts_an_anchor_that_the_animation_buries) {
    scene *it = chain_scene(V(0, BONE, 0), 1);
    add_plane(it, DOWN, V(0, 1, 0));
    it->physics->gravity.mode = SINEW_GRAVITY_ZERO;
    step(it);
    it->pose[0].translation[1] = (float)-BONE;
    run(it, 1);
    expect_near(it->penetration.depth, 0.2, 0.002);
    expect_equal(it->penetration.bone, 1);
}

TEST(a_kick_without_a_velocity_is_plain_to_see_at_any_size) {
    for (int motion = SINEW_MOTION_CHAIN; motion <= SINEW_MOTION_VRM; motion++)
        for (int size = 1; size <= 100; size *= 100) {
            in_case("motion %d, size %d", motion, size);
            scene *it = chain_scene(scaled(DOWN, size), 3);
            it->chains->motion = (sinew_motion)motion;
            step(it);
            sinew_state_kick(it->state, NULL);
            run(it, 0.05);
            expect_between(degrees_between(tip(it, 0), DOWN), 3, 60);
        }
}

TEST(a_kick_before_the_first_frame_is_not_lost) {
    scene *it = chain_scene(DOWN, 1);
    slacken(it->chains);
    kick(it, V(0, 0, 0.3));
    step(it);
    expect_near(tip(it, 0).z, 0.3 / 60, 1e-4);
}
