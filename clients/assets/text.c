#include "clients/assets/text.h"

enum { HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, SURROGATE_MASK = 0xFC00 };

static unsigned char *put_utf8(unsigned char *to, uint32_t point) {
    static const unsigned char marks[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (point > 0x7F) + (point > 0x7FF) + (point > 0xFFFF);
    *to++ = (unsigned char)(marks[more] | point >> 6 * more);
    while (more--) *to++ = 0x80 | (point >> 6 * more & 0x3F);
    return to;
}

// iconv would do, but Windows lacks it, and a static glibc cannot load its converters.
bool text_to_utf8(byte_span *text, sinew_arena *memory, sinew_error *error) {
    // Each of our formats starts with an ASCII character, so without a BOM the zero beside it gives
    // the order away.
    const unsigned char *bytes = text->data;
    size_t size = text->size, at = 0;
    if (size < 2) return true;
    bool is_big = span_starts_with(*text, "\xFE\xFF") || (!bytes[0] && bytes[1]);
    if (!is_big && !span_starts_with(*text, "\xFF\xFE") && !(bytes[0] && !bytes[1])) return true;

    unsigned char *converted = sinew_arena_take(memory, size + 1, 2, error), *to = converted;
    if (!converted) return false;
    const unsigned char *high = bytes + !is_big, *low = bytes + is_big;
    for (; at + 2 <= size; at += 2) {
        uint32_t point = (uint32_t)high[at] << 8 | low[at];
        uint32_t next = at + 4 <= size ? (uint32_t)high[at + 2] << 8 | low[at + 2] : 0;
        if ((point & SURROGATE_MASK) == LOW_SURROGATE) break;
        if ((point & SURROGATE_MASK) == HIGH_SURROGATE) {
            if ((next & SURROGATE_MASK) != LOW_SURROGATE) break;
            point = 0x10000 + ((point - HIGH_SURROGATE) << 10 | (next - LOW_SURROGATE));
            at += 2;
        }
        to = put_utf8(to, point);
    }
    *text = (byte_span){converted, (size_t)(to - converted)};
    return at == size || sinew_fail(error, SINEW_INVALID_PARAMS,
                                    "broken UTF-16 at byte %zu; save the file as UTF-8", at);
}
