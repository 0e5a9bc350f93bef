#include "feed.h"
#include "session.h"

static void pack_name(sinew_writer *params, const char *name) {
    sinew_pack_map(params, 1);
    sinew_put_text(params, "name", name);
}

static bool take_subscribed(sinew_client *client, const sinew_pending *pending,
                            const sinew_value *result, sinew_queued_event *queued,
                            sinew_error *outcome) {
    (void)client, (void)queued, (void)outcome;
    sinew_feed *feed = pending->subject;
    bool is_understood = !result || sinew_feed_start(feed, result);
    feed->closed |= !result || !is_understood;
    sinew_feed_release(feed);
    return is_understood;
}

static sinew_feed *post_subscribe(sinew_client *client, const char *name, sinew_pending pending,
                                  sinew_error *error) {
    sinew_writer *params = sinew_session_begin(client, "rig.subscribe", NULL, &pending, error);
    sinew_feed *feed = params ? sinew_feed_create(client, name, error) : NULL;
    if (!feed) return NULL;
    pack_name(params, name);
    feed->holds++;
    pending.subject = feed;
    pending.take = take_subscribed;
    if (sinew_request_post(client, pending, error)) return feed;
    sinew_feed_release(feed);
    return NULL;
}

const sinew_subscription *sinew_client_subscribe(sinew_client *client, const char *name,
                                                 sinew_error *error) {
    sinew_waiter call = {0};
    sinew_feed *feed = post_subscribe(client, name, SINEW_BLOCKING(&call), error);
    if (!feed) return NULL;
    if (sinew_request_confirm(client, &call, error)) return &feed->view;
    sinew_client_unsubscribe(client, &feed->view);
    return NULL;
}

const sinew_subscription *sinew_client_submit_subscribe(sinew_client *client, const char *name,
                                                        void *user, sinew_error *error) {
    sinew_feed *feed = post_subscribe(client, name, SINEW_SUBMITTED(user), error);
    return feed ? &feed->view : NULL;
}

static void unsubscribe(sinew_client *client, sinew_feed *feed, sinew_waiter *call) {
    if (!feed) return;
    if (!feed->closed) {
        feed->closed = true;
        pack_name(sinew_request_begin(client, "rig.unsubscribe"), feed->view.name);
        if (sinew_request_post(client, SINEW_BLOCKING(call), NULL) && call)
            sinew_request_confirm(client, call, NULL);
    }
    sinew_events_drop(client, &feed->view);
    sinew_feed_release(feed);
}

void sinew_client_unsubscribe(sinew_client *client, const sinew_subscription *subscription) {
    unsubscribe(client, (sinew_feed *)subscription, &(sinew_waiter){0});
}

void sinew_client_submit_unsubscribe(sinew_client *client, const sinew_subscription *subscription) {
    unsubscribe(client, (sinew_feed *)subscription, NULL);
}
