#include "server/methods/step_params.h"

#include "protocol/field.h"

#include <math.h>
#include <string.h>

typedef struct {
    const model *simulated;
    sinew_step *step;
    sinew_arena *scratch;
    sinew_error *error;
} reader;

bool step_read_dt(const sinew_value *params, float *seconds, sinew_error *error) {
    const sinew_value *value = sinew_get(params, "dt");
    double dt;
    if (!sinew_as_number(value, &dt) || !isfinite(dt) || dt < 0)
        return sinew_refuse(error, SINEW_AT_KEY(NULL, "dt"), value, "seconds, 0 or more");
    // The solver caps it lower; this only keeps it within a float.
    *seconds = (float)fmin(dt, 1);
    return true;
}

static bool read_pose(const reader *in, const sinew_value *value) {
    uint32_t pose_count = sinew_rig_describe(in->simulated->compiled)->pose_count;
    size_t frame_bytes = pose_count * sizeof(sinew_transform);
    sinew_bytes pose;
    if (!sinew_as_bytes(value, &pose) || pose.size == 0 || pose.size % frame_bytes != 0)
        return sinew_refuse(in->error, SINEW_AT_KEY(NULL, "pose"), value,
                            "a bin of one or more frames of %zu bytes (%u transforms)", frame_bytes,
                            pose_count);
    in->step->pose = pose.data;
    in->step->frame_count = (uint32_t)(pose.size / frame_bytes);
    return true;
}

static bool read_point(const sinew_value *value, double point[3]) {
    bool good = sinew_count(value) == 3;
    for (uint32_t i = 0; good && i < 3; i++)
        good = sinew_as_number(sinew_item(value, i), &point[i]);
    return good;
}

// A bin, a flat list, or a list of points.
static bool copy_origins(const sinew_value *value, double *origins, uint32_t count) {
    bool good = true;
    if (value->type == MSGPACK_OBJECT_BIN)
        memcpy(origins, value->via.bin.ptr, value->via.bin.size);
    else if (sinew_count(value) == count)
        for (size_t i = 0; good && i < count; i++)
            good = read_point(sinew_item(value, (uint32_t)i), origins + 3 * i);
    else
        for (uint32_t i = 0; good && i < 3 * count; i++)
            good = sinew_as_number(sinew_item(value, i), &origins[i]);
    return good;
}

static uint32_t count_origins(const sinew_value *value) {
    if (value->type == MSGPACK_OBJECT_BIN)
        return value->via.bin.size % sizeof(double[3]) ? 0
                                                       : value->via.bin.size / sizeof(double[3]);
    if (sinew_is_list(sinew_item(value, 0))) return sinew_count(value);
    return sinew_count(value) % 3 ? 0 : sinew_count(value) / 3;
}

static bool read_origins(const reader *in, const sinew_value *value) {
    uint32_t count = count_origins(value);
    if (count == 1 || count == in->step->frame_count) {
        double *origins = sinew_arena_take(in->scratch, count, sizeof(double[3]), in->error);
        if (!origins) return false;
        in->step->origins = origins;
        in->step->origin_count = count;
        if (copy_origins(value, origins, count)) return true;
    }
    return sinew_refuse(in->error, SINEW_AT_KEY(NULL, "origin"), value,
                        "[x, y, z], or one such for each of the %u frames", in->step->frame_count);
}

static bool read_vertex_set(const reader *in, const sinew_value *value, const sinew_path *path,
                            sinew_bytes *set) {
    if (sinew_as_bytes(value, set)) return true;
    const float *numbers;
    uint32_t count;
    if (!sinew_read_floats(value, path, &numbers, &count, in->scratch, in->error)) return false;
    *set = (sinew_bytes){(const char *)numbers, count * sizeof(float)};
    return true;
}

static bool join_vertex_sets(const reader *in, const sinew_value *list, const sinew_path *path,
                             size_t set_bytes, sinew_bytes *all) {
    uint32_t count = sinew_count(list);
    if (count != 1 && count != in->step->frame_count)
        return sinew_fail_at(in->error, path, "has %u sets of vertices; expected 1 or %u", count,
                             in->step->frame_count);
    char *joined = sinew_arena_take(in->scratch, count, set_bytes, in->error);
    *all = (sinew_bytes){joined, count * set_bytes};
    for (uint32_t i = 0; joined && i < count; i++) {
        sinew_bytes set;
        if (!read_vertex_set(in, sinew_item(list, i), SINEW_AT_INDEX(path, i), &set)) return false;
        if (set.size != set_bytes)
            return sinew_fail_at(in->error, SINEW_AT_INDEX(path, i),
                                 "has %zu numbers; expected %zu", set.size / sizeof(float),
                                 set_bytes / sizeof(float));
        memcpy(joined + i * set_bytes, set.data, set_bytes);
    }
    return joined != NULL;
}

static bool read_mesh(const reader *in, const msgpack_object_kv *pair, const sinew_path *above,
                      sinew_mesh_frames *mesh) {
    if (!sinew_read_name(&pair->key, above, &mesh->name, in->scratch, in->error)) return false;
    const sinew_path *path = SINEW_AT_KEY(above, mesh->name);
    size_t set_bytes = model_vertex_bytes(in->simulated, mesh->name);
    if (set_bytes == 0) return sinew_fail_at(in->error, path, "no mesh collider has this name");
    const sinew_value *first = sinew_item(&pair->val, 0);
    sinew_bytes all;
    bool has_sets = sinew_is_list(first) || sinew_as_bytes(first, &all);
    if (has_sets ? !join_vertex_sets(in, &pair->val, path, set_bytes, &all)
                 : !read_vertex_set(in, &pair->val, path, &all))
        return false;
    mesh->vertices = all.data;
    mesh->size = all.size;
    mesh->frame_count = all.size == set_bytes ? 1 : in->step->frame_count;
    if (all.size != mesh->frame_count * set_bytes)
        return sinew_fail_at(in->error, path,
                             "has %zu bytes; expected %zu (%zu vertices), once or for each of the "
                             "%u frames",
                             all.size, set_bytes, set_bytes / sizeof(float[3]),
                             in->step->frame_count);
    return true;
}

static bool read_meshes(const reader *in, const sinew_value *map) {
    const sinew_path *path = SINEW_AT_KEY(NULL, "meshes");
    if (!sinew_is_map(map))
        return sinew_refuse(in->error, path, map, "a map from colliders' names to vertices");
    uint32_t count = map->via.map.size;
    sinew_mesh_frames *meshes = sinew_arena_take(in->scratch, count, sizeof *meshes, in->error);
    in->step->meshes = meshes;
    in->step->mesh_count = count;
    for (uint32_t i = 0; meshes && i < count; i++)
        if (!read_mesh(in, &map->via.map.ptr[i], path, &meshes[i])) return false;
    if (count > in->simulated->named_count)
        return sinew_fail_at(in->error, path, "a name is given twice");
    return meshes != NULL;
}

static bool read_measure(const reader *in, const sinew_value *value) {
    bool is_wanted;
    if (!sinew_read_bool(value, SINEW_AT_KEY(NULL, "measure"), &is_wanted, in->error)) return false;
    if (!is_wanted) return true;
    in->step->penetration =
        sinew_arena_take(in->scratch, in->step->frame_count, sizeof(sinew_penetration), in->error);
    return in->step->penetration != NULL;
}

static bool read_share(const reader *in, const sinew_value *value, const sinew_path *path,
                       float *out) {
    double share;
    if (!sinew_as_number(value, &share) || !(share >= 0 && share <= 1))
        return sinew_refuse(in->error, path, value, "a number from 0 to 1");
    *out = (float)share;
    return true;
}

static bool read_teleport(const reader *in, const sinew_value *value) {
    static const char *const marks[] = {"keep", "reset", NULL};
    for (int i = 0; marks[i]; i++)
        if (sinew_is_text(value, marks[i])) in->step->teleport = (sinew_jump)(SINEW_JUMP_KEEP + i);
    return in->step->teleport != SINEW_JUMP_NONE ||
           sinew_refuse_choice(in->error, SINEW_AT_KEY(NULL, "teleport"), value, marks);
}

// By name or index. Whether it is simulated is left for sinew_step_check.
static bool read_bone(const reader *in, const sinew_value *value, const sinew_path *path,
                      uint32_t *bone) {
    const sinew_rig *compiled = in->simulated->compiled;
    uint32_t count = sinew_rig_describe(compiled)->bone_count;
    int64_t index;
    if (sinew_as_integer(value, &index) && index >= 0 && index < count) {
        *bone = (uint32_t)index;
        return true;
    }
    sinew_spelling spelling = {0};
    if (!sinew_read_name(value, path, &spelling.wanted, in->scratch, NULL))
        return sinew_refuse(in->error, path, value, "a bone's name, or its index below %u", count);
    for (*bone = 0; *bone < count; ++*bone)
        if (strcmp(sinew_rig_bone_name(compiled, *bone), spelling.wanted) == 0) return true;
    for (uint32_t i = 0; i < count; i++)
        sinew_spelling_offer(&spelling, sinew_rig_bone_name(compiled, i));
    return sinew_fail_at(in->error, path, "no bone is named '%s'%s%s%s", spelling.wanted,
                         spelling.best ? "; did you mean '" : "",
                         spelling.best ? spelling.best : "", spelling.best ? "'?" : "");
}

static bool read_pin(const reader *in, const sinew_value *map, const sinew_path *path,
                     sinew_pin *pin) {
    static const char *const keys[] = {"bone", "target", "strength", NULL};
    const sinew_value *strength = sinew_get(map, "strength");
    pin->strength = 1;
    return sinew_read_keys(map, path, keys, in->error) &&
           read_bone(in, sinew_get(map, "bone"), SINEW_AT_KEY(path, "bone"), &pin->bone) &&
           sinew_read_point(sinew_get(map, "target"), SINEW_AT_KEY(path, "target"), pin->target,
                            in->error) &&
           (!strength || read_share(in, strength, SINEW_AT_KEY(path, "strength"), &pin->strength));
}

static bool read_pins(const reader *in, const sinew_value *list) {
    const sinew_path *path = SINEW_AT_KEY(NULL, "pins");
    if (!sinew_is_list(list))
        return sinew_refuse(in->error, path, list, "a list of maps with bone and target");
    uint32_t count = sinew_count(list);
    if (count > SINEW_MAX_PINS)
        return sinew_fail(in->error, SINEW_LIMIT_EXCEEDED, "pins: %u; the limit is %d a rig", count,
                          SINEW_MAX_PINS);
    sinew_pin *pins = NULL;
    if (!TAKE(in->scratch, pins, count, in->error)) return false;
    in->step->sets_pins = true;
    in->step->pins = pins;
    in->step->pin_count = count;
    for (uint32_t i = 0; i < count; i++)
        if (!read_pin(in, sinew_item(list, i), SINEW_AT_INDEX(path, i), &pins[i])) return false;
    return true;
}

static bool read_detail(const reader *in, const sinew_value *value) {
    in->step->sets_detail = true;
    return read_share(in, value, SINEW_AT_KEY(NULL, "detail"), &in->step->detail);
}

bool step_read_params(const sinew_value *params, const model *simulated, sinew_step *step,
                      sinew_arena *scratch, sinew_error *error) {
    static const struct {
        const char *key;
        bool (*read)(const reader *in, const sinew_value *value);
    } options[] = {{"origin", read_origins},    {"meshes", read_meshes}, {"measure", read_measure},
                   {"teleport", read_teleport}, {"pins", read_pins},     {"detail", read_detail}};
    const reader *in = &(reader){simulated, step, scratch, error};
    if (!read_pose(in, sinew_get(params, "pose"))) return false;
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        const sinew_value *value = sinew_get(params, options[i].key);
        if (value && !options[i].read(in, value)) return false;
    }
    return true;
}
