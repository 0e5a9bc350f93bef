#include "clients/assets/colliders.h"

bool asset_attach_meshes(character_asset *asset, json_object *physics, sinew_document *document,
                         sinew_arena *memory, sinew_error *error) {
    json_object *colliders = json_member(physics, "colliders");
    sinew_document_mesh *meshes = NULL;
    if (!TAKE(memory, meshes, json_count(colliders), error)) return false;
    document->meshes = meshes;
    document->mesh_count = 0;
    for (uint32_t i = 0; i < json_count(colliders); i++) {
        json_object *collider = json_item(colliders, i);
        const char *name = json_text(json_member(collider, "node"));
        if (!name) continue;
        sinew_document_mesh *mesh = &meshes[document->mesh_count++];
        mesh->collider = i;
        int32_t node = asset_find_node(asset, name, error);
        if (node < 0)
            return sinew_fail(error, error->code, "colliders[%u].node: %s", i, error->message);
        if (!asset_read_mesh(asset, (uint32_t)node, &mesh->mesh, error)) return false;
        if (!mesh->mesh.joints_count && !json_member(collider, "bone"))
            json_set_text(collider, "bone", name);
    }
    return true;
}
