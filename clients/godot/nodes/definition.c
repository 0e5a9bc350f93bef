#include "clients/godot/nodes/definition.h"

#include "clients/godot/nodes/meshes.h"
#include "protocol/setup.h"

#include <string.h>

static void adopt_spelling(const char *text, const variant *skeleton, sinew_bone_def *bones) {
    if (!strpbrk(text, ":/")) return;
    int64_t index = as_integer(CALL(skeleton, "find_bone", of_text(skeleton_spelling(text))));
    if (index >= 0) bones[index + 1].name = scope_format("%s", text);
}

// Godot imports mixamorig:Hips as mixamorig_Hips. Such bones take the document's spelling.
// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth.
static void adopt_spellings(json_object *json, const variant *skeleton, sinew_bone_def *bones) {
    if (json_object_is_type(json, json_type_string))
        adopt_spelling(json_object_get_string(json), skeleton, bones);
    for (size_t i = 0; i < json_length(json); i++)
        adopt_spellings(json_object_array_get_idx(json, i), skeleton, bones);
    if (!json_is_map(json)) return;
    json_object_object_foreach(json, key, value) {
        adopt_spelling(key, skeleton, bones);
        adopt_spellings(value, skeleton, bones);
    }
}

// A mesh without a skin rides on the bone that it is attached to, or else on the skeleton.
static sinew_mesh_def rigid_mesh(godot_object *skeleton, const variant *instance,
                                 json_object *collider, const sinew_bone_def *bones) {
    const variant *holder = ASK(instance, "get_parent");
    int64_t bone =
        is_a(holder, "BoneAttachment3D") ? 1 + as_integer(ASK(holder, "get_bone_idx")) : 0;
    const variant *base = ASK(bone > 0 ? holder : of_object(skeleton), "get_global_transform");
    put_text(collider, "bone", bones[bone].name);
    return mesh_of_faces(
        ASK(ASK(instance, "get_mesh"), "get_faces"),
        affine_product(as_affine(ASK(base, "affine_inverse")), global_frame(as_object(instance))));
}

static bool attach_meshes(godot_object *skeleton, json_object *colliders, sinew_remote_def *def,
                          sinew_error *error) {
    sinew_document_mesh *meshes = scope_take(json_length(colliders), sizeof *meshes);
    def->physics.meshes = meshes;
    for (uint32_t i = 0; i < json_length(colliders); i++) {
        json_object *collider = json_object_array_get_idx(colliders, i);
        const char *name = json_text_at(collider, "node");
        if (!name) continue;
        const variant *instance = item(
            CALL(character_of(skeleton), "find_children", ASK(of_text(name), "validate_node_name"),
                 of_text("MeshInstance3D"), of_bool(true), of_bool(false)),
            0);
        if (!as_object(instance))
            return sinew_fail(error, SINEW_NOT_FOUND,
                              "colliders[%u].node: no MeshInstance3D is named '%s'", i, name);
        sinew_mesh_def mesh = mesh_of_skins(skeleton, def->bones, def->bone_count, instance);
        if (mesh.vertices_count == 0) mesh = rigid_mesh(skeleton, instance, collider, def->bones);
        meshes[def->physics.mesh_count++] = (sinew_document_mesh){i, mesh};
    }
    return true;
}

bool definition_make(godot_object *skeleton, json_object *document, bool shares_colliders,
                     sinew_remote_def *def, sinew_error *error) {
    *def = (sinew_remote_def){0};
    sinew_bone_def *bones = skeleton_read_bones(skeleton, &def->bone_count);
    def->bones = bones;
    adopt_spellings(document, of_object(skeleton), bones);
    json_object *colliders = json_at(document, "colliders");
    if (!attach_meshes(skeleton, colliders, def, error)) return false;
    for (size_t i = 0; shares_colliders && i < json_length(colliders); i++) {
        json_object *collider = json_object_array_get_idx(colliders, i);
        if (json_at(collider, "bone") && !json_object_get_boolean(json_at(collider, "inside")))
            put_flag(collider, "shared", true);
    }
    def->physics.json =
        scope_format("%s", json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN));
    return true;
}

bool definition_shares(json_object *document) {
    json_object *colliders = json_at(document, "colliders");
    for (size_t i = 0; i < json_length(colliders); i++)
        if (json_object_get_boolean(json_at(json_object_array_get_idx(colliders, i), "shared")))
            return true;
    return false;
}

static variant *resource_of(const sinew_setup *setup) {
    sinew_writer packed = {0};
    sinew_pack_setup(&packed, setup);
    json_object *result = sinew_json_from_writer(&packed), *document = json_at(result, "physics");
    if (document && setup->tail_count > 0)
        json_object_object_add(document, "tails", json_object_get(json_at(result, "tails")));
    variant *resource = new_object("JSON");
    CALL(resource, "parse", of_text(json_object_to_json_string(document)));
    json_object_put(result);
    sinew_writer_release(&packed);
    return resource;
}

variant *definition_set_up(godot_object *skeleton, variant *notes, sinew_error *error) {
    sinew_setup_def def = sinew_default_setup();
    def.bones = skeleton_read_bones(skeleton, &def.bone_count);
    const sinew_mesh_def skin = mesh_of_skins(skeleton, def.bones, def.bone_count, NULL);
    def.skins = &skin;
    def.skin_count = skin.vertices_count > 0;
    const char **names = scope_take(def.bone_count, sizeof *names);
    for (uint32_t i = 0; i < def.bone_count; i++) names[i] = def.bones[i].name;
    def.options.bones = (sinew_names){def.bone_count - 1, names + 1};

    sinew_setup *setup = sinew_set_up(&def, error);
    if (!setup) return NULL;
    for (uint32_t i = 0; i < setup->notes.count; i++)
        CALL(notes, "append", of_text(setup->notes.names[i]));
    variant *resource = setup->physics.chain_count > 0 ? resource_of(setup) : NULL;
    if (!resource) sinew_fail(error, SINEW_NOT_FOUND, "set-up finds no chain in this skeleton");
    sinew_setup_destroy(setup);
    return resource;
}
