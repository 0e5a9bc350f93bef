#include "server/daemon.h"

#include "protocol/describe.h"
#include "server/directory.h"
#include "server/log.h"
#include "server/net/connection.h"
#include "server/net/reactor.h"
#include "server/scheduler.h"

#include <assert.h>
#include <stdlib.h>

static bool start_parts(server *self, sinew_error *error) {
    sinew_pack_description(&self->description);
    self->names = directory_create();
    if (self->description.failed || !self->names) return out_of_memory(error);
    self->simulation = scheduler_start(self, error);
    if (!self->simulation) return false;
    for (size_t i = 0; i < self->flags.io_threads; i++) {
        self->reactors[i] = reactor_start(self, i, error);
        if (!self->reactors[i]) return false;
    }
    return true;
}

server *server_start(const options *flags, sinew_error *error) {
    server *self = calloc(1, sizeof *self);
    if (!self) {
        out_of_memory(error);
        return NULL;
    }
    self->flags = *flags;
    self->account.limit = flags->max_memory;
    self->figures.started_ns = platform_now_ns();
    self->figures.start_cpu_ns = platform_process_cpu_ns();
    if (start_parts(self, error)) return self;
    server_stop(self);
    return NULL;
}

static reactor *least_loaded(const server *self) {
    reactor *best = self->reactors[0];
    for (size_t i = 1; i < self->flags.io_threads; i++)
        if (self->reactors[i]->load < best->load) best = self->reactors[i];
    return best;
}

bool server_adopt(server *self, const peer *client) {
    bool has_room = self->figures.connections < self->flags.max_connections;
    if (has_room && connection_start(least_loaded(self), client)) return true;
    log_line(LOG_WARNING, "%s: refused: %s", client->name,
             has_room ? "out of memory" : "--max-connections is reached");
    platform_close(client->input, peer_is_tcp(client));
    if (client->output != client->input) platform_close(client->output, peer_is_tcp(client));
    return false;
}

void server_stop(server *self) {
    size_t count = 0;
    while (count < MAX_IO_THREADS && self->reactors[count]) count++;
    for (size_t i = 0; i < count; i++) reactor_drain(self->reactors[i]);
    for (size_t i = 0; i < count; i++) reactor_join(self->reactors[i]);
    for (size_t i = 0; i < count; i++) reactor_destroy(self->reactors[i]);
    scheduler_stop(self->simulation);
    assert(self->figures.connections == 0 && self->figures.rigs == 0 && self->figures.queued == 0);
    directory_destroy(self->names);
    sinew_writer_release(&self->description);
    free(self);
}
