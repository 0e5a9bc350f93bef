#include "clients/assets/asset.h"

#include <ctype.h>
#include <string.h>

bool asset_allocate_nodes(character_asset *asset, uint32_t count, sinew_error *error) {
    if (!TAKE(&asset->memory, asset->bones, count, error) ||
        !TAKE(&asset->memory, asset->nodes, count, error) ||
        !TAKE(&asset->memory, asset->order, count, error))
        return false;
    asset->node_count = count;
    for (uint32_t i = 0; i < count; i++) {
        asset->nodes[i] = (asset_node){.first_child = -1, .next_sibling = -1};
        asset->bones[i] = sinew_default_bone();
    }
    return true;
}

void asset_attach_node(character_asset *asset, uint32_t child, uint32_t parent) {
    asset->bones[child].parent = (int32_t)parent;
    asset->nodes[child].next_sibling = asset->nodes[parent].first_child;
    asset->nodes[parent].first_child = (int32_t)child;
}

static int32_t next_in_tree(const character_asset *asset, int32_t node) {
    if (asset->nodes[node].first_child >= 0) return asset->nodes[node].first_child;
    while (node >= 0 && asset->nodes[node].next_sibling < 0) node = asset->bones[node].parent;
    return node < 0 ? -1 : asset->nodes[node].next_sibling;
}

static bool sort_parents_first(character_asset *asset, sinew_error *error) {
    uint32_t count = 0;
    for (uint32_t root = 0; root < asset->node_count; root++) {
        if (asset->bones[root].parent >= 0) continue;
        for (int32_t node = (int32_t)root; node >= 0; node = next_in_tree(asset, node)) {
            asset->order[count++] = (uint32_t)node;
        }
    }
    // No root reaches a cycle.
    return count == asset->node_count ||
           asset_malformed(error, "the nodes form a cycle: one is its own ancestor");
}

// In `node_by_name`, a shared label stands for -1.
static bool name_bones(character_asset *asset, sinew_error *error) {
    json_object *names = asset->node_by_name;
    for (uint32_t i = 0; i < asset->node_count; i++) {
        const char *label = asset->nodes[i].label;
        if (label) json_set_integer(names, label, json_member(names, label) ? -1 : (int64_t)i);
    }
    for (uint32_t i = 0; i < asset->node_count; i++) {
        const char *name = asset->nodes[i].label;
        if (!name || json_number(json_member(names, name), -1) < 0) {
            do name = sinew_arena_format(&asset->memory, error, "%s#%u", name ? name : "", i);
            while (name && json_member(names, name));
            if (!name) return false;
            json_set_integer(names, name, i);
        }
        asset->bones[i].name = name;
    }
    return true;
}

bool asset_index_nodes(character_asset *asset, sinew_error *error) {
    return sort_parents_first(asset, error) && name_bones(asset, error);
}

affine asset_parent_world(const character_asset *asset, uint32_t node) {
    int32_t parent = asset->bones[node].parent;
    return parent < 0 ? AFFINE_IDENTITY : asset->nodes[parent].world;
}

void asset_place_nodes(character_asset *asset) {
    for (uint32_t i = 0; i < asset->node_count; i++) {
        uint32_t node = asset->order[i];
        affine local = affine_from_transform(&asset->bones[node].rest);
        asset->nodes[node].world = affine_mul(asset_parent_world(asset, node), local);
    }
}

static void refuse_shared_name(const character_asset *asset, const char *name, sinew_error *error) {
    enum { SHOWN = 6 };
    sinew_fail(error, SINEW_INVALID_PARAMS, "several nodes are named %s; say which:", name);
    for (uint32_t i = 0, shown = 0; error && i < asset->node_count && shown < SHOWN; i++) {
        if (!asset->nodes[i].label || strcmp(asset->nodes[i].label, name) != 0) continue;
        int32_t parent = asset->bones[i].parent;
        sinew_fail(error, SINEW_INVALID_PARAMS, "%s%s %s (%s%s)", error->message,
                   shown++ ? "," : "", asset->bones[i].name, parent < 0 ? "a root" : "under ",
                   parent < 0 ? "" : asset->bones[parent].name);
    }
}

static bool contains_in_any_case(const char *text, const char *part) {
    for (; *text; text++) {
        size_t same = 0;
        while (part[same] &&
               tolower((unsigned char)text[same]) == tolower((unsigned char)part[same]))
            same++;
        if (!part[same]) return true;
    }
    return false;
}

static const char *nearest_name(const character_asset *asset, const char *name) {
    sinew_spelling spelling = {.wanted = name};
    const char *containing = NULL; // as in "Hips" for "mixamorig:Hips"
    for (uint32_t i = 0; i < asset->node_count; i++) {
        const char *candidate = asset->bones[asset->order[i]].name;
        sinew_spelling_offer(&spelling, candidate);
        if (!containing && contains_in_any_case(candidate, name)) containing = candidate;
    }
    return containing && (!spelling.best || spelling.distance > 1) ? containing : spelling.best;
}

int32_t asset_find_node(const character_asset *asset, const char *name, sinew_error *error) {
    json_object *entry = json_member(asset->node_by_name, name);
    int32_t node = (int32_t)json_number(entry, -1);
    if (node >= 0 || !error) return node;
    const char *nearest = entry ? NULL : nearest_name(asset, name);
    if (entry)
        refuse_shared_name(asset, name, error);
    else if (nearest)
        sinew_fail(error, SINEW_NOT_FOUND, "no bone is named %s; did you mean %s?", name, nearest);
    else
        sinew_fail(error, SINEW_NOT_FOUND, "no bone is named %s; `sinew inspect` lists them", name);
    return -1;
}

void asset_pose_world(const character_asset *asset, const sinew_transform *pose, affine *world) {
    for (uint32_t i = 0; i < asset->node_count; i++) {
        uint32_t node = asset->order[i];
        int32_t parent = asset->bones[node].parent;
        affine local = affine_from_transform(&pose[node]);
        world[node] = parent < 0 ? local : affine_mul(world[parent], local);
    }
}
