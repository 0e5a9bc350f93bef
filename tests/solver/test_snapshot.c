// Saved states. A version that has no stored snapshot yet gets one with SINEW_WRITE_FIXTURE set.
#include "measure.h"
#include "suite.h"
#include "take.h"

#include <stdlib.h>

typedef struct {
    unsigned char *bytes;
    size_t size;
} snapshot;

static snapshot save(const scene *it) {
    size_t size = sinew_state_save_size(it->state);
    snapshot made = {keep(size), size};
    sinew_state_save(it->state, made.bytes);
    return made;
}

// Gives the message of a refusal, or "".
static const char *restore(scene *it, snapshot given) {
    sinew_error *error = keep(sizeof *error);
    start(it);
    sinew_state_restore(it->state, given.bytes, given.size, error);
    return error->message;
}

// It has something for every part of a snapshot. The stored one is of this rig, so it cannot
// change.
static scene *saved_rig(void) {
    scene *it = new_scene();
    add_chain(it, ROOT, ORIGIN, ACROSS, 3)->head.simulate = true;
    add_chain(it, ROOT, V(0, 0, 0.2), ACROSS, 2)->motion = SINEW_MOTION_VRM;
    it->chains[0].subdivision.value = 1;
    it->chains[0].collision_only = false;
    it->chains[1].vrm.stiffness.value = 0.1f;
    it->chains[1].vrm.gravity_power.value = 0.3f;
    it->chains[1].vrm.hit_radius.value = 0.23f * BONE;
    sinew_collider_def *sheet = add_sheet(it, V(0, -1, 0), V(0, 0, 1), V(1, 0, 0), 1);
    sheet->name = "table";
    return it;
}

// The table is streamed higher than it was defined, and the chains come to rest on it.
static scene *settled(void) {
    scene *it = saved_rig();
    it->stream =
        (sinew_mesh_frames){"table", 1, 12 * sizeof(float),
                            LIST(float, -1, -0.1f, -1, 1, -0.1f, -1, -1, -0.1f, 1, 1, -0.1f, 1)};
    it->origin[0] = 0.25;
    run(it, 3);
    it->stream.name = NULL;
    return it;
}

static const char *stored_path(int version) {
    char *path = keep(sizeof FIXTURES + 32);
    assert_true(snprintf(path, sizeof FIXTURES + 32, FIXTURES "/version-%d.snapshot", version) > 0);
    return path;
}

static snapshot read_stored(int version) {
    FILE *file = fopen(stored_path(version), "rb");
    assert_non_null(file);
    snapshot stored = {keep(1 << 16), 0};
    stored.size = fread(stored.bytes, 1, 1 << 16, file);
    assert_int_equal(fclose(file), 0);
    return stored;
}

TEST(the_stored_snapshot_of_each_version_restores_and_goes_on_smoothly) {
    snapshot newest = save(settled());
    int last = newest.bytes[4];
    if (getenv("SINEW_WRITE_FIXTURE")) {
        FILE *file = fopen(stored_path(last), "wbx");
        assert_true(file && fwrite(newest.bytes, newest.size, 1, file) == 1 && fclose(file) == 0);
    }
    for (int version = 1; version <= last; version++) {
        in_case("version %d", version);
        scene *model = settled(), *it = saved_rig();
        snapshot stored = read_stored(version);
        expect_equal(stored.bytes[4], version);
        assert_string_equal(restore(it, stored), "");
        expect_equal(sinew_state_frame(it->state), 180);
        sinew_state_origin(it->state, it->origin);
        expect_under(run_apart(it, model, it->dt), 0.2 * BONE);
        expect_under(watch_joints(it, 0.5).pace, 0.02);
        expect_under(run_apart(it, model, 0.5), 0.2 * BONE);
    }
}

TEST(a_snapshot_survives_tuning) {
    scene *model = settled(), *it = saved_rig();
    it->chains[0].stiffness.value = 0.11f;
    it->chains[1].motion = SINEW_MOTION_CHAIN;
    it->physics->solver.substeps = 5;
    add_sphere(it, V(0, 1, 0), 0.1)->bone = "c0.2";
    assert_string_equal(restore(it, save(model)), "");
    it->origin[0] = model->origin[0];
    expect_under(run_apart(it, model, it->dt), 0.05 * BONE);
}

TEST(a_snapshot_of_another_rig_is_refused) {
    snapshot given = save(settled());
    for (int change = 0; change < 4; change++) {
        scene *it = saved_rig();
        if (change == 0) it->chains->subdivision.value = 2;
        if (change == 1) it->chains->end = "c0.1";
        if (change == 2) it->physics->chain_count = 1;
        if (change == 3) add_bone(it, "hat", ROOT, ORIGIN);
        expect_text(restore(it, given), "another rig");
    }
}

TEST(a_newer_snapshot_is_refused_by_its_version) {
    snapshot given = save(settled());
    given.bytes[4] = 3;
    expect_text(restore(saved_rig(), given), "version 3");
}

TEST(a_cut_or_damaged_snapshot_is_refused_and_changes_nothing) {
    scene *it = saved_rig(), *twin = saved_rig();
    snapshot given = save(settled());
    run_apart(it, twin, 0.1);
    for (size_t at = 0; at < given.size; at++) {
        expect_text(restore(it, (snapshot){keep_copy(given.bytes, at), at}), "state: ");
        given.bytes[at] ^= 1U << at % 8;
        expect_text(restore(it, given), "state: ");
        given.bytes[at] ^= 1U << at % 8;
    }
    expect_equal(run_apart(it, twin, 0.2), 0);
}

TEST(whatever_passes_the_checksum_gives_finite_output) {
    const float values[] = {NAN, 3e38f, -1, 0, 1e-40f};
    snapshot good = save(settled());
    scene *it = saved_rig();
    for (size_t at = 16; at < good.size - 8; at += sizeof(float))
        for (size_t i = 0; i < COUNT(values); i++) {
            in_case("%g at byte %zu", values[i], at);
            snapshot given = {keep_copy(good.bytes, good.size), good.size};
            memcpy(given.bytes + at, &values[i], sizeof(float));
            uint64_t checksum = digest(0, given.bytes, given.size - 8);
            memcpy(given.bytes + given.size - 8, &checksum, 8);
            expect(!strstr(restore(it, given), "checksum"));
            step(it);
            for (uint32_t bone = 1; bone < it->def.bone_count; bone++) {
                expect_near(turns_inner(it->shown[bone].rotation, it->shown[bone].rotation), 1,
                            1e-4);
                expect(isfinite(length(it->placed[bone].origin)));
            }
        }
}

TEST(a_skinned_joint_that_is_scaled_to_nothing_restores_exactly) {
    scene *pair[2] = {rope(ACROSS, 3), rope(ACROSS, 3)};
    for (int i = 0; i < 2; i++) {
        uint32_t hidden = add_bone(pair[i], "hidden", ROOT, V(-1, -0.1, -1));
        sinew_collider_def *sheet = add_sheet(pair[i], DOWN, V(0, 0, 1), V(1, 0, 0), 1);
        skin_to(sheet, ROOT);
        ((uint32_t *)sheet->mesh.joints)[0] = hidden;
        set(pair[i]->pose[hidden].scale, ORIGIN);
        pair[i]->animate = sway;
    }
    run(pair[0], 1);
    assert_string_equal(restore(pair[1], save(pair[0])), "");
    pair[1]->time = pair[0]->time;
    expect_equal(run_apart(pair[0], pair[1], 0.5), 0);
}

// The vertices come in a frame that only shows, and the next frame sweeps to them.
static scene *after_showing_a_shift(vec shift) {
    scene *it = rope(ACROSS, 5);
    sinew_collider_def *ball = add_ball(it, V(0.25, -0.2, 0.01), 0.15, 24);
    ball->name = "ball";
    run(it, 0.5);
    size_t bytes = ball->mesh.vertices_count * sizeof(float);
    float *vertices = keep(bytes);
    for (uint32_t i = 0; i < ball->mesh.vertices_count; i += 3)
        set(vertices + i, plus(get(ball->mesh.vertices + i), shift));
    it->stream = (sinew_mesh_frames){"ball", 1, bytes, vertices};
    it->extras.teleport = SINEW_JUMP_KEEP;
    it->dt = 0;
    step(it);
    it->stream.name = NULL;
    it->dt = 1.0 / 60;
    return it;
}

TEST(a_mesh_streamed_under_a_teleport_mark_restores_exactly) {
    const vec shifts[] = {V(0.05, 0, 0), V(0, 0.05, 0), V(0, -0.05, 0), V(0, 0, -0.05)};
    for (size_t i = 0; i < COUNT(shifts); i++) {
        in_case("shift %zu", i);
        scene *kept = after_showing_a_shift(shifts[i]), *loaded = after_showing_a_shift(shifts[i]);
        reload(loaded);
        expect_equal(run_apart(kept, loaded, 0.1), 0);
    }
}

TEST(a_frame_that_only_shows_leaves_no_trace_on_a_restored_skin) {
    scene *pair[2] = {rope(ACROSS, 3), rope(ACROSS, 3)};
    for (int i = 0; i < 2; i++) {
        scene *it = pair[i];
        uint32_t corner = add_bone(it, "corner", ROOT, ORIGIN);
        sinew_collider_def *sheet = add_sheet(it, DOWN, V(0, 0, 1), V(1, 0, 0), 1);
        skin_to(sheet, corner);
        ((uint32_t *)sheet->mesh.joints)[0] = ROOT;
        run(it, 0.5);
        if (i) reload(it);
        it->pose[corner].translation[1] = 0.05f;
        it->dt = 0;
        step(it);
        it->dt = 1.0 / 60;
    }
    expect_equal(run_apart(pair[0], pair[1], 0.2), 0);
}
