// The shared secret that TCP and WebSocket clients present in `hello`.
#ifndef SINEW_PROTOCOL_TOKEN_H
#define SINEW_PROTOCOL_TOKEN_H

#include "sinew/error.h"

enum { SINEW_TOKEN_SIZE = 1025 };

// The token is the file's text, less a byte order mark and the white space around it.
bool sinew_token_read(const char *path, char token[SINEW_TOKEN_SIZE], sinew_error *error);

#endif
