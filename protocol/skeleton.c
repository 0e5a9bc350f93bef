#include "protocol/field.h"
#include "protocol/physics.h"

static const char *const bone_keys[] = {"name",  "parent", "translation", "rotation",
                                        "scale", "tail",   NULL};

static bool read_optional_vector(const sinew_value *map, const sinew_path *path, const char *key,
                                 float *out, uint32_t count, sinew_error *error) {
    const sinew_value *value = sinew_get(map, key);
    return !value || sinew_read_vector(value, SINEW_AT_KEY(path, key), out, count, error);
}

static bool read_parent(const sinew_value *map, const sinew_path *path, uint32_t bone_count,
                        int32_t *out, sinew_error *error) {
    const sinew_value *value = sinew_get(map, "parent");
    int64_t parent;
    if (!sinew_as_integer(value, &parent) || parent < -1 || parent >= bone_count)
        return sinew_refuse(error, SINEW_AT_KEY(path, "parent"), value,
                            "a bone's index from 0 to %u, or -1", bone_count - 1);
    *out = (int32_t)parent;
    return true;
}

static bool read_bone(const sinew_value *map, const sinew_path *path, uint32_t bone_count,
                      sinew_bone_def *bone, sinew_arena *arena, sinew_error *error) {
    *bone = sinew_default_bone();
    if (!sinew_read_keys(map, path, bone_keys, error) ||
        !sinew_read_name(sinew_get(map, "name"), SINEW_AT_KEY(path, "name"), &bone->name, arena,
                         error))
        return false;
    bone->has_tail = sinew_get(map, "tail") != NULL;
    if (read_parent(map, path, bone_count, &bone->parent, error) &&
        read_optional_vector(map, path, "translation", bone->rest.translation, 3, error) &&
        read_optional_vector(map, path, "rotation", bone->rest.rotation, 4, error) &&
        read_optional_vector(map, path, "scale", bone->rest.scale, 3, error) &&
        read_optional_vector(map, path, "tail", bone->tail, 3, error))
        return true;
    return error && sinew_fail(error, error->code, "%s (bone \"%s\")", error->message, bone->name);
}

bool sinew_decode_skeleton(const sinew_value *bones, const sinew_value *animated,
                           sinew_rig_def *rig, sinew_arena *arena, sinew_error *error) {
    const sinew_path *path = SINEW_AT_KEY(NULL, "bones");
    uint32_t count = sinew_count(bones);
    if (count == 0) return sinew_refuse(error, path, bones, "a list of at least one bone");
    if (count > rig->limits.bones)
        return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "bones: there are %u, and the limit is %u",
                          count, rig->limits.bones);
    sinew_bone_def *defs = sinew_arena_take(arena, count, sizeof *defs, error);
    if (!defs) return false;
    for (uint32_t i = 0; i < count; i++)
        if (!read_bone(sinew_item(bones, i), SINEW_AT_INDEX(path, i), count, &defs[i], arena,
                       error))
            return false;
    rig->bones = defs;
    rig->bone_count = count;
    return !animated || sinew_read_indices(animated, SINEW_AT_KEY(NULL, "animated"), &rig->animated,
                                           &rig->animated_count, arena, error);
}

void sinew_pack_bones(sinew_writer *writer, const sinew_bone_def *bones, uint32_t count) {
    sinew_pack_list(writer, count);
    for (const sinew_bone_def *bone = bones; bone < bones + count; bone++) {
        sinew_pack_map(writer, 5 + bone->has_tail);
        sinew_put_text(writer, "name", bone->name);
        sinew_put_integer(writer, "parent", bone->parent);
        sinew_put_floats(writer, "translation", bone->rest.translation, 3);
        sinew_put_floats(writer, "rotation", bone->rest.rotation, 4);
        sinew_put_floats(writer, "scale", bone->rest.scale, 3);
        if (bone->has_tail) sinew_put_floats(writer, "tail", bone->tail, 3);
    }
}
