// Rigs in a real daemon.
#include "protocol/physics.h"
#include "reference.h"
#include "tail.h"

#include <stdio.h>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

static const sinew_document tail_physics = {.json = TAIL_PHYSICS};
static reference_character character;

static sinew_remote *create_character(sinew_client *client, reference_settings settings) {
    reference_build(&character, settings);
    sinew_writer physics = {0};
    sinew_pack_physics(&physics, &character.def.physics, SINEW_PACK_CHANGED);
    const sinew_remote_def def = {
        .bone_count = REFERENCE_BONES,
        .bones = character.bones,
        .physics = {.msgpack = physics.data, .msgpack_size = physics.size}};
    sinew_remote *rig = sinew_remote_create(client, &def, &error);
    sinew_writer_release(&physics);
    assert_done(rig);
    return rig;
}

static sinew_transform *character_poses(uint32_t frames) {
    sinew_transform *poses = calloc(frames, REFERENCE_BONES * sizeof *poses);
    for (uint32_t i = 0; i < frames; i++)
        reference_pose(&character, i, poses + i * REFERENCE_BONES);
    return poses;
}

static void simulate_here(sinew_step *step) {
    sinew_rig *rig = sinew_rig_create(&character.def, &error);
    assert_done(rig);
    sinew_team *team = sinew_team_create(1, SINEW_SIMD_AUTO, &error);
    step->state = sinew_state_create(rig, &error);
    assert_done(team && step->state && sinew_team_reserve(team, rig, &error));
    sinew_team_step(team, &step, 1);
    sinew_state_destroy(step->state);
    sinew_team_destroy(team);
    sinew_rig_destroy(rig);
}

static void a_batch_equals_the_embedded_solver(void **state) {
    enum { FRAMES = 40 };
    static sinew_transform remote[FRAMES][REFERENCE_SIMULATED], local[FRAMES][REFERENCE_SIMULATED];
    sinew_penetration remote_depths[FRAMES], local_depths[FRAMES];
    double origins[FRAMES][3] = {0};
    for (int i = 0; i < FRAMES; i++) origins[i][2] = 1e6 + 0.01 * i + (i > 30 ? 100 : 0);
    sinew_remote *rig = create_character(*state, REFERENCE_FULL);
    sinew_transform *poses = character_poses(FRAMES);
    uint32_t teleports = 0;
    const sinew_frames frames = {.dt = 1.0 / 60,
                                 .frame_count = FRAMES,
                                 .pose = poses,
                                 .origin_count = FRAMES,
                                 .origins = *origins,
                                 .transforms = *remote,
                                 .penetration = remote_depths,
                                 .teleports = &teleports};
    assert_done(sinew_remote_step(rig, &frames, &error));
    simulate_here(&(sinew_step){.dt = 1.0f / 60,
                                .frame_count = FRAMES,
                                .pose = poses,
                                .transforms = local,
                                .origin_count = FRAMES,
                                .origins = *origins,
                                .penetration = local_depths});
    assert_memory_equal(remote, local, sizeof local);
    assert_memory_equal(remote_depths, local_depths, sizeof local_depths);
    assert_int_equal(teleports, 1);
    free(poses);
}

// Far more than the sockets and the daemon's backlog hold, in both directions at once.
static void large_batches_in_flight_do_not_deadlock(void **state) {
    enum { FRAMES = 500, STEPS = 16 };
    sinew_remote *rig = create_character(*state, REFERENCE_VRM);
    sinew_transform *poses = character_poses(FRAMES);
    sinew_transform *results = calloc(FRAMES, REFERENCE_SIMULATED * sizeof *results);
    const sinew_frames frames = {1.0 / 60, FRAMES, poses, .transforms = results};
    char tags[STEPS];
    for (int i = 0; i < STEPS; i++)
        assert_done(sinew_remote_submit(rig, &frames, tags + i, &error));
    assert_true(sinew_client_unsent(*state) > 0);
    for (int i = 0; i < STEPS; i++) {
        sinew_event event;
        assert_done(sinew_client_poll(*state, -1, &event, &error));
        assert_null(event.error);
        assert_ptr_equal(event.user, tags + i);
        assert_int_equal(event.frame, (i + 1) * FRAMES);
    }
    assert_int_equal(sinew_client_unsent(*state), 0);
    free(poses);
    free(results);
}

static void events_wait_through_blocking_calls(void **state) {
    sinew_remote *first = create_tail(*state, NULL, tail_physics);
    sinew_remote *second = create_tail(*state, NULL, tail_physics);
    sinew_transform root = root_at(3), submitted[TAIL_OUTPUTS], blocking[TAIL_OUTPUTS];
    const sinew_frames step = one_frame(&root, submitted);
    assert_done(sinew_remote_submit(first, &step, first, &error));
    root.translation[0] = NAN;
    assert_done(sinew_remote_submit(first, &step, NULL, &error));
    assert_done(step_tail(second, 3, blocking));
    sinew_remote_destroy(first);

    sinew_event event;
    assert_done(sinew_client_poll(*state, 0, &event, &error));
    assert_int_equal(event.kind, SINEW_EVENT_STEP);
    assert_null(event.error);
    assert_memory_equal(submitted, blocking, sizeof blocking);
    assert_done(sinew_client_poll(*state, 0, &event, &error));
    assert_int_equal(event.error->code, SINEW_INVALID_PARAMS);
    assert_done(sinew_client_poll(*state, 0.01, &event, &error));
    assert_int_equal(event.kind, SINEW_EVENT_NONE);
}

static void snapshots_resets_and_kicks_take_effect(void **state) {
    sinew_remote *rig = create_tail(*state, NULL, tail_physics);
    sinew_transform first[TAIL_OUTPUTS], later[TAIL_OUTPUTS], again[TAIL_OUTPUTS];
    assert_done(step_tail(rig, 0, first));
    size_t size;
    void *snapshot = sinew_remote_save(rig, &size, &error);
    assert_done(snapshot && step_tail(rig, 1, later));
    assert_done(sinew_remote_restore(rig, snapshot, size, &error) && step_tail(rig, 1, again));
    assert_memory_equal(later, again, sizeof again);

    assert_done(sinew_remote_restore(rig, snapshot, size, &error));
    assert_done(sinew_remote_kick(rig, (float[]){0, 2, 0}, &error) && step_tail(rig, 1, again));
    assert_memory_not_equal(later, again, sizeof again);
    assert_refused(sinew_remote_restore(rig, snapshot, size - 1, &error), SINEW_INVALID_PARAMS, "");
    assert_done(sinew_remote_reset(rig, &error) && step_tail(rig, 0, again));
    assert_memory_equal(first, again, sizeof again);
    sinew_client_free(snapshot);
}

static void an_update_shows_in_the_description(void **state) {
    sinew_remote *rig = create_tail(*state, NULL, tail_physics);
    const sinew_rig_info *info = sinew_remote_describe(rig);
    assert_memory_equal(info->outputs, ((uint32_t[]){1, 2, 3}), 3 * sizeof(uint32_t));
    assert_int_equal(info->pose_count, 1);
    assert_int_equal(info->dummies.tip, 1);
    assert_float_equal(info->reference_length, 0.1f, 1e-6f);

    sinew_document physics = {.json = "{\"chains\": [{\"start\": \"b\", \"stifness\": 1}]}"};
    assert_refused(sinew_remote_update(rig, &physics, &error), SINEW_INVALID_PARAMS, "stifness");
    assert_int_equal(sinew_remote_describe(rig)->output_count, 3);
    physics.json = "\xef\xbb\xbf" SHORT_TAIL_PHYSICS "\r\n";
    assert_done(sinew_remote_update(rig, &physics, &error));
    assert_int_equal(sinew_remote_describe(rig)->output_count, 2);

    sinew_reply *reply = sinew_remote_get(rig, &error);
    assert_float_equal(sinew_reply_number(reply, "physics.chains.0.stiffness", 9), 0.1, 1e-6);
    assert_int_equal(sinew_reply_number(reply, "physics.chains.1.stiffness", 9), 9);
    assert_non_null(strstr(sinew_reply_json(reply), "\"start\":\"b\""));
    sinew_reply_destroy(reply);
    reply = sinew_remote_inspect(rig, &error);
    size_t size;
    assert_non_null(sinew_reply_bytes(reply, "particles.tip", &size));
    assert_int_equal(size, 6 * sizeof(float));
    sinew_reply_destroy(reply);
}

static float sag_over_floor(sinew_client *client, float height_in_step) {
    float vertices[] = {-1, -0.03f, -1, 1, -0.03f, -1, 0, -0.03f, 2};
    const sinew_document_mesh floor = {
        1, {9, 3, .vertices = vertices, .triangles = (const uint32_t[]){0, 2, 1}}};
    const sinew_document physics = {
        "{\"version\": 1, \"chains\": [{\"start\": \"a\", \"stiffness\": 0}], \"colliders\": ["
        "{\"shape\": \"sphere\", \"center\": [9, 9, 9], \"radius\": 1},"
        "{\"shape\": \"mesh\", \"name\": \"floor\", \"node\": \"Floor\"}]}",
        1, .meshes = &floor};
    sinew_remote *rig = create_tail(client, NULL, physics);
    assert_done(rig);
    vertices[1] = vertices[4] = vertices[7] = height_in_step;
    sinew_transform root = root_at(0), result[TAIL_OUTPUTS];
    sinew_frames step = one_frame(&root, result);
    step.meshes = &(sinew_mesh_frames){"floor", 1, sizeof vertices, vertices};
    step.mesh_count = height_in_step < 0;
    for (int i = 0; i < 60; i++) assert_done(sinew_remote_step(rig, &step, &error));
    return fabsf(result[0].rotation[2]);
}

static void meshes_travel_with_the_document_and_with_steps(void **state) {
    assert_true(sag_over_floor(*state, 0) < 0.15f);
    assert_true(sag_over_floor(*state, -5) > 0.5f);
}

static void bad_requests_cost_no_connection(void **state) {
    const struct {
        sinew_document physics;
        sinew_code code;
        const char *words;
    } cases[] = {
        {{.json = "{\n  \"chains\": [}"}, SINEW_INVALID_PARAMS, "line 2, column 14"},
        {{.json = "{} {}"}, SINEW_INVALID_PARAMS, "after the end"},
        {{.json = "[]"}, SINEW_INVALID_PARAMS, "expected an object"},
        {{.json = "{\"a\": [[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]}"}, SINEW_LIMIT_EXCEEDED, "deeper"},
        {{0}, SINEW_INVALID_PARAMS, "either"},
        {{"{}", 1, .meshes = &(sinew_document_mesh){0}}, SINEW_INVALID_PARAMS, "colliders[0]"},
        {{.msgpack = "\x81\xa1k", .msgpack_size = 3}, SINEW_INVALID_PARAMS, "whole"},
        {{.msgpack = "\x80\x80", .msgpack_size = 2}, SINEW_INVALID_PARAMS, "whole"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(create_tail(*state, NULL, cases[i].physics), cases[i].code, cases[i].words);
    assert_refused(sinew_client_call(*state, "nothing", NULL, &error), SINEW_UNKNOWN_METHOD, "");

    sinew_remote *rig = create_tail(*state, NULL, tail_physics);
    sinew_transform root = root_at(0), result[TAIL_OUTPUTS];
    sinew_frames step = one_frame(&root, result);
    step.frame_count = UINT32_MAX;
    assert_refused(sinew_remote_step(rig, &step, &error), SINEW_LIMIT_EXCEEDED, "at most");
    assert_done(step_tail(rig, 0, result));
}

static void the_most_frames_fit_the_daemons_limit(void **state) {
    (void)state;
    sinew_client_options options = sinew_default_client_options();
    options.daemon_flags = (const char *const[]){"--max-message", "65536", NULL};
    sinew_client *client = sinew_client_open(&options, &error);
    assert_done(client);
    assert_null(sinew_client_address(client));
    sinew_remote *rig = create_tail(client, NULL, tail_physics);
    static sinew_transform poses[1000], results[1000][TAIL_OUTPUTS];
    static sinew_penetration depths[1000];
    for (int i = 0; i < 1000; i++) poses[i] = root_at(i);
    sinew_frames step = {1.0 / 60, sinew_remote_max_frames(rig, 0), poses, .transforms = *results,
                         .penetration = depths};
    assert_in_range(step.frame_count, 400, 65536 / sizeof *results);
    assert_done(sinew_remote_step(rig, &step, &error));
    sinew_client_close(client);
}

static void a_private_daemon_ends_with_its_client(void **state) {
    assert_done(create_tail(*state, NULL, tail_physics));
    sinew_reply *stats = sinew_client_call(*state, "stats", NULL, &error);
    assert_int_equal(sinew_reply_number(stats, "rigs", 0), 1);
    sinew_reply_destroy(stats);
    char address[256];
    snprintf(address, sizeof address, "%s", sinew_client_address(*state));
    const sinew_client_options guest = {.address = address, .timeout = 60};
    sinew_client *other = sinew_client_open(&guest, &error);
    assert_done(other);
    sinew_client_close(other);

    sinew_client_close(*state);
    *state = NULL;
    assert_refused(sinew_client_open(&guest, &error), SINEW_IO, "cannot connect");
#ifndef _WIN32
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(access(address + strlen("unix:"), F_OK), -1);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        daemon_test(a_batch_equals_the_embedded_solver),
        daemon_test(large_batches_in_flight_do_not_deadlock),
        daemon_test(events_wait_through_blocking_calls),
        daemon_test(snapshots_resets_and_kicks_take_effect),
        daemon_test(an_update_shows_in_the_description),
        daemon_test(meshes_travel_with_the_document_and_with_steps),
        daemon_test(bad_requests_cost_no_connection),
        cmocka_unit_test(the_most_frames_fit_the_daemons_limit),
        daemon_test(a_private_daemon_ends_with_its_client),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
