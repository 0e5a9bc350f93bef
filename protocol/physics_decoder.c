#include "protocol/physics.h"
#include "protocol/setting_reader.h"

#include <string.h>

// The keys of the top level that are no settings.
static const char *const frame_keys[] = {"$schema",   "version", "chains",
                                         "colliders", "links",   NULL};

enum { MAX_KEYS = SINEW_MAX_SETTINGS + sizeof frame_keys / sizeof *frame_keys };

// One map of the document, with its values sorted into the rows of the table. Reading them in the
// table's order applies a preset before the keys that override it.
typedef struct {
    const sinew_section *section;
    const sinew_path *path;
    const sinew_value *values[SINEW_MAX_SETTINGS];
    sinew_error *error;
} entry;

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

static bool read_row(const entry *in, const sinew_setting *setting, void *def, sinew_arena *arena) {
    const sinew_value *value = in->values[setting - in->section->settings];
    if (!value && !setting->required) return true;
    if (!sinew_setting_applies(in->section, setting, def))
        return !value || refuse_misfit(in, setting, def);
    const sinew_path *above = setting->group ? SINEW_AT_KEY(in->path, setting->group) : in->path;
    return sinew_read_setting(value, SINEW_AT_KEY(above, setting->key), setting, def, arena,
                              in->error);
}

static bool read_entry(const sinew_section *section, const sinew_value *map, const sinew_path *path,
                       void *def, sinew_arena *arena, sinew_error *error) {
    entry in = {.section = section, .path = path, .error = error};
    sinew_section_defaults(section, def);
    if (!sort_values(&in, map, path, NULL)) return false;
    // The selector goes first, to decide what applies, and again in its turn, to override a preset.
    if (section->selector && !read_row(&in, section->selector, def, arena)) return false;
    for (uint32_t row = 0; row < section->count; row++)
        if (!read_row(&in, &section->settings[row], def, arena)) return false;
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
static const void *read_list(sinew_section_id id, const sinew_value *document, uint32_t *count,
                             sinew_arena *arena, sinew_error *error) {
    const sinew_section *section = &sinew_sections[id];
    const sinew_path *path = SINEW_AT_KEY(NULL, section->list);
    const sinew_value *list = sinew_get(document, section->list);
    if (list && !sinew_is_list(list)) {
        sinew_refuse(error, path, list, "a list of %s", section->list);
        return NULL;
    }
    *count = sinew_count(list);
    char *defs = sinew_arena_take(arena, *count, section->def_size, error);
    for (uint32_t i = 0; defs && i < *count; i++) {
        void *def = defs + i * section->def_size;
        const sinew_path *place = SINEW_AT_INDEX(path, i);
        if (!read_entry(section, sinew_item(list, i), place, def, arena, error) ||
            !check_together(id, def, place, error))
            return NULL;
    }
    return defs;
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
    if (!check_version(sinew_get(document, "version"), error) ||
        !check_frame_keys(document, error) ||
        !read_entry(&sinew_sections[SINEW_SECTION_RIG], document, NULL, physics, arena, error))
        return false;
    physics->chains = read_list(SINEW_SECTION_CHAIN, document, &physics->chain_count, arena, error);
    if (!physics->chains) return false;
    physics->colliders =
        read_list(SINEW_SECTION_COLLIDER, document, &physics->collider_count, arena, error);
    if (!physics->colliders) return false;
    physics->links = read_list(SINEW_SECTION_LINK, document, &physics->link_count, arena, error);
    return physics->links != NULL;
}
