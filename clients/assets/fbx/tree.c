// A record is its end's offset, the count and the size of its values, a name, the values, and then
// its children. The three numbers have 32 bits before version 7.5, and 64 since. All is
// little-endian, as are the machines that Sinew runs on.
#include "clients/assets/fbx/tree.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    HEADER_BYTES = 27,
    VERSION_OFFSET = 23,
    OLDEST_VERSION = 7100,
    NEWEST_VERSION = 7700,
    WIDE_VERSION = 7500,
    MAX_DEPTH = 64,
    ARRAY_HEADER = 12, // the count, the encoding and the stored size
    MAX_DEFLATE_RATIO = 1032,
    SCRATCH_BYTES = 1 << 14,
    // The footer is an id, zeros up to a multiple of 16 and four more, and a fixed end.
    FOOTER_ID = 16,
    FOOTER_ALIGNMENT = 16,
    FOOTER_END = 140,
    FOOTER_MAGIC = 16,
};

static const char footer_magic[FOOTER_MAGIC + 1] =
    "\xF8\x5A\x8C\x6A\xDE\xF5\xD9\x7E\xEC\xE9\x0C\xE3\x75\x8F\x29\x0B";

static uint64_t load_word(const unsigned char *at, size_t size) {
    uint64_t word = 0;
    memcpy(&word, at, size);
    return word;
}

static size_t word_size(const fbx_tree *tree) { return tree->version >= WIDE_VERSION ? 8 : 4; }
static size_t record_header(const fbx_tree *tree) { return 3 * word_size(tree) + 1; }

// Of a number, or of an array's element; 0 for any other letter.
static size_t number_size(char type) {
    if (!type) return 0;
    return strchr("CBZbc", type)  ? 1
           : type == 'Y'          ? 2
           : strchr("IFif", type) ? 4
           : strchr("LDld", type) ? 8
                                  : 0;
}

static bool is_array(char type) { return type >= 'a' && number_size(type); }

// Takes one value off the front of `rest`.
static bool take_value(byte_span *rest, fbx_value *value) {
    const unsigned char *at = rest->data;
    if (rest->size == 0) return false;
    char type = (char)at[0];
    size_t left = rest->size - 1, skip = 0;
    uint64_t size = number_size(type);
    if (is_array(type)) {
        if (left < ARRAY_HEADER) return false;
        size = ARRAY_HEADER + load_word(at + 9, 4);
    } else if (type == 'S' || type == 'R') {
        if (left < (skip = 4)) return false;
        size = load_word(at + 1, 4);
    } else if (size == 0) {
        return false;
    }
    if (size > left - skip) return false;
    *value = (fbx_value){type, {at + 1 + skip, (size_t)size}};
    *rest = (byte_span){at + 1 + skip + size, left - skip - (size_t)size};
    return true;
}

static void append(fbx_record *parent, fbx_record *child) {
    *(parent->last_child ? &parent->last_child->next : &parent->children) = child;
    parent->last_child = child;
}

typedef struct {
    fbx_tree *tree;
    const unsigned char *bytes;
    size_t size, at;
    sinew_error *error;
    sinew_arena unpacked; // only counts, which bounds the time that checking arrays takes
} tree_parser;

static bool refuse(const tree_parser *parser, const fbx_record *record, const char *cause) {
    return sinew_fail(parser->error, SINEW_INVALID_PARAMS, "the record %.*s at byte %zu %s",
                      (int)record->name.size, (const char *)record->name.data, record->offset,
                      cause);
}

static bool values_fit(const fbx_record *record) {
    byte_span rest = record->values;
    fbx_value value;
    for (uint32_t i = 0; i < record->value_count; i++)
        if (!take_value(&rest, &value)) return false;
    return rest.size == 0;
}

static bool unpacks_to(const unsigned char *stored, size_t packed, uint64_t size) {
    unsigned char scratch[SCRATCH_BYTES];
    z_stream stream = {.next_in = stored, .avail_in = (uInt)packed};
    uint64_t total = 0;
    int status = inflateInit(&stream);
    while (status == Z_OK && total <= size) {
        stream.next_out = scratch;
        stream.avail_out = sizeof scratch;
        status = inflate(&stream, Z_NO_FLUSH);
        total += sizeof scratch - stream.avail_out;
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && total == size;
}

// Most of a file is arrays that Sinew only copies, such as normals and blend shapes. Damage there
// would pass into an output that no other reader opens.
static bool check_arrays(tree_parser *parser, const fbx_record *record) {
    byte_span rest = record->values;
    for (fbx_value value; take_value(&rest, &value);) {
        if (!is_array(value.type)) continue;
        const unsigned char *at = value.bytes.data;
        uint64_t size = load_word(at, 4) * number_size(value.type), encoding = load_word(at + 4, 4);
        size_t packed = value.bytes.size - ARRAY_HEADER;
        if (size == 0 || (encoding == 0 && packed == size)) continue;
        bool may_unpack = encoding == 1 && size <= (uint64_t)packed * MAX_DEFLATE_RATIO;
        if (may_unpack && !sinew_arena_charge(&parser->unpacked, (size_t)size, parser->error))
            return false;
        if (!may_unpack || !unpacks_to(at + ARRAY_HEADER, packed, size))
            return refuse(parser, record, "is damaged: its array does not unpack");
    }
    return true;
}

// Reads records up to `end`, or up to the empty one that closes the list.
static bool parse_children(tree_parser *parser, fbx_record *parent, size_t end, int depth) {
    size_t word = word_size(parser->tree), header = record_header(parser->tree);
    if (depth > MAX_DEPTH) return refuse(parser, parent, "is nested too deeply");
    while (parser->at < end) {
        const unsigned char *at = parser->bytes + parser->at;
        if (end - parser->at < header || end - parser->at - header < at[header - 1])
            return depth == 0 || refuse(parser, parent, "is damaged: it ends within a child");
        uint64_t own_end = load_word(at, word), count = load_word(at + word, word);
        uint64_t size = load_word(at + 2 * word, word);
        if (own_end == 0) {
            parser->at += header;
            return parent->closed = true;
        }
        fbx_record *record;
        if (!TAKE(parser->tree->memory, record, 1, parser->error)) return false;
        *record = (fbx_record){.name = {at + header, at[header - 1]}, .offset = parser->at};
        size_t first = parser->at + header + record->name.size;
        if (own_end > parser->size && depth == 0)
            return refuse(parser, record, "reaches past the end: the file is cut short");
        if (own_end > end || own_end < first || size > own_end - first || count > size)
            return refuse(parser, record, "is damaged: its sizes do not add up");
        record->values = (byte_span){parser->bytes + first, (size_t)size};
        record->value_count = (uint32_t)count;
        if (!values_fit(record)) return refuse(parser, record, "is damaged: its values do not fit");
        if (!check_arrays(parser, record)) return false;
        append(parent, record);
        parser->at = first + (size_t)size;
        if (!parse_children(parser, record, (size_t)own_end, depth + 1)) return false;
        if (parser->at != own_end) return refuse(parser, record, "is damaged: it ends too soon");
    }
    return true;
}

static bool take_footer(tree_parser *parser) {
    const unsigned char *footer = parser->bytes + parser->at;
    size_t left = parser->tree->root.closed ? parser->size - parser->at : 0;
    for (size_t size = FOOTER_ID + FOOTER_END; size <= left; size++) {
        if (memcmp(footer + size - FOOTER_MAGIC, footer_magic, FOOTER_MAGIC) != 0) continue;
        parser->tree->footer = (byte_span){footer, size};
        return true;
    }
    return sinew_fail(parser->error, SINEW_INVALID_PARAMS,
                      "the file is cut short: no footer follows its last record, at byte %zu",
                      parser->at);
}

bool fbx_tree_parse(fbx_tree *tree, byte_span content, sinew_arena *memory, sinew_error *error) {
    tree_parser parser = {tree,         content.data,
                          content.size, HEADER_BYTES,
                          error,        sinew_arena_within(memory->limit, memory->subject)};
    if (content.size < HEADER_BYTES)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "the file is cut short: it ends within its header, at byte %zu",
                          content.size);
    *tree = (fbx_tree){.version = (uint32_t)load_word(parser.bytes + VERSION_OFFSET, 4),
                       .header = {content.data, HEADER_BYTES},
                       .next_offset = content.size,
                       .memory = memory};
    if (tree->version < OLDEST_VERSION || tree->version > NEWEST_VERSION)
        return sinew_fail(error, SINEW_INVALID_PARAMS,
                          "it is FBX %g, and 7.1 to 7.7 are read; export it as binary FBX 2011 to "
                          "2020",
                          tree->version / 1000.0);
    return parse_children(&parser, &tree->root, content.size, 0) && take_footer(&parser);
}

// With `out` NULL it only measures. Returns the offset after the records.
static size_t write_children(const fbx_tree *tree, const fbx_record *parent, unsigned char *out,
                             size_t at) {
    size_t word = word_size(tree), header = record_header(tree);
    FBX_EACH(record, parent) {
        if (record->removed) continue;
        size_t first = at + header + record->name.size;
        size_t end = write_children(tree, record, out, first + record->values.size);
        if (out) {
            uint64_t words[] = {end, record->value_count, record->values.size};
            for (size_t i = 0; i < 3; i++) memcpy(out + at + i * word, &words[i], word);
            out[at + header - 1] = (unsigned char)record->name.size;
            memcpy(out + at + header, record->name.data, record->name.size);
            if (record->values.size) memcpy(out + first, record->values.data, record->values.size);
        }
        at = end;
    }
    return at + (parent->closed ? header : 0);
}

bool fbx_tree_write(const fbx_tree *tree, byte_span *content, sinew_error *error) {
    size_t end = write_children(tree, &tree->root, NULL, HEADER_BYTES);
    size_t aligned = ((end + FOOTER_ID) / FOOTER_ALIGNMENT + 1) * FOOTER_ALIGNMENT;
    size_t size = aligned + 4 + FOOTER_END;
    if (size > UINT32_MAX)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "the output would be larger than 4 GiB");
    unsigned char *out;
    if (!TAKE(tree->memory, out, size, error)) return false;
    const char *footer = tree->footer.data;
    memcpy(out, tree->header.data, HEADER_BYTES);
    write_children(tree, &tree->root, out, HEADER_BYTES);
    memcpy(out + end, footer, FOOTER_ID);
    memcpy(out + size - FOOTER_END, footer + tree->footer.size - FOOTER_END, FOOTER_END);
    *content = (byte_span){out, size};
    return true;
}

bool fbx_is(const fbx_record *record, const char *name) {
    return record && !record->removed && span_equals(record->name, name);
}

fbx_record *fbx_child(const fbx_record *parent, const char *name) {
    FBX_EACH(child, parent) if (fbx_is(child, name)) return child;
    return NULL;
}

fbx_value fbx_value_at(const fbx_record *record, uint32_t index) {
    fbx_value value = {0};
    if (!record || index >= record->value_count) return value;
    byte_span rest = record->values;
    for (uint32_t i = 0; i <= index; i++) take_value(&rest, &value);
    return value;
}

static bool is_real(char type) { return type && strchr("FDfd", type); }

static double load_real(const void *at, size_t size) {
    union {
        float single;
        double twice;
    } real = {.twice = 0};
    memcpy(&real, at, size);
    return size == sizeof(float) ? real.single : real.twice;
}

static int64_t load_integer(const void *at, size_t size) {
    uint64_t word = load_word(at, size);
    return size == 2 ? (int16_t)word : size == 4 ? (int32_t)word : (int64_t)word;
}

int64_t fbx_integer(const fbx_record *record, uint32_t index, int64_t fallback) {
    fbx_value value = fbx_value_at(record, index);
    bool is_integer = number_size(value.type) && !is_array(value.type) && !is_real(value.type);
    return is_integer ? load_integer(value.bytes.data, value.bytes.size) : fallback;
}

double fbx_number(const fbx_record *record, uint32_t index, double fallback) {
    fbx_value value = fbx_value_at(record, index);
    if (!number_size(value.type) || is_array(value.type)) return fallback;
    return is_real(value.type) ? load_real(value.bytes.data, value.bytes.size)
                               : (double)load_integer(value.bytes.data, value.bytes.size);
}

byte_span fbx_text(const fbx_record *record, uint32_t index) {
    fbx_value value = fbx_value_at(record, index);
    return value.type == 'S' ? value.bytes : (byte_span){"", 0};
}

bool fbx_read_array(const fbx_record *parent, const char *name, sinew_arena *memory,
                    fbx_array *array, sinew_error *error) {
    const fbx_record *record = fbx_child(parent, name);
    fbx_value value = fbx_value_at(record, 0);
    *array = (fbx_array){0};
    if (!value.type) return true;
    if (is_array(value.type)) {
        const unsigned char *at = value.bytes.data, *stored = at + ARRAY_HEADER;
        uint64_t count = load_word(at, 4), encoding = load_word(at + 4, 4);
        uint64_t size = count * number_size(value.type), packed = value.bytes.size - ARRAY_HEADER;
        *array = (fbx_array){value.type, (uint32_t)count, stored};
        if (count == 0 || (encoding == 0 && packed == size)) return true;
        if (encoding == 1 && size <= packed * MAX_DEFLATE_RATIO && size <= UINT32_MAX) {
            unsigned char *data;
            uLongf got = (uLongf)size;
            if (!TAKE(memory, data, (size_t)size, error)) return false;
            array->data = data;
            if (uncompress(data, &got, stored, (uLong)packed) == Z_OK && got == size) return true;
        }
    }
    return sinew_fail(error, SINEW_INVALID_PARAMS, "the array %s at byte %zu is damaged", name,
                      record->offset);
}

double fbx_array_number(const fbx_array *array, size_t index) {
    size_t size = number_size(array->type);
    const void *at = array->data + index * size;
    return is_real(array->type) ? load_real(at, size) : (double)load_integer(at, size);
}

int64_t fbx_array_integer(const fbx_array *array, size_t index) {
    size_t size = number_size(array->type);
    return load_integer(array->data + index * size, size);
}

typedef struct {
    unsigned char *out; // NULL: only measure
    size_t size;
} value_writer;

static void put(value_writer *writer, const void *data, size_t size) {
    if (writer->out && size) memcpy(writer->out + writer->size, data, size);
    writer->size += size;
}

static void put_text(value_writer *writer, byte_span text, const char *class) {
    uint32_t size = (uint32_t)(text.size + (class ? 2 + strlen(class) : 0));
    put(writer, "S", 1);
    put(writer, &size, sizeof size);
    put(writer, text.data, text.size);
    if (!class) return;
    put(writer, "\0\1", 2);
    put(writer, class, strlen(class));
}

// Arrays are stored unpacked, so that the output does not depend on the version of zlib.
static void put_values(value_writer *writer, const char *types, va_list arguments) {
    for (const char *type = types; *type; type++) {
        if (*type == 'B') {
            put_text(writer, va_arg(arguments, byte_span), NULL);
            continue;
        }
        if (*type == 'S' || *type == 'N') {
            const char *text = va_arg(arguments, const char *);
            put_text(writer, (byte_span){text, strlen(text)},
                     *type == 'N' ? va_arg(arguments, const char *) : NULL);
            continue;
        }
        put(writer, type, 1);
        if (*type == 'I') put(writer, &(int32_t){va_arg(arguments, int)}, 4);
        if (*type == 'L') put(writer, &(int64_t){va_arg(arguments, int64_t)}, 8);
        if (*type == 'D') put(writer, &(double){va_arg(arguments, double)}, 8);
        if (!is_array(*type)) continue;
        uint32_t count = va_arg(arguments, uint32_t), size = count * (uint32_t)number_size(*type);
        put(writer, (uint32_t[]){count, 0, size}, ARRAY_HEADER);
        put(writer, va_arg(arguments, const void *), size);
    }
}

static void set_values(fbx_tree *tree, fbx_record *record, const char *types, va_list arguments) {
    if (!record || tree->failure.code != SINEW_OK) return;
    value_writer measured = {0}, writer = {0};
    va_list copy;
    va_copy(copy, arguments);
    put_values(&measured, types, copy);
    va_end(copy);
    if (!TAKE(tree->memory, writer.out, measured.size, &tree->failure)) return;
    put_values(&writer, types, arguments);
    record->values = (byte_span){writer.out, writer.size};
    record->value_count = (uint32_t)strlen(types);
}

static fbx_record *new_record(fbx_tree *tree, fbx_record *parent, byte_span name) {
    fbx_record *record;
    if (!parent || tree->failure.code != SINEW_OK || !TAKE(tree->memory, record, 1, &tree->failure))
        return NULL;
    *record = (fbx_record){.name = name, .offset = tree->next_offset++};
    append(parent, record);
    parent->closed = true;
    return record;
}

fbx_record *fbx_add(fbx_tree *tree, fbx_record *parent, const char *name, const char *types, ...) {
    fbx_record *record = new_record(tree, parent, (byte_span){name, strlen(name)});
    va_list arguments;
    va_start(arguments, types);
    set_values(tree, record, types, arguments);
    va_end(arguments);
    if (record) record->closed = !types[0];
    return record;
}

void fbx_set(fbx_tree *tree, fbx_record *record, const char *types, ...) {
    va_list arguments;
    va_start(arguments, types);
    set_values(tree, record, types, arguments);
    va_end(arguments);
}

fbx_record *fbx_copy(fbx_tree *tree, fbx_record *parent, const fbx_record *original,
                     bool with_children) {
    fbx_record *copy = original->removed ? NULL : new_record(tree, parent, original->name);
    if (!copy) return NULL;
    copy->values = original->values;
    copy->value_count = original->value_count;
    copy->offset = original->offset;
    copy->closed = original->closed;
    FBX_EACH(child, with_children ? original : NULL) fbx_copy(tree, copy, child, true);
    return copy;
}
