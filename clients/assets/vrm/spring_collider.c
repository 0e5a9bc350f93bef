#include "clients/assets/vrm/spring_collider.h"

vec3 vrm_read_vector(json_object *value, vec3 fallback) {
    if (json_object_is_type(value, json_type_object))
        return (vec3){json_number(json_member(value, "x"), 0),
                      json_number(json_member(value, "y"), 0),
                      0 - json_number(json_member(value, "z"), 0)};
    float numbers[3];
    return value && json_floats(value, numbers, 3) ? vec3_load(numbers) : fallback;
}

static void copy_vector(json_object *to, const char *key, json_object *value, vec3 fallback) {
    float numbers[3];
    vec3_store(vrm_read_vector(value, fallback), numbers);
    json_set(to, key, json_new_floats(numbers, 3));
}

// NULL if its node or its shape is missing.
static json_object *add_collider(const character_asset *asset, json_object *owner,
                                 json_object *sphere, json_object *capsule, json_object *plane,
                                 json_object *physics) {
    int64_t node = json_index(json_member(owner, "node"), asset->node_count);
    json_object *shape = sphere ? sphere : capsule ? capsule : plane;
    if (node < 0 || !shape) return NULL;
    json_object *collider = json_append_object(json_ensure_list(physics, "colliders"));
    json_set_text(collider, "shape", sphere ? "sphere" : capsule ? "capsule" : "plane");
    json_set_text(collider, "bone", asset->bones[node].name);
    const char *place = sphere ? "center" : capsule ? "a" : "point";
    copy_vector(collider, place, json_member(shape, "offset"), (vec3){0});
    if (!sphere && !capsule) {
        copy_vector(collider, "normal", json_member(shape, "normal"), (vec3){0, 0, 1});
        return collider;
    }
    if (!sphere) copy_vector(collider, "b", json_member(shape, "tail"), (vec3){0});
    // The specification's algorithm takes a radius in the world, and ours is in the bone's space.
    double size = affine_size(asset->nodes[node].world);
    double radius = fmax(json_number(json_member(shape, "radius"), 0), 0) / (size > 0 ? size : 1);
    json_set(collider, "radius", json_new_float((float)radius));
    if (json_object_get_boolean(json_member(shape, "inside")))
        json_set(collider, "inside", json_object_new_boolean(true));
    return collider;
}

// An extended collider keeps a stand-in as its plain shape, for readers that do not know it.
static json_object *add_modern_collider(const character_asset *asset, json_object *collider,
                                        json_object *physics) {
    json_object *shape =
        json_member(gltf_extension(collider, "VRMC_springBone_extended_collider"), "shape");
    if (!shape) shape = json_member(collider, "shape");
    return add_collider(asset, collider, json_member(shape, "sphere"),
                        json_member(shape, "capsule"), json_member(shape, "plane"), physics);
}

json_object *vrm_add_colliders(const character_asset *asset, json_object *extension, bool is_old,
                               json_object *physics) {
    json_object *names = json_object_new_array(), *added = json_object_new_array();
    json_object *shared = json_member(extension, "colliders");
    for (uint32_t i = 0; added && !is_old && i < json_count(shared); i++)
        json_object_array_add(
            added, json_object_get(add_modern_collider(asset, json_item(shared, i), physics)));
    json_object *groups = json_member(extension, "colliderGroups");
    for (uint32_t g = 0; names && g < json_count(groups); g++) {
        json_object *group = json_item(groups, g), *members = json_member(group, "colliders");
        bool filled = false;
        for (uint32_t i = 0; i < json_count(members); i++) {
            json_object *member = json_item(members, i);
            json_object *collider =
                is_old ? add_collider(asset, group, member, NULL, NULL, physics)
                       : json_item(added, (size_t)json_index(member, json_count(added)));
            if (collider) json_append_text(json_ensure_list(collider, "groups"), "vrm.%u", g);
            filled = filled || collider;
        }
        if (filled)
            json_append_text(names, "vrm.%u", g);
        else
            json_object_array_add(names, NULL);
    }
    json_object_put(added);
    return names;
}
