#include "clients/assets/gltf/storage.h"

#include <string.h>

static const char *const type_names[17] = {
    [1] = "SCALAR", [2] = "VEC2", [3] = "VEC3", [4] = "VEC4", [16] = "MAT4",
};

typedef struct {
    gltf_component component;
    bool normalized;
    uint32_t width, count;
    const unsigned char *data;
    size_t stride;
} element_run;

json_object *gltf_list(const character_asset *asset, const char *name) {
    return json_member(asset->root, name);
}

json_object *gltf_extension(json_object *owner, const char *name) {
    return json_member(json_member(owner, "extensions"), name);
}

static size_t component_size(gltf_component component) {
    switch (component) {
    case GLTF_I8:
    case GLTF_U8: return 1;
    case GLTF_I16:
    case GLTF_U16: return 2;
    case GLTF_U32:
    case GLTF_F32: return 4;
    }
    return 0;
}

static double read_number(const element_run *run, size_t element, size_t part) {
    union {
        int8_t i8;
        uint8_t u8;
        int16_t i16;
        uint16_t u16;
        uint32_t u32;
        float f32;
    } raw = {0};
    size_t size = component_size(run->component);
    memcpy(&raw, run->data + element * run->stride + part * size, size);
    switch (run->component) {
    case GLTF_I8: return run->normalized ? fmax(raw.i8 / 127.0, -1) : raw.i8;
    case GLTF_U8: return run->normalized ? raw.u8 / 255.0 : raw.u8;
    case GLTF_I16: return run->normalized ? fmax(raw.i16 / 32767.0, -1) : raw.i16;
    case GLTF_U16: return run->normalized ? raw.u16 / 65535.0 : raw.u16;
    case GLTF_U32: return raw.u32;
    case GLTF_F32: return raw.f32;
    }
    return 0;
}

static bool read_component(json_object *owner, element_run *run, sinew_error *error) {
    int64_t component = json_index(json_member(owner, "componentType"), GLTF_F32 + 1);
    run->component = (gltf_component)(component < 0 ? 0 : component);
    return component_size(run->component) || asset_malformed(error, "its componentType is unknown");
}

// Points `run` at the bytes that `owner` names, once they are known to hold all of it.
static bool locate_run(character_asset *asset, json_object *owner, element_run *run,
                       sinew_error *error) {
    json_object *index = json_member(owner, "bufferView");
    byte_span bytes;
    if (!gltf_read_view(asset, index, &bytes, error)) return false;
    json_object *view = json_item(gltf_list(asset, "bufferViews"), (size_t)json_number(index, 0));
    json_object *given_offset = json_member(owner, "byteOffset");
    json_object *given_stride = json_member(view, "byteStride");
    int64_t size = (int64_t)(run->width * component_size(run->component));
    int64_t offset = given_offset ? json_index(given_offset, ASSET_MAX_BYTES) : 0;
    int64_t stride = json_number(given_stride, 0) != 0 ? json_index(given_stride, 257) : size;
    if (offset < 0 || stride < size)
        return asset_malformed(error, "its byteOffset or its view's byteStride is wrong");
    if ((size_t)(offset + stride * (run->count - 1) + size) > bytes.size)
        return asset_malformed(error, "its %u elements reach past the %zu bytes of its bufferView",
                               run->count, bytes.size);
    run->data = (const unsigned char *)bytes.data + offset;
    run->stride = (size_t)stride;
    return true;
}

static bool apply_sparse(character_asset *asset, json_object *sparse, const element_run *dense,
                         float *values, sinew_error *error) {
    int64_t count = json_index(json_member(sparse, "count"), (uint64_t)dense->count + 1);
    if (count <= 0) return asset_malformed(error, "its sparse count is wrong");
    element_run places = {.width = 1, .count = (uint32_t)count}, changes = *dense;
    changes.count = places.count;
    if (!read_component(json_member(sparse, "indices"), &places, error) ||
        !locate_run(asset, json_member(sparse, "indices"), &places, error) ||
        !locate_run(asset, json_member(sparse, "values"), &changes, error))
        return false;
    for (size_t i = 0; i < places.count; i++) {
        double place = read_number(&places, i, 0);
        if (!(place >= 0 && place < dense->count))
            return asset_malformed(error, "its sparse index %g is out of range", place);
        for (size_t part = 0; part < dense->width; part++)
            values[(size_t)place * dense->width + part] = (float)read_number(&changes, i, part);
    }
    return true;
}

static bool decode(character_asset *asset, json_object *accessor, uint32_t width,
                   gltf_decoded *decoded, sinew_error *error) {
    int64_t count = json_index(json_member(accessor, "count"), UINT32_MAX);
    if (count <= 0) return asset_malformed(error, "its count is not from 1 to %u", UINT32_MAX - 1);
    element_run run = {.width = width, .count = (uint32_t)count};
    run.normalized = json_object_get_boolean(json_member(accessor, "normalized"));
    if (!read_component(accessor, &run, error)) return false;
    // Without a view the elements are zeros, and only the asset's budget bounds them.
    if (json_member(accessor, "bufferView") && !locate_run(asset, accessor, &run, error))
        return false;
    float *values = sinew_arena_take(&asset->memory, run.count, width * sizeof *values, error);
    if (!values) return false;
    for (size_t i = 0; run.data && i < run.count; i++)
        for (size_t part = 0; part < width; part++)
            values[i * width + part] = (float)read_number(&run, i, part);
    json_object *sparse = json_member(accessor, "sparse");
    if (sparse && !apply_sparse(asset, sparse, &run, values, error)) return false;

    bool ascending = true;
    for (size_t i = 0; i < (size_t)run.count * width; i++) {
        if (!isfinite(values[i]))
            return asset_malformed(error, "element %zu is not a finite number", i / width);
        if (i > 0 && values[i] < values[i - 1]) ascending = false;
    }
    *decoded = (gltf_decoded){{run.count, width, values}, ascending};
    return true;
}

static bool read_accessor(character_asset *asset, json_object *index, uint32_t width,
                          gltf_decoded *decoded, sinew_error *error) {
    json_object *accessors = gltf_list(asset, "accessors");
    int64_t number = json_index(index, json_count(accessors));
    if (number < 0) return asset_malformed(error, "its accessor does not exist");
    json_object *accessor = json_item(accessors, (size_t)number);
    const char *type = json_text(json_member(accessor, "type"));
    if (!type || strcmp(type, type_names[width]) != 0)
        return asset_malformed(error, "accessors[%d] is not a %s", (int)number, type_names[width]);
    gltf_decoded fresh = {0};
    gltf_decoded *kept =
        number < asset->storage->accessor_count ? &asset->storage->accessors[number] : &fresh;
    if (!kept->floats.values && !decode(asset, accessor, width, kept, error))
        return sinew_fail(error, error->code, "accessors[%d]: %s", (int)number, error->message);
    *decoded = *kept;
    return true;
}

bool gltf_read_floats(character_asset *asset, json_object *index, uint32_t width,
                      gltf_floats *floats, sinew_error *error) {
    gltf_decoded decoded = {0};
    bool ok = read_accessor(asset, index, width, &decoded, error);
    *floats = decoded.floats;
    return ok;
}

bool gltf_read_times(character_asset *asset, json_object *index, gltf_floats *times,
                     sinew_error *error) {
    gltf_decoded decoded = {0};
    if (!read_accessor(asset, index, 1, &decoded, error)) return false;
    *times = decoded.floats;
    return decoded.ascending || asset_malformed(error, "its key times run backwards");
}

static void set_bounds(json_object *accessor, const gltf_accessor_def *def) {
    const float *values = def->values;
    json_object *lows = json_ensure_list(accessor, "min");
    json_object *highs = json_ensure_list(accessor, "max");
    for (size_t part = 0; lows && highs && part < def->width; part++) {
        float low = values[part], high = low;
        for (size_t i = 1; i < def->count; i++) {
            low = fminf(low, values[i * def->width + part]);
            high = fmaxf(high, values[i * def->width + part]);
        }
        // In full, for readers that compare them with the data as doubles.
        json_object_array_add(lows, json_object_new_double(low));
        json_object_array_add(highs, json_object_new_double(high));
    }
}

int32_t gltf_add_accessor(character_asset *asset, const gltf_accessor_def *def,
                          sinew_error *error) {
    size_t size = (size_t)def->count * def->width * component_size(def->component);
    int32_t view = gltf_add_view(asset, (byte_span){def->values, size}, error);
    if (view < 0) return -1;
    json_object *views = gltf_list(asset, "bufferViews");
    int64_t offset = 0;
    if (def->shares_view) {
        json_object *shared = json_item(views, (size_t)--view);
        offset = json_object_get_int64(json_member(shared, "byteLength"));
        json_set_integer(shared, "byteLength", offset + (int64_t)size);
        json_object_array_del_idx(views, (size_t)view + 1, 1);
    }
    if (def->target) json_set_integer(json_item(views, (size_t)view), "target", def->target);
    json_object *accessors = json_ensure_list(asset->root, "accessors");
    json_object *accessor = json_append_object(accessors);
    json_set_integer(accessor, "bufferView", view);
    if (offset) json_set_integer(accessor, "byteOffset", offset);
    json_set_integer(accessor, "componentType", def->component);
    if (def->normalized) json_set(accessor, "normalized", json_object_new_boolean(true));
    json_set_integer(accessor, "count", def->count);
    json_set_text(accessor, "type", type_names[def->width]);
    if (def->bounds) set_bounds(accessor, def);
    return (int32_t)json_count(accessors) - 1;
}
