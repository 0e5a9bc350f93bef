// A client whose daemon dies goes on with the next one.
#include "clients/c/link.h"
#include "tail.h"

// A daemon that a test can kill, at an address that stays.
static char address[SINEW_ADDRESS_TEXT_SIZE];
static sinew_client *owner;

static void start_daemon(void) {
    sinew_client_options options = sinew_default_client_options();
    options.daemon_flags = (const char *[]){"--listen", address, NULL};
    assert_done(owner = sinew_client_open(&options, &error));
}

static sinew_event await(sinew_client *client, sinew_event_kind kind) {
    sinew_event event;
    do {
        assert_done(sinew_client_poll(client, 60, &event, &error));
        assert_int_not_equal(event.kind, SINEW_EVENT_NONE);
    } while (event.kind != kind);
    return event;
}

static void kill_daemon(sinew_client *client) {
    sinew_client_submit_close(owner);
    assert_int_equal(await(client, SINEW_EVENT_LOST).error->code, SINEW_IO);
}

static sinew_client *open_client(uint32_t snapshot_frames) {
    assert_true(sinew_invent_address(address));
    start_daemon();
    const sinew_client_options options = {
        .address = address, .reconnect = true, .snapshot_frames = snapshot_frames};
    sinew_client *client = sinew_client_open(&options, &error);
    assert_done(client);
    return client;
}

#define MESH(geometry) "{\"shape\": \"mesh\", \"name\": \"m\"" geometry "}"
#define GEOMETRY(y) ", \"vertices\": [-9," y ",-9, 9," y ",-9, 0," y ",9], \"triangles\": [0, 2, 1]"
#define CHAIN(drag) \
    "{\"version\": 1, \"chains\": [{\"start\": \"a\", \"stiffness\": 0, \"drag\": " drag "}], "

// Both have meshes that were last named without their geometry.
static sinew_remote *create_updated(sinew_client *client) {
    sinew_remote_def def = tail_def(CHAIN("0") "\"colliders\": [" MESH(GEOMETRY("-0.2")) "]}");
    const sinew_document level = {.json = "{\"colliders\": [" MESH(GEOMETRY("-0.1")) "]}"};
    assert_done(def.world = sinew_remote_world_create(client, &level, &error));
    sinew_remote *rig = sinew_remote_create(client, &def, &error);
    assert_done(rig);
    const sinew_document windy = {.json = "{\"wind\": {\"strength\": 3}}"};
    const sinew_document kept = {.json = "{\"colliders\": [" MESH("") "]}"};
    const sinew_document tuned = {.json = CHAIN("0.1") "\"colliders\": [" MESH("") "]}"};
    assert_done(sinew_remote_world_update(def.world, &windy, &error) &&
                sinew_remote_world_update(def.world, &kept, &error) &&
                sinew_remote_update(rig, &tuned, &error));
    assert_false(
        sinew_remote_update(rig, &(sinew_document){.json = CHAIN("9") "\"links\": []}"}, &error));
    return rig;
}

static void with_a_snapshot_of_the_last_frame_no_byte_changes(void **state) {
    sinew_client *client = open_client(1);
    sinew_remote *rig = create_updated(client), *twin = create_updated(*state);
    for (int frame = 0; frame < 90; frame++) {
        if (frame % 30 == 29) {
            // It is answered after the snapshot.
            sinew_reply_destroy(sinew_remote_get(rig, &error));
            kill_daemon(client);
            start_daemon();
            // The second time, it is the blocking call that reconnects.
            if (frame < 30) await(client, SINEW_EVENT_CONNECTED);
        }
        sinew_transform got[TAIL_OUTPUTS], wanted[TAIL_OUTPUTS];
        assert_done(step_tail(rig, frame, got) && step_tail(twin, frame, wanted));
        assert_memory_equal(got, wanted, sizeof got);
    }
    sinew_client_close(client);
    sinew_client_close(owner);
}

static void what_happened_during_the_gap_is_made_up_for(void **state) {
    (void)state;
    sinew_client *client = open_client(10);
    sinew_remote *rig = create_tail(client, "hero", (sinew_document){.json = TAIL_PHYSICS});
    sinew_remote *doomed = create_tail(client, NULL, (sinew_document){.json = TAIL_PHYSICS});
    sinew_transform root = root_at(0), results[TAIL_OUTPUTS];
    uint32_t teleports;
    sinew_frames step = one_frame(&root, results);
    step.sets_pins = true;
    step.pin_count = 1;
    step.pins = &(sinew_pin){.bone = 3, .strength = 1, .target = {0.1, 0.3, 0}};
    for (int frame = 0; frame < 60; frame++) assert_done(sinew_remote_step(rig, &step, &error));
    assert_true(results[0].rotation[2] > 0.3f); // it points up

    kill_daemon(client);
    sinew_remote_destroy(doomed);
    step.pin_count = 0;
    assert_refused(sinew_remote_submit(rig, &step, NULL, &error), SINEW_IO, "");
    assert_refused(sinew_remote_reset(rig, &error), SINEW_IO, "cannot connect");
    start_daemon();
    await(client, SINEW_EVENT_CONNECTED);

    // It goes on from the snapshot, is carried to where its owner now is, and has been let go.
    root.translation[0] = 0.2f;
    step.sets_pins = false;
    step.teleports = &teleports;
    assert_done(sinew_remote_submit(rig, &step, NULL, &error));
    assert_in_range(await(client, SINEW_EVENT_STEP).frame, 51, 61);
    assert_int_equal(teleports, 1);
    assert_true(results[0].rotation[2] > 0.3f);
    for (int frame = 0; frame < 200; frame++) assert_done(sinew_remote_step(rig, &step, &error));
    assert_true(results[0].rotation[2] < 0);
    sinew_reply *stats = sinew_client_call(client, "stats", NULL, &error);
    assert_int_equal(sinew_reply_number(stats, "rigs", 0), 1);
    sinew_reply_destroy(stats);
    sinew_client_close(client);
    sinew_client_close(owner);
}

static void a_client_that_is_opened_first_waits_for_its_daemon(void **state) {
    (void)state;
    assert_true(sinew_invent_address(address));
    sinew_client *client =
        sinew_client_submit_open(&(sinew_client_options){.address = address}, &error);
    assert_done(client);
    assert_non_null(strstr(await(client, SINEW_EVENT_LOST).error->message, address));
    sinew_event event;
    assert_done(sinew_client_poll(client, 0.2, &event, &error));
    assert_int_equal(event.kind, SINEW_EVENT_NONE); // the same cause is told once
    start_daemon();
    await(client, SINEW_EVENT_CONNECTED);

    sinew_remote *rig = create_tail(owner, "hero", (sinew_document){.json = TAIL_PHYSICS});
    assert_done(rig && sinew_client_subscribe(client, "hero", &error));
    sinew_client_submit_close(owner);
    assert_done(sinew_client_submit_call(client, "stats", NULL, client, &error));
    event = await(client, SINEW_EVENT_REPLY);
    assert_true(event.user == client && event.error->code == SINEW_IO);
    await(client, SINEW_EVENT_CLOSED);
    start_daemon(); // its exit removes the socket
    sinew_client_close(owner);
    sinew_client_close(client);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        daemon_test(with_a_snapshot_of_the_last_frame_no_byte_changes),
        cmocka_unit_test(what_happened_during_the_gap_is_made_up_for),
        cmocka_unit_test(a_client_that_is_opened_first_waits_for_its_daemon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
