// Where a daemon listens: unix:PATH, tcp:HOST:PORT or ws:HOST:PORT. An IPv6 host is in brackets.
#ifndef SINEW_PROTOCOL_ADDRESS_H
#define SINEW_PROTOCOL_ADDRESS_H

#include "sinew/error.h"

#include <stdint.h>

typedef enum { SINEW_ADDRESS_UNIX, SINEW_ADDRESS_TCP, SINEW_ADDRESS_WS } sinew_address_kind;

typedef struct {
    sinew_address_kind kind;
    char path[108]; // as long as a sockaddr_un holds
    char host[256]; // without brackets
    uint16_t port;  // 0 lets a daemon pick one
} sinew_address;

enum { SINEW_ADDRESS_TEXT_SIZE = 272 };

bool sinew_address_parse(sinew_address *address, const char *text, sinew_error *error);
void sinew_address_format(const sinew_address *address, char text[SINEW_ADDRESS_TEXT_SIZE]);

// $XDG_RUNTIME_DIR/sinew.sock, else /tmp/sinew-UID/sinew.sock. It fails if the latter folder exists
// and is not private to this user, who could then be talking to another's daemon.
bool sinew_address_default(sinew_address *address, sinew_error *error);

#endif
