#include "server/net/reactor.h"

#include "server/net/connection.h"
#include "server/scheduler.h"

#include <stdlib.h>

static _Thread_local reactor *current;

void reactor_touch(connection *client) {
    if (client->is_touched) return;
    client->is_touched = true;
    TAILQ_INSERT_TAIL(&client->home->touched, client, in_touched);
}

// The bell is rung under the lock, so that the reactor cannot end between the mail and the bell.
static void ring_and_unlock(reactor *self) {
    uv_async_send(&self->bell);
    pthread_mutex_unlock(&self->lock);
}

void reactor_adopt(connection *arrival) {
    reactor *self = arrival->home;
    self->load++;
    pthread_mutex_lock(&self->lock);
    TAILQ_INSERT_TAIL(&self->arrivals, arrival, in_reactor);
    ring_and_unlock(self);
}

void reactor_return(reactor *self, request_queue *simulated) {
    pthread_mutex_lock(&self->lock);
    STAILQ_CONCAT(&self->simulated, simulated);
    ring_and_unlock(self);
}

void reactor_alert(connection *viewer) {
    reactor *self = viewer->home;
    if (self == current) {
        reactor_touch(viewer);
        return;
    }
    pthread_mutex_lock(&self->lock);
    if (!viewer->has_news) TAILQ_INSERT_TAIL(&self->viewers_with_news, viewer, in_news);
    viewer->has_news = true;
    ring_and_unlock(self);
}

void reactor_drain(reactor *self) {
    pthread_mutex_lock(&self->lock);
    self->should_drain = true;
    ring_and_unlock(self);
}

static void end_if_drained(reactor *self) {
    if (!self->is_draining || !TAILQ_EMPTY(&self->connections)) return;
    if (uv_is_closing((uv_handle_t *)&self->bell)) return;
    uv_close((uv_handle_t *)&self->bell, NULL);
    uv_close((uv_handle_t *)&self->turn_end, NULL);
    uv_close((uv_handle_t *)&self->unfinished, NULL);
    trimmer_close(&self->spare_memory);
}

void reactor_forget(connection *client) {
    reactor *self = client->home;
    pthread_mutex_lock(&self->lock);
    if (client->has_news) TAILQ_REMOVE(&self->viewers_with_news, client, in_news);
    pthread_mutex_unlock(&self->lock);
    if (client->is_touched) TAILQ_REMOVE(&self->touched, client, in_touched);
    TAILQ_REMOVE(&self->connections, client, in_reactor);
    self->load--;
}

static void on_bell(uv_async_t *bell) {
    reactor *self = bell->loop->data;
    connection_list arrivals = TAILQ_HEAD_INITIALIZER(arrivals);
    request_queue simulated = STAILQ_HEAD_INITIALIZER(simulated);
    connection *client;

    pthread_mutex_lock(&self->lock);
    TAILQ_CONCAT(&arrivals, &self->arrivals, in_reactor);
    STAILQ_CONCAT(&simulated, &self->simulated);
    TAILQ_FOREACH (client, &self->viewers_with_news, in_news) {
        client->has_news = false;
        reactor_touch(client);
    }
    TAILQ_INIT(&self->viewers_with_news);
    bool starts_draining = self->should_drain && !self->is_draining;
    self->is_draining = self->should_drain;
    pthread_mutex_unlock(&self->lock);

    TAILQ_FOREACH (client, &arrivals, in_reactor) connection_open(client);
    TAILQ_CONCAT(&self->connections, &arrivals, in_reactor);
    for (request *back; (back = STAILQ_FIRST(&simulated));) {
        STAILQ_REMOVE_HEAD(&simulated, in_transit);
        request_simulated(back);
    }
    if (starts_draining)
        TAILQ_FOREACH (client, &self->connections, in_reactor) connection_drain(client);
}

static void stay_awake(uv_idle_t *idle) { (void)idle; }

static void hand_over(reactor *self) {
    if (!STAILQ_EMPTY(&self->to_simulate))
        scheduler_submit(self->owner->simulation, &self->to_simulate);
}

// Writes and hand-overs wait for the end of a turn, so that many share one system call.
static void on_turn_end(uv_prepare_t *prepare) {
    reactor *self = prepare->loop->data;
    connection_list turn = TAILQ_HEAD_INITIALIZER(turn);
    TAILQ_CONCAT(&turn, &self->touched, in_touched);
    if (!TAILQ_EMPTY(&turn)) trimmer_note_work(&self->spare_memory);
    hand_over(self);
    for (connection *client; (client = TAILQ_FIRST(&turn));) {
        TAILQ_REMOVE(&turn, client, in_touched);
        client->is_touched = false;
        connection_serve(client);
    }
    hand_over(self);
    if (TAILQ_EMPTY(&self->touched))
        uv_idle_stop(&self->unfinished);
    else
        uv_idle_start(&self->unfinished, stay_awake);
    end_if_drained(self);
}

static void *run(void *context) {
    current = context;
    pthread_setname_np(pthread_self(), "sinewd-io");
    uv_run(&current->loop, UV_RUN_DEFAULT);
    return NULL;
}

// Returns 0 or a negative errno.
static int open_loop(reactor *self) {
    int status = uv_loop_init(&self->loop);
    if (status == 0) status = uv_async_init(&self->loop, &self->bell, on_bell);
    if (status != 0) return status;
    self->loop.data = self;
    uv_prepare_init(&self->loop, &self->turn_end);
    uv_prepare_start(&self->turn_end, on_turn_end);
    uv_idle_init(&self->loop, &self->unfinished);
    trimmer_init(&self->spare_memory, &self->loop, &self->owner->account);
    return 0;
}

reactor *reactor_start(server *owner, sinew_error *error) {
    reactor *self = malloc(sizeof *self);
    if (!self) {
        out_of_memory(error);
        return NULL;
    }
    *self = (reactor){.owner = owner, .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&self->connections);
    TAILQ_INIT(&self->touched);
    TAILQ_INIT(&self->arrivals);
    TAILQ_INIT(&self->viewers_with_news);
    STAILQ_INIT(&self->to_simulate);
    STAILQ_INIT(&self->simulated);
    int status = open_loop(self);
    if (status == 0) status = -pthread_create(&self->thread, NULL, run, self);
    if (status == 0) {
        pthread_getcpuclockid(self->thread, &self->cpu_clock);
        return self;
    }
    sinew_fail(error, SINEW_INTERNAL, "cannot start an I/O thread: %s", uv_strerror(status));
    free(self);
    return NULL;
}

void reactor_join(reactor *self) { pthread_join(self->thread, NULL); }

void reactor_destroy(reactor *self) {
    uv_loop_close(&self->loop);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
