#include "clients/assets/fbx/scene.h"

#include <stdlib.h>
#include <string.h>

#define OLD_TICKS_PER_SECOND 46186158000.0
#define NEW_TICKS_PER_SECOND 141120000.0
#define METRES_PER_CENTIMETRE 0.01

enum { MAX_NODE_DEPTH = 1000, OLD_TICKS_CODE = 127, TICKS_CODE_HEADER = 1004, CUSTOM_RATE = 14 };

const char *const fbx_property_names[] = {"Lcl Translation", "Lcl Rotation", "Lcl Scaling"};

fbx_record *fbx_property(const fbx_record *owner, const char *name) {
    const fbx_record *list = fbx_child(owner, "Properties70");
    FBX_EACH(property, list) if (span_equals(fbx_text(property, 0), name)) return property;
    return NULL;
}

double fbx_property_number(const fbx_record *owner, const char *name, double fallback) {
    return fbx_number(fbx_property(owner, name), FBX_PROPERTY_VALUE, fallback);
}

bool fbx_object_is(const fbx_object *object, const char *name, const char *kind) {
    return fbx_is(object->record, name) &&
           (!kind || span_equals(fbx_text(object->record, 2), kind));
}

fbx_object *fbx_find_source(const fbx_object *object, const char *name, const char *kind) {
    FBX_EACH_SOURCE(link, object) if (fbx_object_is(link->source, name, kind)) return link->source;
    return NULL;
}

const fbx_parent *fbx_rest_parent(const character_asset *asset, uint32_t node) {
    int32_t parent = asset->bones[node].parent;
    return parent < 0 ? &asset->fbx->above_roots : &asset->fbx->models[parent].hands;
}

static bool add_link(fbx_scene *scene, fbx_record *record, fbx_object *source, fbx_object *target,
                     sinew_error *error) {
    fbx_link *link;
    if (!TAKE(scene->tree.memory, link, 1, error)) return false;
    *link = (fbx_link){record, source, target, fbx_text(record, 3), NULL, source->targets};
    source->targets = link;
    *(target->last_source ? &target->last_source->next_source : &target->sources) = link;
    target->last_source = link;
    return true;
}

static int compare_ids(const void *a, const void *b) {
    const fbx_object *left = *(fbx_object *const *)a, *right = *(fbx_object *const *)b;
    return (left->id > right->id) - (left->id < right->id);
}

fbx_object *fbx_find_object(fbx_scene *scene, int64_t id) {
    if (id == 0) return &scene->root;
    fbx_object wanted = {.id = id}, *key = &wanted;
    fbx_object **found = (fbx_object **)bsearch(&key, scene->by_id, scene->object_count,
                                                sizeof(fbx_object *), compare_ids);
    return found ? *found : NULL;
}

// Exporters leave connections to objects that they did not write. Those are passed over.
static bool link_objects(fbx_scene *scene, fbx_object *objects, size_t count, sinew_error *error) {
    fbx_object **by_id;
    if (!TAKE(scene->tree.memory, by_id, count, error)) return false;
    for (size_t i = 0; i < count; i++) by_id[i] = &objects[i];
    qsort((void *)by_id, count, sizeof(fbx_object *), compare_ids);
    scene->by_id = by_id;
    scene->object_count = count;
    // New ids count up from the largest that leaves room.
    for (size_t i = 0; i < count; i++)
        if (by_id[i]->id > 0 && by_id[i]->id - scene->last_id < INT64_MAX / 2 / (int64_t)count)
            scene->last_id = by_id[i]->id;
    FBX_EACH(record, scene->connections) {
        byte_span kind = fbx_text(record, 0);
        if (!span_equals(kind, "OO") && !span_equals(kind, "OP")) continue;
        fbx_object *source = fbx_find_object(scene, fbx_integer(record, 1, 0));
        fbx_object *target = fbx_find_object(scene, fbx_integer(record, 2, 0));
        if (source && target && !add_link(scene, record, source, target, error)) return false;
    }
    return true;
}

// FBX stores "name\0\1class", of which the copy ends at the zero.
static const char *object_name(character_asset *asset, const fbx_object *object,
                               sinew_error *error) {
    return asset_copy_label(asset, fbx_text(object->record, 1), error);
}

bool fbx_list_stack(fbx_scene *scene, fbx_object *stack, const char *name, sinew_error *error) {
    if (scene->stack_count == scene->stack_capacity) {
        fbx_stack *grown;
        if (!TAKE(scene->tree.memory, grown, 2 * scene->stack_count + 1, error)) return false;
        if (scene->stacks) memcpy(grown, scene->stacks, scene->stack_count * sizeof *grown);
        scene->stacks = grown;
        scene->stack_capacity = 2 * scene->stack_count + 1;
    }
    scene->stacks[scene->stack_count++] = (fbx_stack){stack, name};
    return name != NULL;
}

static bool read_objects(character_asset *asset, sinew_error *error) {
    fbx_scene *scene = asset->fbx;
    size_t count = 0;
    uint32_t models = 0, constraints = 0;
    FBX_EACH(record, scene->objects) {
        count++;
        models += fbx_is(record, "Model");
        constraints +=
            fbx_is(record, "Constraint") && !span_equals(fbx_text(record, 2), "Character");
    }
    if (constraints)
        json_append_text(asset->warnings,
                         "%u FBX constraints are kept but not evaluated; bake them into keys when "
                         "you export",
                         constraints);
    fbx_object *objects, **last_static = &scene->statics;
    if (!TAKE(&asset->memory, objects, count, error) ||
        !TAKE(&asset->memory, scene->models, models, error) ||
        !asset_allocate_nodes(asset, models, error))
        return false;
    fbx_object *object = objects;
    models = 0;
    FBX_EACH(record, scene->objects) {
        *object = (fbx_object){.record = record, .id = fbx_integer(record, 0, 0), .node = -1};
        if (fbx_is(record, "Model"))
            scene->models[object->node = (int32_t)models++].object = object;
        if (fbx_is(record, "AnimationStack") &&
            !fbx_list_stack(scene, object, object_name(asset, object, error), error))
            return false;
        if (!span_starts_with(record->name, "Animation")) {
            *last_static = object;
            last_static = &object->next_static;
        }
        object++;
    }
    return link_objects(scene, objects, count, error);
}

static vec3 read_axis(const fbx_record *settings, const char *name, const char *sign, int usual) {
    double axis = fbx_property_number(settings, name, usual);
    vec3 direction = {axis == 0, axis == 1, axis == 2};
    return vec3_scale(direction, fbx_property_number(settings, sign, 1) < 0 ? -1 : 1);
}

static double read_frame_rate(const fbx_record *settings) {
    // By TimeMode.
    static const double rates[] = {
        30,
        120,
        100,
        60,
        50,
        48,
        30,
        30,
        30000.0 / 1001,
        30000.0 / 1001,
        25,
        24,
        1000,
        24000.0 / 1001,
        0,
        96,
        72,
        60000.0 / 1001,
        120000.0 / 1001,
    };
    int64_t mode = fbx_integer(fbx_property(settings, "TimeMode"), FBX_PROPERTY_VALUE, 0);
    double rate = mode >= 0 && mode < (int64_t)(sizeof rates / sizeof *rates) ? rates[mode] : 0;
    if (mode == CUSTOM_RATE) rate = fbx_property_number(settings, "CustomFrameRate", 0);
    return rate >= 1 && rate <= 1000 ? rate : rates[0];
}

static bool read_settings(fbx_scene *scene, sinew_error *error) {
    const fbx_record *settings = fbx_child(&scene->tree.root, "GlobalSettings");
    vec3 up = read_axis(settings, "UpAxis", "UpAxisSign", 1);
    vec3 front = read_axis(settings, "FrontAxis", "FrontAxisSign", 2);
    double unit = fbx_property_number(settings, "UnitScaleFactor", 1) * METRES_PER_CENTIMETRE;
    if (vec3_length(vec3_cross(up, front)) == 0 || !(unit > 1e-9 && unit < 1e9))
        return asset_malformed(error, "the axes or the unit in its GlobalSettings are wrong");
    quat to_file = affine_rotation((affine){vec3_cross(up, front), up, front, {0, 0, 0}});
    scene->above_roots = (fbx_parent){{unit, unit, unit}, {1, 1, 1}, quat_inverse(to_file)};
    scene->frame_rate = read_frame_rate(settings);

    const fbx_record *header = fbx_child(&scene->tree.root, "FBXHeaderExtension");
    const fbx_record *code = fbx_child(fbx_child(header, "OtherFlags"), "TCDefinition");
    bool has_new_ticks =
        fbx_integer(fbx_child(header, "FBXHeaderVersion"), 0, 0) >= TICKS_CODE_HEADER &&
        fbx_integer(code, 0, OLD_TICKS_CODE) != OLD_TICKS_CODE;
    scene->ticks_per_second = has_new_ticks ? NEW_TICKS_PER_SECOND : OLD_TICKS_PER_SECOND;
    return true;
}

// A single number is in `x`.
typedef struct {
    fbx_local local, geometric;
    vec3 rotation_offset, rotation_pivot, scaling_offset, scaling_pivot;
    vec3 pre_rotation, post_rotation, rotation_active, order, inheritance;
} model_properties;

static bool read_properties(const fbx_record *owner, model_properties *into, sinew_error *error) {
    const struct {
        const char *name;
        vec3 *field;
    } fields[] = {
        {fbx_property_names[TRACK_TRANSLATION], &into->local.of[TRACK_TRANSLATION]},
        {fbx_property_names[TRACK_ROTATION], &into->local.of[TRACK_ROTATION]},
        {fbx_property_names[TRACK_SCALE], &into->local.of[TRACK_SCALE]},
        {"GeometricTranslation", &into->geometric.of[TRACK_TRANSLATION]},
        {"GeometricRotation", &into->geometric.of[TRACK_ROTATION]},
        {"GeometricScaling", &into->geometric.of[TRACK_SCALE]},
        {"RotationOffset", &into->rotation_offset},
        {"RotationPivot", &into->rotation_pivot},
        {"ScalingOffset", &into->scaling_offset},
        {"ScalingPivot", &into->scaling_pivot},
        {"PreRotation", &into->pre_rotation},
        {"PostRotation", &into->post_rotation},
        {"RotationActive", &into->rotation_active},
        {"RotationOrder", &into->order},
        {"InheritType", &into->inheritance},
    };
    const fbx_record *list = fbx_child(owner, "Properties70");
    FBX_EACH(property, list) {
        byte_span name = fbx_text(property, 0);
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
            if (!span_equals(name, fields[i].name)) continue;
            *fields[i].field = (vec3){fbx_number(property, FBX_PROPERTY_VALUE, 0),
                                      fbx_number(property, FBX_PROPERTY_VALUE + 1, 0),
                                      fbx_number(property, FBX_PROPERTY_VALUE + 2, 0)};
            if (!isfinite((float)vec3_length(*fields[i].field)))
                return asset_malformed(error, "%s at byte %zu is not finite", fields[i].name,
                                       property->offset);
        }
    }
    return true;
}

static void fill_model(fbx_model *model, const model_properties *given) {
    bool active = given->rotation_active.x != 0;
    double order = given->order.x, inheritance = given->inheritance.x;
    model->transform = (fbx_transform){
        .rest = given->local,
        .rotation_offset = given->rotation_offset,
        .rotation_pivot = given->rotation_pivot,
        .scaling_offset = given->scaling_offset,
        .scaling_pivot = given->scaling_pivot,
        .pre_rotation = active ? fbx_euler_to_quat(given->pre_rotation, 0) : QUAT_IDENTITY,
        .post_rotation = active ? fbx_euler_to_quat(given->post_rotation, 0) : QUAT_IDENTITY,
        .order = active && order >= 0 && order < FBX_ROTATION_ORDERS ? (int)order : 0,
        .inheritance = inheritance == FBX_SCALE_AFTER_ROTATION ? FBX_SCALE_AFTER_ROTATION
                       : inheritance == FBX_SCALE_COMPENSATED  ? FBX_SCALE_COMPENSATED
                                                               : FBX_SCALE_AS_MATRIX,
    };
    sinew_transform geometry;
    vec3_store(given->geometric.of[TRACK_TRANSLATION], geometry.translation);
    quat_store(fbx_euler_to_quat(given->geometric.of[TRACK_ROTATION], 0), geometry.rotation);
    vec3_store(given->geometric.of[TRACK_SCALE], geometry.scale);
    model->geometry = affine_from_transform(&geometry);
}

static const fbx_record *model_template(const fbx_scene *scene) {
    const fbx_record *definitions = fbx_child(&scene->tree.root, "Definitions");
    FBX_EACH(type, definitions)
    if (span_equals(fbx_text(type, 0), "Model")) return fbx_child(type, "PropertyTemplate");
    return NULL;
}

static bool read_models(character_asset *asset, sinew_error *error) {
    fbx_scene *scene = asset->fbx;
    model_properties defaults = {0};
    defaults.local.of[TRACK_SCALE] = defaults.geometric.of[TRACK_SCALE] = (vec3){1, 1, 1};
    if (!read_properties(model_template(scene), &defaults, error)) return false;
    for (uint32_t node = asset->node_count; node-- > 0;) {
        fbx_model *model = &scene->models[node];
        model_properties given = defaults;
        const char *label = object_name(asset, model->object, error);
        if (!label || !read_properties(model->object->record, &given, error)) return false;
        fill_model(model, &given);
        asset->nodes[node].label = label[0] ? label : NULL;
        int32_t parent = -1;
        FBX_EACH_TARGET(link, model->object) {
            if (link->target->node >= 0 && link->property.size == 0) parent = link->target->node;
        }
        if (parent >= 0) asset_attach_node(asset, node, (uint32_t)parent);
    }
    return asset_index_nodes(asset, error);
}

static bool place_models(character_asset *asset, sinew_error *error) {
    fbx_model *models = asset->fbx->models;
    uint32_t *depths;
    if (!TAKE(&asset->memory, depths, asset->node_count, error)) return false;
    for (uint32_t node = 0; node < asset->node_count; node++)
        if (asset->bones[node].parent >= 0 &&
            models[node].transform.inheritance != FBX_SCALE_AS_MATRIX)
            models[asset->bones[node].parent].transform.withholds = true;
    for (uint32_t i = 0; i < asset->node_count; i++) {
        uint32_t node = asset->order[i];
        sinew_bone_def *bone = &asset->bones[node];
        fbx_model *model = &models[node];
        if (bone->parent >= 0 && (depths[node] = depths[bone->parent] + 1) > MAX_NODE_DEPTH)
            return sinew_fail(error, SINEW_LIMIT_EXCEEDED, "%s hangs below more than %d nodes",
                              bone->name, MAX_NODE_DEPTH);
        bone->rest = fbx_to_bone(&model->transform, &model->transform.rest,
                                 fbx_rest_parent(asset, node), &model->hands);
    }
    asset_place_nodes(asset);
    return true;
}

static bool mark_meshes(character_asset *asset, sinew_error *error) {
    for (uint32_t node = 0; node < asset->node_count; node++) {
        const fbx_object *object = asset->fbx->models[node].object;
        const fbx_object *geometry = fbx_find_source(object, "Geometry", "Mesh");
        asset->nodes[node].has_mesh = geometry != NULL;
        asset->nodes[node].has_skin = geometry && fbx_find_source(geometry, "Deformer", "Skin");
        if (asset->nodes[node].has_skin && !asset->is_joint &&
            !TAKE(&asset->memory, asset->is_joint, asset->node_count, error))
            return false;
    }
    // Exporters write no cluster for a bone that has no weights.
    for (uint32_t node = 0; asset->is_joint && node < asset->node_count; node++) {
        const fbx_object *object = asset->fbx->models[node].object;
        asset->is_joint[node] = fbx_object_is(object, "Model", "LimbNode");
        FBX_EACH_TARGET(link, object) {
            asset->is_joint[node] |= fbx_object_is(link->target, "Deformer", "Cluster");
        }
    }
    return true;
}

bool fbx_read_scene(character_asset *asset, sinew_error *error) {
    fbx_scene *scene = asset->fbx;
    scene->root.node = -1;
    scene->objects = fbx_child(&scene->tree.root, "Objects");
    scene->connections = fbx_child(&scene->tree.root, "Connections");
    if (!scene->objects || !scene->connections)
        return asset_malformed(error, "it has no %s record",
                               scene->objects ? "Connections" : "Objects");
    return read_settings(scene, error) && read_objects(asset, error) && read_models(asset, error) &&
           place_models(asset, error) && mark_meshes(asset, error);
}

fbx_object *fbx_add_object(fbx_scene *scene, const char *record, const char *name,
                           const char *class) {
    fbx_tree *tree = &scene->tree;
    int64_t id = ++scene->last_id;
    fbx_record *added = fbx_add(tree, scene->objects, record, "LNS", id, name, class, "");
    fbx_object *object;
    if (!added || !TAKE(tree->memory, object, 1, &tree->failure)) return NULL;
    added->closed = true; // the FBX SDK passes over a layer that is not
    *object = (fbx_object){.record = added, .id = id, .node = -1};
    return object;
}

void fbx_connect(fbx_scene *scene, fbx_object *source, fbx_object *target, const char *property) {
    if (!source || !target) return;
    fbx_record *record = fbx_add(&scene->tree, scene->connections, "C", property ? "SLLS" : "SLL",
                                 property ? "OP" : "OO", source->id, target->id, property);
    if (record) add_link(scene, record, source, target, &scene->tree.failure);
}

static bool has_target(const fbx_object *object) {
    FBX_EACH_TARGET(link, object) return true;
    return false;
}

void fbx_remove_curve_node(fbx_object *curve_node) {
    curve_node->record->removed = true;
    FBX_EACH_TARGET(link, curve_node) link->record->removed = true;
    FBX_EACH_SOURCE(link, curve_node) {
        link->record->removed = true;
        if (fbx_is(link->source->record, "AnimationCurve") && !has_target(link->source))
            link->source->record->removed = true;
    }
}
