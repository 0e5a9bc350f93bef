// WebSocket as a filter: it turns a socket's bytes into the plain stream that other transports
// carry, so that all else about a connection is the same.
#ifndef SINEWD_WEBSOCKET_H
#define SINEWD_WEBSOCKET_H

#include "server/net/outbox.h"
#include "server/options.h"

typedef struct websocket websocket;

// Its own answers, to the handshake and to control frames, go into `answers`.
websocket *websocket_create(const options *flags, bool is_loopback, outbox *answers,
                            budget *account);
void websocket_destroy(websocket *socket); // accepts NULL

// Whether messages can be sent: after the handshake, and before a close frame.
bool websocket_is_open(const websocket *socket);

// Replaces the bytes with the payload that they carry, which is never longer. False if the
// connection should end once `answers` is written; `error` is then set, unless the peer closed it.
bool websocket_unwrap(websocket *socket, char *bytes, size_t *size, sinew_error *error);

// Makes the packet one binary frame.
void websocket_wrap(packet *message);

// Says goodbye, if it is open.
void websocket_close(websocket *socket);

#endif
