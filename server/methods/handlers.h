// A handler for each of the protocol's methods.
#ifndef SINEWD_HANDLERS_H
#define SINEWD_HANDLERS_H

#include "server/request.h"

#define DECLARE_HANDLER(identifier, ...) extern const handler identifier##_handler;
SINEW_METHODS(DECLARE_HANDLER)
#undef DECLARE_HANDLER

#endif
