#include "server/net/reactor.h"

#include "server/dispatch.h"
#include "server/scheduler.h"

#include <assert.h>
#include <stdlib.h>

static _Thread_local reactor *current;

void reactor_wake(reactor_member *member) {
    assert(member->home == current);
    if (member->is_ready) return;
    member->is_ready = true;
    TAILQ_INSERT_TAIL(&member->home->ready, member, in_ready);
}

// It signals under the lock, so that the reactor cannot end before it has been signalled.
static void signal_and_unlock(reactor *self) {
    uv_async_send(&self->wakeup);
    uv_mutex_unlock(&self->lock);
}

void reactor_adopt(reactor_member *arrival) {
    reactor *self = arrival->home;
    self->load++;
    uv_mutex_lock(&self->lock);
    TAILQ_INSERT_TAIL(&self->arrivals, arrival, in_reactor);
    signal_and_unlock(self);
}

void reactor_return(reactor *self, request_queue *simulated) {
    uv_mutex_lock(&self->lock);
    STAILQ_CONCAT(&self->simulated, simulated);
    signal_and_unlock(self);
}

void reactor_notify(reactor_member *member) {
    reactor *self = member->home;
    if (self == current) {
        reactor_wake(member);
        return;
    }
    uv_mutex_lock(&self->lock);
    if (!member->is_notified) TAILQ_INSERT_TAIL(&self->notified, member, in_notified);
    member->is_notified = true;
    signal_and_unlock(self);
}

void reactor_drain(reactor *self) {
    uv_mutex_lock(&self->lock);
    self->should_drain = true;
    signal_and_unlock(self);
}

static void end_if_drained(reactor *self) {
    if (!self->is_draining || !TAILQ_EMPTY(&self->members)) return;
    if (uv_is_closing((uv_handle_t *)&self->wakeup)) return;
    uv_close((uv_handle_t *)&self->wakeup, NULL);
    uv_close((uv_handle_t *)&self->turn_end, NULL);
    uv_close((uv_handle_t *)&self->unfinished, NULL);
    trimmer_close(&self->spare_memory);
}

void reactor_forget(reactor_member *member) {
    reactor *self = member->home;
    uv_mutex_lock(&self->lock);
    if (member->is_notified) TAILQ_REMOVE(&self->notified, member, in_notified);
    uv_mutex_unlock(&self->lock);
    if (member->is_ready) TAILQ_REMOVE(&self->ready, member, in_ready);
    TAILQ_REMOVE(&self->members, member, in_reactor);
    self->load--;
}

static void on_wakeup(uv_async_t *wakeup) {
    reactor *self = wakeup->loop->data;
    member_list arrivals = TAILQ_HEAD_INITIALIZER(arrivals);
    request_queue simulated = STAILQ_HEAD_INITIALIZER(simulated);
    reactor_member *client;

    uv_mutex_lock(&self->lock);
    TAILQ_CONCAT(&arrivals, &self->arrivals, in_reactor);
    STAILQ_CONCAT(&simulated, &self->simulated);
    TAILQ_FOREACH (client, &self->notified, in_notified) {
        client->is_notified = false;
        reactor_wake(client);
    }
    TAILQ_INIT(&self->notified);
    bool starts_draining = self->should_drain && !self->is_draining;
    self->is_draining = self->should_drain;
    uv_mutex_unlock(&self->lock);

    TAILQ_FOREACH (client, &arrivals, in_reactor) client->open(client);
    TAILQ_CONCAT(&self->members, &arrivals, in_reactor);
    for (request *back; (back = STAILQ_FIRST(&simulated));) {
        STAILQ_REMOVE_HEAD(&simulated, in_transit);
        dispatch_simulated(back);
    }
    if (starts_draining)
        TAILQ_FOREACH (client, &self->members, in_reactor) client->drain(client);
}

static void stay_awake(uv_idle_t *idle) { (void)idle; }

static void hand_over(reactor *self) {
    if (!STAILQ_EMPTY(&self->to_simulate))
        scheduler_submit(self->owner->simulation, &self->to_simulate);
}

// Writes and hand-overs wait for the end of a turn, so that many share one system call.
static void on_turn_end(uv_prepare_t *prepare) {
    reactor *self = prepare->loop->data;
    member_list turn = TAILQ_HEAD_INITIALIZER(turn);
    TAILQ_CONCAT(&turn, &self->ready, in_ready);
    if (!TAILQ_EMPTY(&turn)) trimmer_note_work(&self->spare_memory);
    hand_over(self);
    for (reactor_member *client; (client = TAILQ_FIRST(&turn));) {
        TAILQ_REMOVE(&turn, client, in_ready);
        client->is_ready = false;
        client->serve(client);
    }
    hand_over(self);
    if (TAILQ_EMPTY(&self->ready))
        uv_idle_stop(&self->unfinished);
    else
        uv_idle_start(&self->unfinished, stay_awake);
    end_if_drained(self);
}

static void run(void *context) {
    current = context;
    platform_name_thread("sinewd-io");
    current->owner->figures.io_clocks[current->index] = platform_thread_clock();
    uv_run(&current->loop, UV_RUN_DEFAULT);
}

// Returns 0 or libuv's error.
static int open_loop(reactor *self) {
    int status = uv_loop_init(&self->loop);
    if (status == 0) status = uv_async_init(&self->loop, &self->wakeup, on_wakeup);
    if (status != 0) return status;
    self->loop.data = self;
    uv_prepare_init(&self->loop, &self->turn_end);
    uv_prepare_start(&self->turn_end, on_turn_end);
    uv_idle_init(&self->loop, &self->unfinished);
    trimmer_init(&self->spare_memory, &self->loop, &self->owner->account);
    return 0;
}

reactor *reactor_start(server *owner, size_t index, sinew_error *error) {
    reactor *self = malloc(sizeof *self);
    if (!self) {
        out_of_memory(error);
        return NULL;
    }
    *self = (reactor){.owner = owner, .index = index};
    TAILQ_INIT(&self->members);
    TAILQ_INIT(&self->ready);
    TAILQ_INIT(&self->arrivals);
    TAILQ_INIT(&self->notified);
    STAILQ_INIT(&self->to_simulate);
    STAILQ_INIT(&self->simulated);
    int status = uv_mutex_init(&self->lock);
    if (status == 0) status = open_loop(self);
    if (status == 0) status = uv_thread_create(&self->thread, run, self);
    if (status == 0) return self;
    sinew_fail(error, SINEW_INTERNAL, "cannot start an I/O thread: %s", uv_strerror(status));
    free(self);
    return NULL;
}

void reactor_join(reactor *self) { uv_thread_join(&self->thread); }

void reactor_destroy(reactor *self) {
    uv_loop_close(&self->loop);
    uv_mutex_destroy(&self->lock);
    free(self);
}
