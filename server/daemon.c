#include "server/server.h"

#include "protocol/describe.h"
#include "server/directory.h"
#include "server/log.h"
#include "server/net/connection.h"
#include "server/net/reactor.h"
#include "server/scheduler.h"

#include <stdlib.h>
#include <unistd.h>

static bool start_parts(server *self, sinew_error *error) {
    sinew_pack_description(&self->description);
    self->names = directory_create();
    if (self->description.failed || !self->names) return out_of_memory(error);
    self->simulation = scheduler_start(self, error);
    if (!self->simulation) return false;
    for (size_t i = 0; i < self->flags.io_threads; i++) {
        self->reactors[i] = reactor_start(self, error);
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
    self->figures.started_ns = uv_hrtime();
    self->figures.start_cpu_ns = stats_cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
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
    connection *arrival = has_room ? connection_create(least_loaded(self), client) : NULL;
    if (arrival) {
        reactor_adopt(arrival);
        return true;
    }
    log_line(LOG_WARNING, "%s: refused: %s", client->name,
             has_room ? "out of memory" : "--max-connections is reached");
    close(client->input);
    if (client->output != client->input) close(client->output);
    return false;
}

void server_stop(server *self) {
    size_t count = 0;
    while (count < MAX_IO_THREADS && self->reactors[count]) count++;
    for (size_t i = 0; i < count; i++) reactor_drain(self->reactors[i]);
    for (size_t i = 0; i < count; i++) reactor_join(self->reactors[i]);
    for (size_t i = 0; i < count; i++) reactor_destroy(self->reactors[i]);
    scheduler_stop(self->simulation);
    directory_destroy(self->names);
    sinew_writer_release(&self->description);
    free(self);
}
