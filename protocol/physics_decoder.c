#include "protocol/physics.h"
#include "protocol/setting_reader.h"

#include <stdlib.h>
#include <string.h>

// The keys of the top level that are no settings.
static const char *const frame_keys[] = {"$schema",   "version", "groups", "chains",
                                         "colliders", "links",   "forces", NULL};

enum { MAX_KEYS = SINEW_MAX_SETTINGS + sizeof frame_keys / sizeof *frame_keys };

// One map of the document, with its values sorted into the rows of the table. Reading them in the
// table's order applies a preset before the keys that override it.
typedef struct {
    const sinew_section *section;
    const sinew_path *path;
    const sinew_value *values[SINEW_MAX_SETTINGS];
    uint64_t inherited; // a bit for each row whose value is the group's
    bool is_group;
    sinew_arena *arena;
    sinew_error *error;
} entry;

// A group's map, to be read again for each of its chains.
typedef struct {
    const char *name;
    const sinew_value *map;
} group_source;

typedef struct {
    sinew_arena *arena;
    sinew_error *error;
    const group_source *groups; // sorted by name
    uint32_t group_count;
} decoder;

static const void *read_list(const decoder *from, sinew_section_id id, const sinew_value *list,
                             const sinew_path *path, uint32_t *count);

// Groups are compared by text, since equal literals need not share an address.
static bool is_in_group(const sinew_setting *setting, const char *group) {
    return setting->group && strcmp(setting->group, group) == 0;
}

static const char *key_at_level(const sinew_setting *setting, const char *group) {
    if (group) return is_in_group(setting, group) ? setting->key : NULL;
    return setting->group ? setting->group : setting->key;
}

static bool refuse_unknown(const entry *in, const sinew_value *key, const sinew_path *path,
                           const char *group) {
    if (!path && sinew_is_text(key, "tails"))
        return sinew_fail_at(in->error, SINEW_AT_KEY(NULL, "tails"),
                             "only a file beside an asset can have this; give each bone its tail");
    const char *known[MAX_KEYS];
    size_t count = 0;
    for (uint32_t row = 0; row < in->section->count; row++) {
        const sinew_setting *setting = &in->section->settings[row];
        sinew_setting_text dotted = sinew_setting_key(setting);
        if (!group && setting->group && sinew_is_text(key, dotted.text))
            return sinew_fail_at(in->error, SINEW_AT_KEY(path, dotted.text),
                                 "unknown setting; nest it, as \"%s\": {\"%s\": ...}",
                                 setting->group, setting->key);
        const char *name = key_at_level(setting, group);
        if (name && (count == 0 || strcmp(known[count - 1], name) != 0)) known[count++] = name;
    }
    for (size_t i = 1; !path && frame_keys[i]; i++) known[count++] = frame_keys[i];
    known[count] = NULL;
    return sinew_refuse_key(in->error, path, key, "setting", known);
}

static bool is_frame_key(const sinew_value *key) {
    for (size_t i = 0; frame_keys[i]; i++)
        if (sinew_is_text(key, frame_keys[i])) return true;
    return false;
}

static const sinew_setting *find_row(const entry *in, const sinew_value *key, const char *group) {
    for (uint32_t row = 0; row < in->section->count; row++) {
        const char *name = key_at_level(&in->section->settings[row], group);
        if (name && sinew_is_text(key, name)) return &in->section->settings[row];
    }
    return NULL;
}

static bool sort_values(entry *in, const sinew_value *map, const sinew_path *path,
                        const char *group) {
    if (!sinew_is_map(map)) return sinew_refuse(in->error, path, map, "a map of settings");
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const sinew_value *key = &map->via.map.ptr[i].key;
        const sinew_value *value = &map->via.map.ptr[i].val;
        if (!path && is_frame_key(key)) continue;
        const sinew_setting *setting = find_row(in, key, group);
        if (!setting) return refuse_unknown(in, key, path, group);
        if (value->type == MSGPACK_OBJECT_NIL) continue;
        if (setting->group && !group) {
            if (!sort_values(in, value, SINEW_AT_KEY(path, setting->group), setting->group))
                return false;
            continue;
        }
        if (setting->own && in->is_group)
            return sinew_fail_at(in->error, SINEW_AT_KEY(path, setting->key),
                                 "only a chain can have this, not a group");
        const sinew_value **slot = &in->values[setting - in->section->settings];
        if (*slot) return sinew_fail_at(in->error, SINEW_AT_KEY(path, setting->key), "given twice");
        *slot = value;
    }
    return true;
}

static bool refuse_misfit(const entry *in, const sinew_setting *setting, const void *def) {
    const sinew_setting *selector = in->section->selector;
    sinew_setting_text key = sinew_setting_key(setting);
    return sinew_fail_at(in->error, SINEW_AT_KEY(in->path, key.text),
                         "does not apply where %s is \"%s\"", selector->key,
                         selector->choices[sinew_section_selected(in->section, def)]);
}

static bool read_maps(const entry *in, const sinew_value *list, const sinew_path *path,
                      const sinew_setting *setting, char *def) {
    const decoder from = {.arena = in->arena, .error = in->error};
    uint32_t count = 0;
    const void *items = read_list(&from, setting->items, list, path, &count);
    memcpy(def + setting->offset, (const void *)&items, sizeof items);
    memcpy(def + setting->count_offset, &count, sizeof count);
    return items != NULL;
}

static bool read_row(const entry *in, const sinew_setting *setting, void *def) {
    size_t row = (size_t)(setting - in->section->settings);
    const sinew_value *value = in->values[row];
    if (!value && (!setting->required || in->is_group)) return true;
    if (!sinew_setting_applies(in->section, setting, def))
        return !value || (in->inherited >> row & 1) || refuse_misfit(in, setting, def);
    const sinew_path *above = setting->group ? SINEW_AT_KEY(in->path, setting->group) : in->path;
    const sinew_path *path = SINEW_AT_KEY(above, setting->key);
    if (setting->type == SINEW_TYPE_MAPS) return read_maps(in, value, path, setting, def);
    return sinew_read_setting(value, path, setting, def, in->arena, in->error);
}

static bool read_rows(const entry *in, void *def) {
    const sinew_section *section = in->section;
    sinew_section_defaults(section, def);
    // The selector goes first, to decide what applies, and again in its turn, to override a preset.
    if (section->selector && !read_row(in, section->selector, def)) return false;
    for (uint32_t row = 0; row < section->count; row++)
        if (!read_row(in, &section->settings[row], def)) return false;
    return true;
}

static int compare_groups(const void *a, const void *b) {
    return strcmp(((const group_source *)a)->name, ((const group_source *)b)->name);
}

// Fills the rows that a chain leaves open from its group's map.
static bool inherit(const decoder *from, entry *in, const sinew_value *name) {
    const sinew_path *path = SINEW_AT_KEY(in->path, "group");
    group_source wanted = {0};
    if (!sinew_read_name(name, path, &wanted.name, in->arena, in->error)) return false;
    const group_source *found =
        from->group_count == 0
            ? NULL
            : bsearch(&wanted, from->groups, from->group_count, sizeof wanted, compare_groups);
    if (!found) {
        sinew_spelling spelling = {.wanted = wanted.name};
        for (uint32_t i = 0; i < from->group_count; i++)
            sinew_spelling_offer(&spelling, from->groups[i].name);
        return sinew_fail_at(in->error, path, "no group is named '%s'%s%s%s", wanted.name,
                             spelling.best ? "; did you mean '" : "",
                             spelling.best ? spelling.best : "", spelling.best ? "'?" : "");
    }
    entry group = {.section = in->section, .error = in->error};
    if (!sort_values(&group, found->map, path, NULL)) return false;
    for (uint32_t row = 0; row < in->section->count; row++) {
        if (in->values[row] || !group.values[row]) continue;
        in->values[row] = group.values[row];
        in->inherited |= (uint64_t)1 << row;
    }
    return true;
}

static bool read_entry(const decoder *from, sinew_section_id id, const sinew_value *map,
                       const sinew_path *path, void *def) {
    entry in = {
        .section = &sinew_sections[id], .path = path, .arena = from->arena, .error = from->error};
    const sinew_value *group = id == SINEW_SECTION_CHAIN ? sinew_get(map, "group") : NULL;
    return sort_values(&in, map, path, NULL) && (!group || inherit(from, &in, group)) &&
           read_rows(&in, def);
}

static bool read_group(const decoder *from, const msgpack_object_kv *pair, sinew_group_def *group) {
    const sinew_path *groups = SINEW_AT_KEY(NULL, "groups");
    *group = (sinew_group_def){0};
    if (!sinew_read_name(&pair->key, groups, &group->name, from->arena, from->error)) return false;
    entry in = {.section = &sinew_sections[SINEW_SECTION_CHAIN],
                .path = SINEW_AT_KEY(groups, group->name),
                .is_group = true,
                .arena = from->arena,
                .error = from->error};
    if (!sort_values(&in, &pair->val, in.path, NULL) || !read_rows(&in, &group->settings))
        return false;
    group->preset = group->settings.preset;
    return true;
}

static bool read_groups(decoder *from, const sinew_value *map, sinew_physics_def *physics) {
    const sinew_path *path = SINEW_AT_KEY(NULL, "groups");
    if (!map) return true;
    if (!sinew_is_map(map))
        return sinew_refuse(from->error, path, map, "a map from names to chain settings");
    uint32_t count = map->via.map.size;
    sinew_group_def *groups = sinew_arena_take(from->arena, count, sizeof *groups, from->error);
    group_source *sources = sinew_arena_take(from->arena, count, sizeof *sources, from->error);
    if (!groups || !sources) return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!read_group(from, &map->via.map.ptr[i], &groups[i])) return false;
        sources[i] = (group_source){groups[i].name, &map->via.map.ptr[i].val};
    }
    qsort(sources, count, sizeof *sources, compare_groups);
    for (uint32_t i = 1; i < count; i++)
        if (compare_groups(&sources[i - 1], &sources[i]) == 0)
            return sinew_fail_at(from->error, SINEW_AT_KEY(path, sources[i].name), "given twice");
    physics->groups = groups;
    physics->group_count = from->group_count = count;
    from->groups = sources;
    return true;
}

static bool check_mesh(const sinew_mesh_def *mesh, const sinew_path *path, sinew_error *error) {
    if (!mesh->vertices != !mesh->triangles)
        return sinew_fail_at(error, path, "a mesh needs both vertices and triangles");
    if (!mesh->joints != !mesh->weights || (mesh->joints && !mesh->vertices))
        return sinew_fail_at(error, path, "a skinned mesh needs vertices, joints and weights");
    return true;
}

static bool check_link(const sinew_link_def *link, const sinew_path *path, sinew_error *error) {
    if (!link->chains.names == !link->bones.names)
        return sinew_fail_at(error, path, "a link needs either chains or bones");
    if (link->bones.names && link->bones.count != 2)
        return sinew_fail_at(error, SINEW_AT_KEY(path, "bones"), "has %u; expected two bones",
                             link->bones.count);
    if (link->chains.names && link->chains.count < 2)
        return sinew_fail_at(error, SINEW_AT_KEY(path, "chains"),
                             "has %u; expected two chains or more", link->chains.count);
    return true;
}

static bool check_together(sinew_section_id id, const void *def, const sinew_path *path,
                           sinew_error *error) {
    if (id == SINEW_SECTION_COLLIDER)
        return check_mesh(&((const sinew_collider_def *)def)->mesh, path, error);
    return id != SINEW_SECTION_LINK || check_link(def, path, error);
}

// NULL is failure: an absent list gives an empty array.
static const void *read_list(const decoder *from, sinew_section_id id, const sinew_value *list,
                             const sinew_path *path, uint32_t *count) {
    const sinew_section *section = &sinew_sections[id];
    if (list && !sinew_is_list(list)) {
        sinew_refuse(from->error, path, list, "a list of %s",
                     section->list ? section->list : "maps");
        return NULL;
    }
    *count = sinew_count(list);
    char *defs = sinew_arena_take(from->arena, *count, section->def_size, from->error);
    for (uint32_t i = 0; defs && i < *count; i++) {
        void *def = defs + i * section->def_size;
        const sinew_path *place = SINEW_AT_INDEX(path, i);
        if (!read_entry(from, id, sinew_item(list, i), place, def) ||
            !check_together(id, def, place, from->error))
            return NULL;
    }
    return defs;
}

static const void *read_top_list(const decoder *from, sinew_section_id id,
                                 const sinew_value *document, uint32_t *count) {
    const char *key = sinew_sections[id].list;
    return read_list(from, id, sinew_get(document, key), SINEW_AT_KEY(NULL, key), count);
}

static bool check_version(const sinew_value *value, sinew_error *error) {
    const sinew_path *path = SINEW_AT_KEY(NULL, "version");
    int64_t version = SINEW_DOCUMENT_VERSION;
    if (value && (!sinew_as_integer(value, &version) || version < 1))
        return sinew_refuse(error, path, value, "%d", SINEW_DOCUMENT_VERSION);
    if (version > SINEW_DOCUMENT_VERSION)
        return sinew_fail_at(error, path, "%lld needs a newer Sinew; this one reads version %d",
                             (long long)version, SINEW_DOCUMENT_VERSION);
    return true;
}

static bool check_frame_keys(const sinew_value *document, sinew_error *error) {
    for (const char *const *key = frame_keys; *key; key++) {
        uint32_t uses = 0;
        for (uint32_t i = 0; i < document->via.map.size; i++)
            uses += sinew_is_text(&document->via.map.ptr[i].key, *key);
        if (uses > 1) return sinew_fail_at(error, SINEW_AT_KEY(NULL, *key), "given twice");
    }
    return true;
}

bool sinew_decode_physics(const sinew_value *document, sinew_physics_def *physics,
                          sinew_arena *arena, sinew_error *error) {
    if (!sinew_is_map(document))
        return sinew_refuse(error, SINEW_AT_KEY(NULL, "physics"), document, "a map of settings");
    decoder from = {.arena = arena, .error = error};
    if (!check_version(sinew_get(document, "version"), error) ||
        !check_frame_keys(document, error) ||
        !read_entry(&from, SINEW_SECTION_RIG, document, NULL, physics) ||
        !read_groups(&from, sinew_get(document, "groups"), physics))
        return false;
    physics->chains = read_top_list(&from, SINEW_SECTION_CHAIN, document, &physics->chain_count);
    if (!physics->chains) return false;
    physics->colliders =
        read_top_list(&from, SINEW_SECTION_COLLIDER, document, &physics->collider_count);
    if (!physics->colliders) return false;
    physics->links = read_top_list(&from, SINEW_SECTION_LINK, document, &physics->link_count);
    if (!physics->links) return false;
    physics->forces = read_top_list(&from, SINEW_SECTION_FORCE, document, &physics->force_count);
    return physics->forces != NULL;
}

bool sinew_unpack_physics(const sinew_writer *packed, sinew_physics_def *physics,
                          sinew_arena *arena, sinew_error *error) {
    msgpack_unpacked stored;
    msgpack_unpacked_init(&stored);
    bool is_whole =
        msgpack_unpack_next(&stored, packed->data, packed->size, NULL) == MSGPACK_UNPACK_SUCCESS;
    bool is_decoded = is_whole ? sinew_decode_physics(&stored.data, physics, arena, error)
                               : sinew_fail(error, SINEW_LIMIT_EXCEEDED, "out of memory");
    msgpack_unpacked_destroy(&stored);
    return is_decoded;
}

bool sinew_decode_world(const sinew_value *params, sinew_physics_def *scenery, sinew_arena *arena,
                        sinew_error *error) {
    const decoder from = {.arena = arena, .error = error};
    const sinew_value *wind = sinew_get(params, "wind");
    if (wind) {
        msgpack_object_kv pair = {{.type = MSGPACK_OBJECT_STR, .via.str = {4, "wind"}}, *wind};
        const sinew_value document = {.type = MSGPACK_OBJECT_MAP, .via.map = {1, &pair}};
        sinew_physics_def windy;
        if (!read_entry(&from, SINEW_SECTION_RIG, &document, NULL, &windy)) return false;
        scenery->wind = windy.wind;
    }
    if (sinew_get(params, "colliders")) {
        scenery->colliders =
            read_top_list(&from, SINEW_SECTION_COLLIDER, params, &scenery->collider_count);
        if (!scenery->colliders) return false;
    }
    if (!sinew_get(params, "forces")) return true;
    scenery->forces = read_top_list(&from, SINEW_SECTION_FORCE, params, &scenery->force_count);
    return scenery->forces != NULL;
}
