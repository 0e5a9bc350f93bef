// An I/O thread: a libuv loop with its connections. It never simulates.
#ifndef SINEWD_REACTOR_H
#define SINEWD_REACTOR_H

#include "server/request.h"
#include "server/trimmer.h"

#include <pthread.h>

typedef TAILQ_HEAD(, connection) connection_list;

struct reactor {
    server *owner;
    atomic_size_t load; // connections
    pthread_t thread;
    clockid_t cpu_clock;

    // Its own thread's.
    uv_loop_t loop;
    uv_prepare_t turn_end;
    uv_idle_t unfinished; // keeps the loop from sleeping
    trimmer spare_memory;
    connection_list connections, touched;
    request_queue to_simulate;
    bool is_draining;

    // Mail from other threads.
    pthread_mutex_t lock;
    uv_async_t bell;
    connection_list arrivals, viewers_with_news;
    request_queue simulated;
    bool should_drain;
};

reactor *reactor_start(server *owner, sinew_error *error);
void reactor_drain(reactor *self);
void reactor_join(reactor *self); // returns once it has drained
void reactor_destroy(reactor *self);

// From any thread.
void reactor_adopt(connection *arrival);
void reactor_return(reactor *self, request_queue *simulated); // empties the queue
void reactor_alert(connection *viewer);                       // its subscriptions have news

// From its own thread.
void reactor_touch(connection *client); // serve it before the loop next sleeps
void reactor_forget(connection *client);

#endif
