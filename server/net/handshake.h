// The HTTP request that opens a WebSocket (RFC 6455, section 4.2), and who may send it.
#ifndef SINEWD_HANDSHAKE_H
#define SINEWD_HANDSHAKE_H

#include "server/options.h"

enum { HANDSHAKE_RESPONSE_SIZE = 512 };

// `request` is the text up to the empty line, which this cuts up. A response is written either way.
bool handshake_answer(char *request, const options *flags, bool is_loopback,
                      char response[HANDSHAKE_RESPONSE_SIZE], sinew_error *error);

// For a request that is too long to read. Returns false.
bool handshake_refuse_size(char response[HANDSHAKE_RESPONSE_SIZE], sinew_error *error);

#endif
