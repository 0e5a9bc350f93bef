#include "setup/document.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int document_count(json_object *object, const char *list) {
    return (int)json_count(json_member(object, list));
}

json_object *document_item(json_object *object, const char *list, int index) {
    return json_item(json_member(object, list), (size_t)index);
}

const char *document_text(json_object *object, const char *key) {
    return json_text(json_member(object, key));
}

bool document_is_vrm(json_object *chain) {
    const char *motion = document_text(chain, "motion");
    return motion && strcmp(motion, "vrm") == 0;
}

void document_append(json_object *object, const char *list, json_object *item) {
    if (!json_member(object, list)) json_ensure_list(object, list);
    json_object *items = json_member(object, list);
    if (!json_object_is_type(items, json_type_array) || json_object_array_add(items, item) != 0)
        json_object_put(item);
}

json_object *document_number(double value, double precision) {
    double step = pow(10, floor(log10(precision) + 1e-6));
    double rounded = round(value / step) * step + 0.0; // the sum turns -0 into 0
    char text[32];
    snprintf(text, sizeof text, "%.9g", rounded);
    return json_object_new_double_s(rounded, text);
}

json_object *document_point(vec3 point, double precision) {
    json_object *list = json_object_new_array();
    json_object_array_add(list, document_number(point.x, precision));
    json_object_array_add(list, document_number(point.y, precision));
    json_object_array_add(list, document_number(point.z, precision));
    return list;
}

static const char *plain(json_object *value) {
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

// As `groups` and `tails` do, and `wind` does not.
static bool holds_containers(json_object *map) {
    json_object_object_foreach(map, key, entry) {
        (void)key;
        if (!json_object_is_type(entry, json_type_array) &&
            !json_object_is_type(entry, json_type_object))
            return false;
    }
    return true;
}

// The document is at depth 0, and its lists at depth 1: those two get a line for each entry.
static void print_value(FILE *out, json_object *value, int depth) {
    bool is_list = json_object_is_type(value, json_type_array);
    if (!is_list && !json_object_is_type(value, json_type_object)) {
        fputs(plain(value), out);
        return;
    }
    bool tall = depth == 0 || (depth == 1 && (is_list || holds_containers(value)));
    const char *indent = depth == 0 ? "\n  " : "\n    ";
    fputc(is_list ? '[' : '{', out);
    int printed = 0;
    if (is_list) {
        for (size_t i = 0; i < json_object_array_length(value); i++, printed++) {
            fprintf(out, "%s%s", printed ? "," : "", tall ? indent : printed ? " " : "");
            print_value(out, json_object_array_get_idx(value, i), depth + 1);
        }
    } else {
        json_object_object_foreach(value, key, entry) {
            json_object *quoted = json_object_new_string(key);
            const char *space = printed ? " " : "";
            fprintf(out, "%s%s%s: ", printed ? "," : "", tall ? indent : space, plain(quoted));
            json_object_put(quoted);
            print_value(out, entry, depth + 1);
            printed++;
        }
    }
    if (tall && printed) fputs(depth == 0 ? "\n" : "\n  ", out);
    fputc(is_list ? ']' : '}', out);
}

static char *print_document(json_object *physics) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out) return NULL;
    print_value(out, physics, 0);
    fputc('\n', out);
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed) return text;
    free(text);
    return NULL;
}

bool document_add_file(file_set *files, const char *path, json_object *physics,
                       sinew_error *error) {
    char *text = print_document(physics);
    if (!text) return sinew_fail(error, SINEW_IO, "out of memory");
    bool added = file_set_add(files, path, &(byte_span){text, strlen(text)}, 1, error);
    free(text);
    return added;
}
