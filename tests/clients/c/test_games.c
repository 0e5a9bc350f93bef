// Worlds, the controls of a step, and the calls that do not block, against a real daemon.
#include "sinew/document.h"
#include "sinew/world.h"
#include "tail.h"

#define FLOOR "{\"colliders\": [{\"shape\": \"plane\", \"point\": [0, -0.05, 0]}]}"

static sinew_event next_event(sinew_client *client, sinew_event_kind kind, const void *user) {
    sinew_event event;
    assert_done(sinew_client_poll(client, 60, &event, &error));
    assert_int_equal(event.kind, kind);
    assert_ptr_equal(event.user, user);
    return event;
}

static sinew_reply *next_reply(sinew_client *client, const void *user) {
    sinew_event event = next_event(client, SINEW_EVENT_REPLY, user);
    if (event.error) fail_msg("%s", event.error->message);
    return event.reply;
}

static double count_of(sinew_client *client, const char *key) {
    sinew_reply *stats = sinew_client_call(client, "stats", NULL, &error);
    assert_done(stats);
    double count = sinew_reply_number(stats, key, -1);
    sinew_reply_destroy(stats);
    return count;
}

static sinew_frames controlled_frame(int frame, const sinew_transform *root,
                                     sinew_transform *results) {
    static const sinew_pin pin = {.bone = 3, .strength = 0.8f, .target = {0.2, 0.1, 0.1}};
    sinew_frames step = one_frame(root, results);
    step.teleport = frame == 10   ? SINEW_JUMP_KEEP
                    : frame == 70 ? SINEW_JUMP_RESET
                                  : SINEW_JUMP_NONE;
    step.sets_pins = frame == 20 || frame == 30;
    step.pin_count = frame == 20;
    step.pins = &pin;
    step.sets_detail = frame == 50;
    step.detail = 0.4f;
    return step;
}

static void a_world_gives_the_bytes_of_the_embedded_solver(void **state) {
    sinew_remote_def def = tail_def(TAIL_PHYSICS);
    const sinew_document level = {.json = FLOOR};
    assert_done(def.world = sinew_remote_world_create(*state, &level, &error));
    sinew_remote *remote = sinew_remote_create(*state, &def, &error);
    sinew_rig_def *rig_def = sinew_rig_def_decode(&def, &error);
    sinew_world_def *world_def = sinew_world_def_decode(&level, &error);
    assert_done(remote && rig_def && world_def);
    sinew_rig *rig = sinew_rig_create(rig_def, &error);
    sinew_world *world = sinew_world_create(world_def, &error);
    sinew_team *team = sinew_team_create(1, SINEW_SIMD_AUTO, &error);
    sinew_state *local = sinew_state_create(rig, &error);
    assert_done(sinew_state_join(local, world, &error) && sinew_team_reserve(team, rig, &error));

    const sinew_kick kick = {
        (const float[]){0, 3, 0}, {1, (const char *[]){"a"}}, {0.4, 0, 0}, 0.3f};
    for (int frame = 0; frame < 80; frame++) {
        if (frame == 40)
            assert_done(sinew_remote_kick_part(remote, &kick, &error) &&
                        sinew_state_kick_part(local, &kick, &error));
        sinew_transform root = root_at(frame), far[TAIL_OUTPUTS], near[TAIL_OUTPUTS];
        const sinew_frames sent = controlled_frame(frame, &root, far);
        assert_done(sinew_remote_world_step(def.world, sent.dt, &(sinew_rig_frames){remote, sent},
                                            1, &error));
        sinew_step step = {.state = local,
                           .dt = (float)sent.dt,
                           .frame_count = 1,
                           .pose = &root,
                           .transforms = near,
                           .teleport = sent.teleport,
                           .sets_pins = sent.sets_pins,
                           .pin_count = sent.pin_count,
                           .pins = sent.pins,
                           .sets_detail = sent.sets_detail,
                           .detail = sent.detail};
        assert_done(sinew_world_step(team, world, &(sinew_step *){&step}, 1, &error));
        assert_memory_equal(far, near, sizeof far);
    }
    sinew_state_destroy(local);
    sinew_team_destroy(team);
    sinew_world_destroy(world);
    sinew_rig_destroy(rig);
    sinew_world_def_destroy(world_def);
    sinew_rig_def_destroy(rig_def);
}

static void bad_input_to_a_world_is_named_and_changes_nothing(void **state) {
    sinew_remote_def def = tail_def(TAIL_PHYSICS);
    sinew_remote *stranger = sinew_remote_create(*state, &def, &error);
    assert_done(def.world =
                    sinew_remote_world_create(*state, &(sinew_document){.json = FLOOR}, &error));
    sinew_transform roots[] = {root_at(0), root_at(0)}, results[2][TAIL_OUTPUTS];
    sinew_rig_frames rigs[2];
    for (int i = 0; i < 2; i++)
        rigs[i] = (sinew_rig_frames){sinew_remote_create(*state, &def, &error),
                                     one_frame(&roots[i], results[i])};
#define STEP(list, count) sinew_remote_world_step(def.world, 0.01, list, count, &error)
    roots[1].scale[0] = NAN;
    assert_refused(STEP(rigs, 2), SINEW_INVALID_PARAMS, "rigs[1].pose");
    roots[1] = roots[0];
    rigs[1].frames.sets_pins = true;
    rigs[1].frames.pin_count = 1;
    rigs[1].frames.pins = &(sinew_pin){.bone = 9, .strength = 1};
    assert_refused(STEP(rigs, 2), SINEW_INVALID_PARAMS, "rigs[1].pins[0]");
    assert_refused(STEP((&(sinew_rig_frames){stranger, rigs[0].frames}), 1), SINEW_INVALID_PARAMS,
                   "rigs[0].rig");
#undef STEP
    assert_refused(
        sinew_remote_world_update(def.world, &(sinew_document){.json = "{\"wnd\": {}}"}, &error),
        SINEW_INVALID_PARAMS, "wnd");
    assert_refused(sinew_remote_world_destroy(def.world, &error), SINEW_CONFLICT, "2 rigs");
    assert_int_equal(count_of(*state, "frames"), 0);
    for (int i = 0; i < 2; i++) sinew_remote_destroy(rigs[i].rig);
    assert_done(sinew_remote_world_destroy(def.world, &error));
    assert_int_equal(count_of(*state, "worlds"), 0);
}

static void submitted_calls_do_what_blocking_ones_do(void **state) {
    sinew_client *client = *state;
    int marks[8];
    const sinew_remote_def def = tail_def(TAIL_PHYSICS);
    sinew_remote *twin = sinew_remote_create(client, &def, &error);
    sinew_remote *rig = sinew_remote_submit_create(client, &def, marks, &error);
    assert_refused(sinew_remote_submit_reset(rig, NULL, &error), SINEW_CONFLICT, "not made yet");
    next_reply(client, marks);
    assert_int_equal(sinew_remote_describe(rig)->output_count, TAIL_OUTPUTS);

    sinew_transform got[TAIL_OUTPUTS], wanted[TAIL_OUTPUTS];
    assert_done(step_tail(rig, 0, got) && step_tail(twin, 0, wanted));
    assert_done(sinew_remote_kick(twin, NULL, &error) && step_tail(twin, 1, wanted));
    assert_done(sinew_remote_submit_kick(rig, &(sinew_kick){0}, marks + 1, &error) &&
                sinew_remote_submit_save(rig, marks + 2, &error) &&
                sinew_remote_submit_reset(rig, marks + 3, &error) &&
                sinew_remote_submit_inspect(rig, marks + 4, &error) &&
                sinew_remote_submit_get(rig, marks + 5, &error));
    next_reply(client, marks + 1);
    size_t size;
    const void *snapshot = sinew_reply_bytes(next_reply(client, marks + 2), "state", &size);
    assert_done(sinew_remote_submit_restore(rig, snapshot, size, marks + 6, &error));
    next_reply(client, marks + 3);
    assert_int_equal(sinew_reply_number(next_reply(client, marks + 4), "frame", -1), 0);
    assert_int_equal(sinew_reply_number(next_reply(client, marks + 5), "physics.version", 0), 1);
    next_reply(client, marks + 6);
    assert_done(step_tail(rig, 1, got));
    assert_memory_equal(got, wanted, sizeof got);

    assert_done(sinew_client_submit_call(client, "nonsense", NULL, marks + 7, &error));
    assert_int_equal(next_event(client, SINEW_EVENT_REPLY, marks + 7).error->code,
                     SINEW_UNKNOWN_METHOD);
}

static void a_submitted_update_changes_the_outputs_in_its_turn(void **state) {
    sinew_remote *rig = create_tail(*state, NULL, (sinew_document){.json = TAIL_PHYSICS});
    sinew_transform root = root_at(0), results[TAIL_OUTPUTS];
    const sinew_frames step = one_frame(&root, results);
    assert_done(sinew_remote_submit(rig, &step, NULL, &error) &&
                sinew_remote_submit_update(rig, &(sinew_document){.json = SHORT_TAIL_PHYSICS}, rig,
                                           &error) &&
                sinew_remote_submit(rig, &step, NULL, &error) && sinew_remote_reset(rig, &error));
    assert_null(next_event(*state, SINEW_EVENT_STEP, NULL).error);
    assert_int_equal(sinew_remote_describe(rig)->output_count, 3);
    next_reply(*state, rig);
    assert_int_equal(sinew_remote_describe(rig)->output_count, 2);
    assert_int_equal(next_event(*state, SINEW_EVENT_STEP, NULL).error->code, SINEW_CONFLICT);
    assert_done(step_tail(rig, 0, results));
}

static void what_is_destroyed_while_it_is_being_made_leaves_the_daemon(void **state) {
    sinew_remote_def def = tail_def(TAIL_PHYSICS);
    def.world =
        sinew_remote_world_submit_create(*state, &(sinew_document){.json = FLOOR}, NULL, &error);
    next_reply(*state, NULL);
    sinew_remote_submit_destroy(sinew_remote_submit_create(*state, &def, NULL, &error));
    assert_done(sinew_remote_world_submit_destroy(def.world, &error));
    next_reply(*state, NULL);
    for (int asked = 0; count_of(*state, "worlds") > 0; asked++) assert_true(asked < 100000);
    assert_int_equal(count_of(*state, "rigs"), 0);
}

static void a_submitted_subscription_starts_with_its_event(void **state) {
    sinew_remote *rig = create_tail(*state, "hero", (sinew_document){.json = TAIL_PHYSICS});
    sinew_client *watcher = sinew_client_submit_open(
        &(sinew_client_options){.address = sinew_client_address(*state)}, &error);
    next_event(watcher, SINEW_EVENT_CONNECTED, NULL);
    const sinew_subscription *nobody =
        sinew_client_submit_subscribe(watcher, "nobody", NULL, &error);
    assert_int_equal(next_event(watcher, SINEW_EVENT_REPLY, NULL).error->code, SINEW_NOT_FOUND);
    sinew_client_submit_unsubscribe(watcher, nobody);
    const sinew_subscription *hero = sinew_client_submit_subscribe(watcher, "hero", rig, &error);
    next_reply(watcher, rig);
    assert_int_equal(hero->bone_count, TAIL_BONES);
    sinew_transform results[TAIL_OUTPUTS];
    assert_done(step_tail(rig, 0, results));
    assert_memory_equal(next_event(watcher, SINEW_EVENT_FRAME, NULL).transforms, results,
                        sizeof results);
    sinew_client_submit_close(watcher);
}

static void a_document_becomes_a_definition_with_its_tails(void **state) {
    (void)state;
    const sinew_remote_def tail = tail_def(NULL);
#define PARSE(text) \
    sinew_rig_def_parse("{\"version\": 1, " text "}", tail.bones, TAIL_BONES, &error)
    sinew_rig_def *def =
        PARSE("\"chains\": [{\"start\": \"a\", \"drag\": 0.25}], \"tails\": {\"c\": [0, 2, 0]}");
    assert_done(def);
    assert_true(def->physics.chains[0].drag.value == 0.25f);
    assert_true(def->bones[3].has_tail && def->bones[3].tail[1] == 2 && !tail.bones[3].has_tail);
    sinew_rig_def_destroy(def);
    assert_refused(PARSE("\"chains\": [{\"start\": \"a\", \"drag\": 7}]"), SINEW_INVALID_PARAMS,
                   "chains[0].drag");
    assert_refused(PARSE("\"chains\": [], \"tails\": {\"rot\": [0, 1, 0]}"), SINEW_INVALID_PARAMS,
                   "root");
    assert_refused(PARSE("\"chains\": [], \"tails\": {\"c\": [0, 1]}"), SINEW_INVALID_PARAMS,
                   "tails.c");
    assert_refused(PARSE("\n\"chains\" []"), SINEW_INVALID_PARAMS, "line 2");
#undef PARSE
}

int main(void) {
    const struct CMUnitTest tests[] = {
        daemon_test(a_world_gives_the_bytes_of_the_embedded_solver),
        daemon_test(bad_input_to_a_world_is_named_and_changes_nothing),
        daemon_test(submitted_calls_do_what_blocking_ones_do),
        daemon_test(a_submitted_update_changes_the_outputs_in_its_turn),
        daemon_test(what_is_destroyed_while_it_is_being_made_leaves_the_daemon),
        daemon_test(a_submitted_subscription_starts_with_its_event),
        cmocka_unit_test(a_document_becomes_a_definition_with_its_tails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
