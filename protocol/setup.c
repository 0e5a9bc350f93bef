#include "protocol/setup.h"

#include "protocol/field.h"
#include "protocol/number.h"
#include "protocol/physics.h"

typedef struct {
    const sinew_bone_def *bones;
    uint32_t bone_count;
    sinew_arena *arena;
    sinew_error *error;
} decoder;

static bool read_skin(const sinew_value *map, const sinew_path *path, sinew_mesh_def *skin,
                      sinew_arena *arena, sinew_error *error) {
    static const char *const keys[] = {"vertices", "triangles", "joints", "weights", NULL};
#define READ(reader, key)                                                                         \
    reader(sinew_get(map, #key), SINEW_AT_KEY(path, #key), &skin->key, &skin->key##_count, arena, \
           error)
    return sinew_read_keys(map, path, keys, error) && READ(sinew_read_floats, vertices) &&
           READ(sinew_read_indices, triangles) && READ(sinew_read_indices, joints) &&
           READ(sinew_read_floats, weights);
#undef READ
}

bool sinew_decode_skins(const sinew_value *list, const sinew_mesh_def **skins, uint32_t *count,
                        sinew_arena *arena, sinew_error *error) {
    const sinew_path *path = SINEW_AT_KEY(NULL, "skins");
    if (list && !sinew_is_list(list))
        return sinew_refuse(error, path, list, "a list of skinned meshes");
    sinew_mesh_def *made = NULL;
    *count = sinew_count(list);
    if (!TAKE(arena, made, *count, error)) return false;
    *skins = made;
    for (uint32_t i = 0; i < *count; i++)
        if (!read_skin(sinew_item(list, i), SINEW_AT_INDEX(path, i), &made[i], arena, error))
            return false;
    return true;
}

// By its name, or its index.
static bool read_bone(const decoder *from, const sinew_value *value, const sinew_path *path,
                      const char **name) {
    int64_t index;
    if (!sinew_as_integer(value, &index))
        return sinew_read_name(value, path, name, from->arena, from->error);
    if (index < 0 || index >= from->bone_count)
        return sinew_refuse(from->error, path, value, "a bone's name, or its index from 0 to %u",
                            from->bone_count - 1);
    *name = from->bones[index].name;
    return true;
}

static bool read_bones(const decoder *from, const sinew_value *list, const sinew_path *path,
                       sinew_names *bones) {
    if (!list) return true;
    if (!sinew_is_list(list)) return sinew_refuse(from->error, path, list, "a list of bones");
    const char **names = NULL;
    if (!TAKE(from->arena, names, sinew_count(list), from->error)) return false;
    *bones = (sinew_names){sinew_count(list), names};
    for (uint32_t i = 0; i < bones->count; i++)
        if (!read_bone(from, sinew_item(list, i), SINEW_AT_INDEX(path, i), &names[i])) return false;
    return true;
}

static bool read_humanoid(const decoder *from, const sinew_value *map, sinew_setup_def *def) {
    const sinew_path *path = SINEW_AT_KEY(NULL, "humanoid");
    if (!map) return true;
    if (!sinew_is_map(map))
        return sinew_refuse(from->error, path, map, "a map from VRM roles to bones");
    sinew_role_def *roles = NULL;
    if (!TAKE(from->arena, roles, map->via.map.size, from->error)) return false;
    def->humanoid = roles;
    def->role_count = map->via.map.size;
    for (uint32_t i = 0; i < def->role_count; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (!sinew_read_name(&pair->key, path, &roles[i].role, from->arena, from->error) ||
            !read_bone(from, &pair->val, SINEW_AT_KEY(path, roles[i].role), &roles[i].bone))
            return false;
    }
    return true;
}

static bool read_link_bones(const decoder *from, const sinew_value *list, const sinew_path *path,
                            sinew_setup_options *options) {
    if (list && !sinew_is_list(list))
        return sinew_refuse(from->error, path, list, "a list of lists of bones");
    sinew_names *links = NULL;
    if (!TAKE(from->arena, links, sinew_count(list), from->error)) return false;
    options->link_bones = links;
    options->link_count = sinew_count(list);
    for (uint32_t i = 0; i < options->link_count; i++)
        if (!read_bones(from, sinew_item(list, i), SINEW_AT_INDEX(path, i), &links[i]))
            return false;
    return true;
}

static bool read_springs(const sinew_value *value, const sinew_path *path, sinew_springs *springs,
                         sinew_error *error) {
    static const char *const choices[] = {"keep", "replace_garments", "convert_garments", "convert",
                                          NULL};
    for (int i = 0; value && choices[i]; i++) {
        if (!sinew_is_text(value, choices[i])) continue;
        *springs = (sinew_springs)i;
        return true;
    }
    return !value || sinew_refuse_choice(error, path, value, choices);
}

static bool read_options(const decoder *from, const sinew_value *map,
                         sinew_setup_options *options) {
    static const char *const keys[] = {
        "chains",        "links",          "colliders", "bones",       "single_bones",
        "only_garments", "preset",         "springs",   "chain_bones", "individual",
        "link_bones",    "collider_bones", NULL};
    const sinew_path *path = SINEW_AT_KEY(NULL, "options");
    if (!map) return true;
#define KEY(key) sinew_get(map, #key), SINEW_AT_KEY(path, #key)
#define FLAG(key) (!sinew_get(map, #key) || sinew_read_bool(KEY(key), &options->key, from->error))
#define BONES(key) read_bones(from, KEY(key), &options->key)
    return sinew_read_keys(map, path, keys, from->error) && FLAG(chains) && FLAG(links) &&
           FLAG(colliders) && FLAG(single_bones) && FLAG(only_garments) && FLAG(individual) &&
           BONES(bones) && BONES(chain_bones) && BONES(collider_bones) &&
           read_link_bones(from, KEY(link_bones), options) &&
           read_springs(KEY(springs), &options->springs, from->error) &&
           (!sinew_get(map, "preset") ||
            sinew_read_name(KEY(preset), &options->preset, from->arena, from->error));
#undef BONES
#undef FLAG
#undef KEY
}

bool sinew_decode_setup(const sinew_value *params, sinew_setup_def *def, sinew_arena *arena,
                        sinew_error *error) {
    sinew_rig_def rig = {.limits = def->limits};
    if (!sinew_decode_skeleton(sinew_get(params, "bones"), NULL, &rig, arena, error)) return false;
    def->bones = rig.bones;
    def->bone_count = rig.bone_count;
    const decoder from = {rig.bones, rig.bone_count, arena, error};
    const sinew_value *up = sinew_get(params, "up"), *document = sinew_get(params, "physics");
    sinew_physics_def *physics = NULL;
    if (document &&
        (!TAKE(arena, physics, 1, error) || !sinew_decode_physics(document, physics, arena, error)))
        return false;
    def->physics = physics;
    return sinew_decode_skins(sinew_get(params, "skins"), &def->skins, &def->skin_count, arena,
                              error) &&
           read_humanoid(&from, sinew_get(params, "humanoid"), def) &&
           (!up || sinew_read_vector(up, SINEW_AT_KEY(NULL, "up"), def->up, 3, error)) &&
           read_options(&from, sinew_get(params, "options"), &def->options);
}

void sinew_pack_setup(sinew_writer *writer, const sinew_setup *setup) {
    sinew_pack_map(writer, 3);
    sinew_pack_text(writer, "physics");
    sinew_pack_physics(writer, &setup->physics, SINEW_PACK_FOR_PEOPLE);
    sinew_put_map(writer, "tails", setup->tail_count);
    for (const sinew_tail_def *tail = setup->tails; tail < setup->tails + setup->tail_count;
         tail++) {
        sinew_put_list(writer, tail->bone, 3);
        for (int axis = 0; axis < 3; axis++)
            sinew_pack_double(writer, sinew_widen(tail->tail[axis]));
    }
    sinew_put_list(writer, "notes", setup->notes.count);
    for (uint32_t i = 0; i < setup->notes.count; i++)
        sinew_pack_prose(writer, setup->notes.names[i]);
}
