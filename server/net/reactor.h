// An I/O thread: a libuv loop with its connections. It never simulates.
#ifndef SINEWD_REACTOR_H
#define SINEWD_REACTOR_H

#include "server/net/trimmer.h"
#include "server/request.h"

typedef struct reactor reactor;
typedef struct reactor_member reactor_member;

// A connection, as its reactor knows it. The reactor calls these on its own thread.
struct reactor_member {
    void (*open)(reactor_member *member);
    void (*serve)(reactor_member *member); // does all that needs no waiting; may free the member
    void (*drain)(reactor_member *member); // answers what has arrived, reads no more, and closes

    reactor *home;
    TAILQ_ENTRY(reactor_member) in_reactor, in_ready, in_notified;
    bool is_ready;
    bool is_notified; // under the reactor's lock
};

typedef TAILQ_HEAD(, reactor_member) member_list;

struct reactor {
    server *owner;
    size_t index;
    atomic_size_t load; // connections
    uv_thread_t thread;

    // Used by its own thread alone.
    uv_loop_t loop;
    uv_prepare_t turn_end;
    uv_idle_t unfinished; // keeps the loop from sleeping
    trimmer spare_memory;
    member_list members, ready;
    request_queue to_simulate;
    bool is_draining;

    // Left by other threads.
    uv_mutex_t lock;
    uv_async_t wakeup;
    member_list arrivals, notified;
    request_queue simulated;
    bool should_drain;
};

reactor *reactor_start(server *owner, size_t index, sinew_error *error);
void reactor_drain(reactor *self);
void reactor_join(reactor *self); // returns once it has drained
void reactor_destroy(reactor *self);

// From any thread.
void reactor_adopt(reactor_member *arrival);
void reactor_return(reactor *self, request_queue *simulated); // empties the queue
void reactor_notify(reactor_member *member);                  // like reactor_wake

// From its own thread.
void reactor_wake(reactor_member *member); // serve it before the loop next sleeps
void reactor_forget(reactor_member *member);

#endif
