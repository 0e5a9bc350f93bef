// Where a daemon listens: tcp:HOST:PORT, ws:HOST:PORT, and unix:PATH or, on Windows, pipe:NAME. An
// IPv6 host is in brackets.
#ifndef SINEW_PROTOCOL_ADDRESS_H
#define SINEW_PROTOCOL_ADDRESS_H

#include "sinew/error.h"

#include <stdint.h>

#ifdef _WIN32
#define SINEW_LOCAL_SCHEME "pipe:"
#define SINEW_LOCAL_FORM "pipe:NAME"
#else
#define SINEW_LOCAL_SCHEME "unix:"
#define SINEW_LOCAL_FORM "unix:PATH"
#endif

// As much as a sockaddr_un holds.
#ifdef __APPLE__
enum { SINEW_ADDRESS_PATH_SIZE = 104 };
#else
enum { SINEW_ADDRESS_PATH_SIZE = 108 };
#endif

typedef enum { SINEW_ADDRESS_LOCAL, SINEW_ADDRESS_TCP, SINEW_ADDRESS_WS } sinew_address_kind;

typedef struct {
    sinew_address_kind kind;
    char path[SINEW_ADDRESS_PATH_SIZE]; // or a pipe's name
    char host[256];                     // without brackets
    uint16_t port;                      // 0 lets a daemon pick one
} sinew_address;

enum { SINEW_ADDRESS_TEXT_SIZE = 272 };

bool sinew_address_parse(sinew_address *address, const char *text, sinew_error *error);
void sinew_address_format(const sinew_address *address, char text[SINEW_ADDRESS_TEXT_SIZE]);

// $XDG_RUNTIME_DIR/sinew.sock, else /tmp/sinew-UID/sinew.sock. It fails if the latter folder exists
// and is not private to this user, who could then be talking to another's daemon. On Windows it is
// the pipe sinew-SID, after the user's security identifier.
bool sinew_address_default(sinew_address *address, sinew_error *error);

#endif
