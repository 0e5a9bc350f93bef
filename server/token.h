// The check of a client's token.
#ifndef SINEWD_TOKEN_H
#define SINEWD_TOKEN_H

#include "protocol/value.h"

// Digests are compared, so that the time taken shows neither the token's bytes nor its length.
bool token_matches(const sinew_value *offer, const char *token);

#endif
