#include "clients/assets/text.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

// Each of our formats starts with an ASCII character, so without a BOM the zero beside it gives the
// order away.
static const char *utf16_order(byte_span text) {
    const unsigned char *bytes = text.data;
    if (text.size < 2) return NULL;
    if ((bytes[0] == 0xFF && bytes[1] == 0xFE) || (bytes[0] && !bytes[1])) return "UTF-16LE";
    if ((bytes[0] == 0xFE && bytes[1] == 0xFF) || (!bytes[0] && bytes[1])) return "UTF-16BE";
    return NULL;
}

bool text_to_utf8(byte_span *text, sinew_arena *memory, sinew_error *error) {
    const char *encoding = utf16_order(*text);
    if (!encoding) return true;
    size_t size = text->size, left = size, room = text->size * 2;
    char *converted = sinew_arena_take(memory, room + 1, 1, error);
    if (!converted) return false;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return sinew_fail(error, SINEW_INVALID_PARAMS, "cannot read UTF-16: %s", strerror(errno));
    char *from = (char *)text->data, *to = converted;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    *text = (byte_span){converted, (size_t)(to - converted)};
    return !left || sinew_fail(error, SINEW_INVALID_PARAMS,
                               "broken UTF-16 at byte %zu; save the file as UTF-8", size - left);
}
