#include "recipe.h"

#include "document.h"

#include <string.h>

static bool is_same_text(const sinew_value *a, const sinew_value *b) {
    sinew_bytes first, second;
    return sinew_as_bytes(a, &first) && sinew_as_bytes(b, &second) && first.size == second.size &&
           (first.size == 0 || memcmp(first.data, second.data, first.size) == 0);
}

static const sinew_value *find(const sinew_value *map, const sinew_value *key) {
    for (uint32_t i = 0; sinew_is_map(map) && i < map->via.map.size; i++)
        if (is_same_text(&map->via.map.ptr[i].key, key)) return &map->via.map.ptr[i].val;
    return NULL;
}

// A named mesh without vertices keeps the geometry that it had.
static void pack_collider(sinew_writer *writer, const sinew_value *collider,
                          const sinew_value *old_list) {
    static const char *const geometry[] = {"vertices", "triangles", "joints", "weights", NULL};
    const sinew_value *old = NULL;
    if (sinew_is_text(sinew_get(collider, "shape"), "mesh") && !sinew_get(collider, "vertices"))
        for (uint32_t i = 0; !old && i < sinew_count(old_list); i++)
            if (is_same_text(sinew_get(sinew_item(old_list, i), "name"),
                             sinew_get(collider, "name")))
                old = sinew_item(old_list, i);
    if (!old) {
        sinew_pack_value(writer, collider);
        return;
    }
    size_t opened = sinew_open_map(writer);
    uint32_t count = collider->via.map.size;
    for (uint32_t i = 0; i < count; i++) {
        sinew_pack_value(writer, &collider->via.map.ptr[i].key);
        sinew_pack_value(writer, &collider->via.map.ptr[i].val);
    }
    for (const char *const *key = geometry; *key; key++) {
        if (!sinew_get(old, *key)) continue;
        sinew_pack_text(writer, *key);
        sinew_pack_value(writer, sinew_get(old, *key));
        count++;
    }
    sinew_close_map(writer, opened, count);
}

// NOLINTNEXTLINE(misc-no-recursion): the scanner bounds the depth.
static void pack_entry(sinew_writer *writer, const msgpack_object_kv *entry,
                       const sinew_value *old_map) {
    const sinew_value *value = &entry->val, *old = find(old_map, &entry->key);
    sinew_pack_value(writer, &entry->key);
    if (sinew_is_text(&entry->key, "physics") && sinew_is_map(value)) {
        sinew_pack_map(writer, value->via.map.size);
        for (uint32_t i = 0; i < value->via.map.size; i++)
            pack_entry(writer, &value->via.map.ptr[i], old);
    } else if (sinew_is_text(&entry->key, "colliders") && sinew_is_list(value)) {
        sinew_pack_list(writer, sinew_count(value));
        for (uint32_t i = 0; i < sinew_count(value); i++)
            pack_collider(writer, sinew_item(value, i), old);
    } else {
        sinew_pack_value(writer, value);
    }
}

static bool is_kept(const msgpack_object_kv *entry) {
    return entry->val.type != MSGPACK_OBJECT_NIL && !sinew_is_text(&entry->key, "rig") &&
           !sinew_is_text(&entry->key, "world");
}

static void pack_merged(sinew_writer *writer, const sinew_value *old, const sinew_value *params) {
    size_t opened = sinew_open_map(writer);
    uint32_t count = 0;
    for (uint32_t i = 0; i < params->via.map.size; i++) {
        if (!is_kept(&params->via.map.ptr[i])) continue;
        pack_entry(writer, &params->via.map.ptr[i], old);
        count++;
    }
    for (uint32_t i = 0; old && i < old->via.map.size; i++) {
        const sinew_value *newer = find(params, &old->via.map.ptr[i].key);
        if (newer && newer->type != MSGPACK_OBJECT_NIL) continue;
        pack_entry(writer, &old->via.map.ptr[i], NULL);
        count++;
    }
    sinew_close_map(writer, opened, count);
}

bool sinew_recipe_amend(sinew_writer *recipe, sinew_bytes params) {
    msgpack_unpacked old, newer;
    bool has_old = sinew_unpack_map((sinew_bytes){recipe->data, recipe->size}, &old, NULL);
    bool is_read = sinew_unpack_map(params, &newer, NULL) && (has_old || recipe->size == 0);
    sinew_writer merged = {0};
    if (is_read) pack_merged(&merged, has_old ? &old.data : NULL, &newer.data);
    msgpack_unpacked_destroy(&old);
    msgpack_unpacked_destroy(&newer);
    bool is_merged = is_read && !merged.failed;
    sinew_writer_release(is_merged ? recipe : &merged);
    if (is_merged) *recipe = merged;
    return is_merged;
}

bool sinew_pack_with_id(sinew_writer *writer, sinew_bytes map, const char *key, int64_t id) {
    msgpack_unpacked unpacked;
    bool is_read = sinew_unpack_map(map, &unpacked, NULL);
    if (is_read) {
        msgpack_object_map entries = unpacked.data.via.map;
        sinew_pack_map(writer, entries.size + (id != 0));
        if (id) sinew_put_integer(writer, key, id);
        for (uint32_t i = 0; i < entries.size; i++) pack_entry(writer, &entries.ptr[i], NULL);
    }
    msgpack_unpacked_destroy(&unpacked);
    return is_read;
}
