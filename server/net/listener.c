#include "server/net/listener.h"

#include "server/log.h"
#include "server/net/local_listener.h"
#include "server/net/socket_listener.h"

bool listeners_add(listener **all, const sinew_address *address, server *owner, uv_loop_t *loop,
                   sinew_error *error) {
    listener prepared = {.owner = owner, .address = *address};
    bool is_local = address->kind == SINEW_ADDRESS_LOCAL;
    if (!(is_local ? local_listener_add : tcp_listener_add)(all, &prepared, loop, error))
        return false;
    char text[SINEW_ADDRESS_TEXT_SIZE];
    sinew_address_format(&prepared.address, text);
    log_line(LOG_INFO, "listening on %s", text);
    return true;
}

void listeners_close(listener *all) {
    for (listener *next; all; all = next) {
        next = all->next;
        all->close(all);
    }
}
