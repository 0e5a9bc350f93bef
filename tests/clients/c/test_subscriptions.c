// One client watches another's rig in a real daemon.
#include "tail.h"

static sinew_client *join(const sinew_client *owner) {
    sinew_client_options options = sinew_default_client_options();
    options.address = sinew_client_address(owner);
    sinew_client *viewer = sinew_client_open(&options, &error);
    assert_done(viewer);
    return viewer;
}

static sinew_event expect(sinew_client *viewer, sinew_event_kind kind) {
    sinew_event event;
    assert_done(sinew_client_poll(viewer, kind == SINEW_EVENT_NONE ? 0 : 60, &event, &error));
    assert_int_equal(event.kind, kind);
    return event;
}

// Makes the viewer take in all that was sent to it, without polling.
static void catch_up(sinew_client *viewer) {
    sinew_reply_destroy(sinew_client_call(viewer, "rig.list", NULL, &error));
}

static void events_follow_the_rig_in_order(void **state) {
    sinew_client *viewer = join(*state);
    assert_refused(sinew_client_subscribe(viewer, "尾", &error), SINEW_NOT_FOUND, "");
    sinew_remote *rig = create_tail(*state, "尾", (sinew_document){.json = TAIL_PHYSICS});
    const sinew_subscription *tail = sinew_client_subscribe(viewer, "尾", &error);
    assert_done(tail);
    assert_refused(sinew_client_subscribe(viewer, "尾", &error), SINEW_CONFLICT, "already");
    assert_int_equal(tail->bone_count, TAIL_BONES);
    assert_string_equal(tail->bones[3].name, "c");
    assert_int_equal(tail->animated_count, 1);

    sinew_transform root = root_at(5), before[TAIL_OUTPUTS], after[2];
    sinew_frames step = one_frame(&root, before);
    step.origin_count = 1;
    step.origins = (const double[]){1e9, 2, 3};
    assert_done(sinew_remote_step(rig, &step, &error));
    catch_up(viewer);
    assert_done(sinew_remote_update(rig, &(sinew_document){.json = SHORT_TAIL_PHYSICS}, &error));
    assert_done(step_tail(rig, 6, after));
    sinew_remote_destroy(rig);
    catch_up(viewer);

    sinew_event event = expect(viewer, SINEW_EVENT_FRAME);
    assert_ptr_equal(event.subscription, tail);
    assert_int_equal(event.frame, 1);
    assert_int_equal(tail->output_count, TAIL_OUTPUTS);
    assert_memory_equal(event.transforms, before, sizeof before);
    assert_memory_equal(event.pose, &root, sizeof root);
    assert_memory_equal(event.origin, step.origins, sizeof event.origin);
    expect(viewer, SINEW_EVENT_CHANGED);
    assert_memory_equal(tail->outputs, ((uint32_t[]){2, 3}), 2 * sizeof(uint32_t));
    assert_memory_equal(expect(viewer, SINEW_EVENT_FRAME).transforms, after, sizeof after);
    expect(viewer, SINEW_EVENT_CLOSED);

    assert_done(create_tail(*state, "尾", (sinew_document){.json = TAIL_PHYSICS}));
    assert_done(sinew_client_subscribe(viewer, "尾", &error));
    sinew_client_close(viewer);
}

static void unsubscribing_drops_only_its_own_events(void **state) {
    sinew_client *viewer = join(*state);
    const char *names[] = {"left", "right"};
    const sinew_subscription *watched[2];
    for (int i = 0; i < 2; i++) {
        sinew_remote *rig = create_tail(*state, names[i], (sinew_document){.json = TAIL_PHYSICS});
        watched[i] = sinew_client_subscribe(viewer, names[i], &error);
        assert_done(watched[i] && step_tail(rig, 0, (sinew_transform[TAIL_OUTPUTS]){0}));
    }
    sinew_client_unsubscribe(viewer, watched[0]);
    assert_ptr_equal(expect(viewer, SINEW_EVENT_FRAME).subscription, watched[1]);
    expect(viewer, SINEW_EVENT_NONE);
    sinew_client_close(viewer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        daemon_test(events_follow_the_rig_in_order),
        daemon_test(unsubscribing_drops_only_its_own_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
