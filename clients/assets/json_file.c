#include "clients/assets/json_file.h"
#include "clients/assets/text.h"
#include "protocol/value.h"

#include <json_visit.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { SETTINGS_BYTES = 64 << 20, SETTINGS_DEPTH = 32 };

static void fail_at(byte_span text, size_t offset, const char *cause, sinew_error *error) {
    const unsigned char *bytes = text.data;
    size_t line = 1, column = 1;
    for (size_t i = 0; i < offset && i < text.size; i++) {
        bool before_feed = i + 1 < text.size && bytes[i + 1] == '\n';
        if (bytes[i] == '\n' || (bytes[i] == '\r' && !before_feed)) {
            line++;
            column = 1;
        } else if ((bytes[i] & 0xC0) != 0x80) {
            column++;
        }
    }
    sinew_fail(error, SINEW_INVALID_PARAMS, "line %zu, column %zu: %s", line, column, cause);
}

static const char *describe_fault(enum json_tokener_error fault, byte_span text, size_t offset) {
    const char *at = (const char *)text.data + offset;
    size_t left = offset < text.size ? text.size - offset : 0;
    if (fault == json_tokener_continue || fault == json_tokener_error_parse_eof)
        return "the JSON ends too soon";
    if (fault == json_tokener_error_depth) return "the JSON is nested too deeply";
    if (left >= 3 && (memcmp(at, "\u201c", 3) == 0 || memcmp(at, "\u201d", 3) == 0))
        return "a curly quotation mark; JSON takes straight ones";
    if (left >= 2 && memcmp(at, "\u00a0", 2) == 0) return "a no-break space; use a plain one";
    if (fault != json_tokener_error_parse_utf8_string) return json_tokener_error_desc(fault);
    // json-c also blames the encoding when it stops at a sound character of several bytes.
    return sinew_character_size((sinew_bytes){at, left}) > 1 ? "unexpected character"
                                                             : "not UTF-8; save the file as UTF-8";
}

static bool is_padding(char byte) { return byte == '\0' || strchr(" \t\r\n", byte); }

static json_object *parse(json_tokener *tokener, byte_span text, sinew_error *error) {
    json_tokener_set_flags(tokener, JSON_TOKENER_VALIDATE_UTF8);
    json_object *value = json_tokener_parse_ex(tokener, text.data, (int)text.size);
    size_t end = json_tokener_get_parse_end(tokener);
    // The newline ends a comment on the last line.
    if (json_tokener_get_error(tokener) == json_tokener_continue)
        value = json_tokener_parse_ex(tokener, "\n", 1);
    enum json_tokener_error fault = json_tokener_get_error(tokener);
    if (fault != json_tokener_success) {
        fail_at(text, end, describe_fault(fault, text, end), error);
        return NULL;
    }
    while (end < text.size && is_padding(((const char *)text.data)[end])) end++;
    if (!json_object_is_type(value, json_type_object))
        fail_at(text, 0, "an object, in braces, is due", error);
    else if (end < text.size)
        fail_at(text, end, "more follows the end of the JSON", error);
    else
        return value;
    json_object_put(value);
    return NULL;
}

// json-c clamps an integer beyond 64 bits, but keeps the spelling of a real number. So such an
// integer is parsed with this exponent, which is then taken off again.
static const char long_mark[] = "E-000";
enum { LONGEST_INTEGER = 18 }; // digits

// With `marked` NULL it only measures.
static size_t mark_long_integers(byte_span text, char *marked) {
    const char *in = text.data;
    size_t size = 0, digits = 0;
    bool in_string = false, escaped = false, in_fraction = false;
    for (size_t i = 0; i < text.size; i++) {
        bool is_digit = in[i] >= '0' && in[i] <= '9';
        bool goes_on = is_digit || in[i] == '.' || in[i] == 'e' || in[i] == 'E';
        if (!goes_on && digits > LONGEST_INTEGER && !in_fraction) {
            if (marked) memcpy(marked + size, long_mark, sizeof long_mark - 1);
            size += sizeof long_mark - 1;
        }
        digits = is_digit && !in_string ? digits + 1 : 0;
        if (!is_digit && in[i] != '-' && in[i] != '+') in_fraction = goes_on;
        if (in[i] == '"' && !escaped) in_string = !in_string;
        escaped = in_string && in[i] == '\\' && !escaped;
        if (marked) marked[size] = in[i];
        size++;
    }
    return size;
}

static int unmark(json_object *value, int flags, json_object *parent, const char *key,
                  size_t *index, void *context) { // NOLINT(readability-non-const-parameter)
    (void)flags, (void)parent, (void)key, (void)index, (void)context;
    char *spelling =
        json_object_is_type(value, json_type_double) ? json_object_get_userdata(value) : NULL;
    char *mark = spelling ? strchr(spelling, 'E') : NULL;
    if (mark && strcmp(mark, long_mark) == 0) *mark = '\0';
    return JSON_C_VISIT_RETURN_CONTINUE;
}

static json_object *parse_keeping_integers(json_tokener *tokener, byte_span text,
                                           sinew_error *error) {
    json_object *value = parse(tokener, text, error);
    size_t size = value ? mark_long_integers(text, NULL) : 0;
    char *marked = size > text.size && size < INT_MAX ? malloc(size) : NULL;
    if (!marked) return value;
    json_object_put(value);
    mark_long_integers(text, marked);
    json_tokener_reset(tokener);
    value = parse(tokener, (byte_span){marked, size}, error);
    free(marked);
    json_c_visit(value, 0, unmark, NULL);
    return value;
}

json_object *json_parse_object(byte_span text, int depth, sinew_error *error) {
    text = span_without_bom(text);
    if (text.size >= INT_MAX) {
        sinew_fail(error, SINEW_LIMIT_EXCEEDED, "the JSON is larger than the limit of 2 GiB");
        return NULL;
    }
    json_tokener *tokener = json_tokener_new_ex(depth);
    if (!tokener) {
        sinew_fail(error, SINEW_IO, "out of memory");
        return NULL;
    }
    json_object *value = parse_keeping_integers(tokener, text, error);
    json_tokener_free(tokener);
    return value;
}

// The end of the string, comment or single character at `at`, in text that has been parsed.
static const char *token_end(const char *at) {
    if (at[0] == '/') {
        const char *close = at[1] == '*' ? strstr(at + 2, "*/") : strchr(at, '\n');
        return close ? close + (at[1] == '*' ? 2 : 1) : at + strlen(at);
    }
    if (at[0] != '"' && at[0] != '\'') return at + 1;
    const char *end = at + 1;
    while (*end && *end != *at) end += end[0] == '\\' && end[1] ? 2 : 1;
    return *end ? end + 1 : end;
}

typedef struct {
    const char *at; // its opening quotation mark
    byte_span name;
} object_key;

static int compare_keys(const void *a, const void *b) {
    const object_key *left = a, *right = b;
    if (left->name.size != right->name.size) return left->name.size < right->name.size ? -1 : 1;
    int order = memcmp(left->name.data, right->name.data, left->name.size);
    return order ? order : (left->at > right->at) - (left->at < right->at);
}

static const char *find_repeated(object_key *keys, size_t count) {
    qsort(keys, count, sizeof *keys, compare_keys);
    for (const object_key *key = keys + 1; key < keys + count; key++)
        if (key->name.size == key[-1].name.size &&
            memcmp(key->name.data, key[-1].name.data, key->name.size) == 0)
            return key->at;
    return NULL;
}

static bool decode_key(const char *at, object_key *key, sinew_arena *memory, sinew_error *error) {
    size_t size = (size_t)(token_end(at) - at);
    *key = (object_key){at, {at + 1, size < 2 ? 0 : size - 2}};
    if (!memchr(at, '\\', size)) return true;
    const char *quoted = sinew_arena_format(memory, error, "%.*s", (int)size, at);
    json_object *decoded = quoted ? json_tokener_parse(quoted) : NULL;
    const char *name = decoded ? sinew_arena_copy_text(memory, json_text(decoded), error) : quoted;
    json_object_put(decoded);
    if (name) key->name = (byte_span){name, strlen(name)};
    return name != NULL;
}

// json-c keeps the last of two equal keys, and the user would never learn why the first is ignored.
static bool check_keys_differ(byte_span text, sinew_arena *memory, sinew_error *error) {
    const char *start = text.data, *string = NULL;
    size_t count = 0, depth = 0, firsts[SETTINGS_DEPTH + 1]; // of each open object's keys
    for (const char *at = start; *at; at++) count += *at == ':';
    object_key *keys;
    if (!TAKE(memory, keys, count + 1, error)) return false;
    count = 0;
    for (const char *at = start; *at; at = token_end(at)) {
        if (*at == '"' || *at == '\'') string = at;
        if (*at == ':' && string && !decode_key(string, &keys[count++], memory, error))
            return false;
        if (*at == '{' && depth <= SETTINGS_DEPTH) firsts[depth++] = count;
        if (*at != '}' || depth == 0) continue;
        size_t first = firsts[--depth];
        const char *repeated = find_repeated(keys + first, count - first);
        count = first;
        if (!repeated) continue;
        fail_at(text, (size_t)(repeated - start), "this key is given twice", error);
        return false;
    }
    return true;
}

json_object *json_read_settings(const char *path, sinew_error *error) {
    sinew_arena memory = {0};
    byte_span text;
    json_object *value = NULL;
    if (file_read(path, SETTINGS_BYTES, &memory, &text, error)) {
        if (text_to_utf8(&text, &memory, error))
            value = json_parse_object(text, SETTINGS_DEPTH, error);
        if (value && !check_keys_differ(text, &memory, error)) {
            json_object_put(value);
            value = NULL;
        }
        if (!value) sinew_fail(error, error->code, "%s: %s", path, error->message);
    }
    sinew_arena_release(&memory);
    return value;
}

bool json_add_file(file_set *set, const char *path, json_object *value, sinew_error *error) {
    int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    const char *printed = json_object_to_json_string_ext(value, style);
    char *text = printed ? strdup(printed) : NULL;
    if (!text) return sinew_fail(error, SINEW_IO, "out of memory");
    byte_span parts[] = {{text, strlen(text)}, {"\n", 1}};
    json_mask_broken_characters(text, parts[0].size);
    bool ok = file_set_add(set, path, parts, 2, error);
    free(text);
    return ok;
}
