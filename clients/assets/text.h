// Text files as editors save them.
#ifndef SINEW_ASSETS_TEXT_H
#define SINEW_ASSETS_TEXT_H

#include "clients/assets/file.h"

// Converts UTF-16 of either order, and leaves other text as it is. A zero follows converted text.
bool text_to_utf8(byte_span *text, sinew_arena *memory, sinew_error *error);

#endif
