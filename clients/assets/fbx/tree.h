// The records of a binary FBX file, as a tree. A record's values stay as the file has them, so
// that what is not edited is written back byte for byte.
#ifndef SINEW_ASSETS_FBX_TREE_H
#define SINEW_ASSETS_FBX_TREE_H

#include "clients/assets/file.h"

typedef struct fbx_record {
    byte_span name, values;
    uint32_t value_count;
    size_t offset; // in the file; for a new record, beyond all before it
    bool closed;   // an empty record follows its children, even if it has none
    bool removed;
    struct fbx_record *children, *last_child, *next;
} fbx_record;

typedef struct {
    uint32_t version; // 7400 is 7.4
    byte_span header, footer;
    fbx_record root;
    size_t next_offset;
    sinew_arena *memory;
    sinew_error failure; // of the first edit that failed; later edits do nothing
} fbx_tree;

typedef struct {
    char type; // FBX's letter; 0: there is no such value
    byte_span bytes;
} fbx_value;

typedef struct {
    char type;
    uint32_t count;
    const unsigned char *data;
} fbx_array;

#define FBX_EACH(child, parent) \
    for (fbx_record *child = (parent) ? (parent)->children : NULL; child; child = child->next)

// `content` must outlive the tree.
bool fbx_tree_parse(fbx_tree *tree, byte_span content, sinew_arena *memory, sinew_error *error);
bool fbx_tree_write(const fbx_tree *tree, byte_span *content, sinew_error *error);

// These take NULL, so that a look-up can be chained.
bool fbx_is(const fbx_record *record, const char *name);
fbx_record *fbx_child(const fbx_record *parent, const char *name);
fbx_value fbx_value_at(const fbx_record *record, uint32_t index);
int64_t fbx_integer(const fbx_record *record, uint32_t index, int64_t fallback);
double fbx_number(const fbx_record *record, uint32_t index, double fallback);
// Empty if the value is no text.
byte_span fbx_text(const fbx_record *record, uint32_t index);

// The array in the child of that name, unpacked. It is empty if there is no such child.
bool fbx_read_array(const fbx_record *parent, const char *name, sinew_arena *memory,
                    fbx_array *array, sinew_error *error);
double fbx_array_number(const fbx_array *array, size_t index);
int64_t fbx_array_integer(const fbx_array *array, size_t index);

// Appends a record. Each letter of `types` takes arguments: I an int, L an int64_t, D a double,
// S a text, B a byte_span as a text, N an object's name and its class, and the arrays i, l and f a
// uint32_t count and a pointer.
fbx_record *fbx_add(fbx_tree *tree, fbx_record *parent, const char *name, const char *types, ...);
// Replaces a record's values in the same way.
void fbx_set(fbx_tree *tree, fbx_record *record, const char *types, ...);
// Appends a copy of a record of another tree, whose bytes it shares.
fbx_record *fbx_copy(fbx_tree *tree, fbx_record *parent, const fbx_record *original,
                     bool with_children);

#endif
