// From VRM springs to chains. The two pull a bone back in different ways, so their numbers do not
// carry over: a chain gets the preset that its name suggests, and keeps its size and its sag.
#include "setup/document.h"
#include "setup/names.h"
#include "setup/tree.h"

static const char *preset_for(json_object *chain) {
    const char *preset = name_preset(document_text(chain, "start"));
    if (!preset) preset = name_preset(document_chain_name(chain));
    return preset ? preset : "hair";
}

static void convert(json_object *chain, const bone_tree *tree, int start) {
    json_object *vrm = json_member(chain, "vrm");
    const tree_bone *bone = &tree->bones[start];
    double unit = tree_measure_run(tree, start).unit;
    double radius = document_least(vrm, "hit_radius", 0) * vec3_length(bone->world.x) / unit;
    json_set_text(chain, "preset", preset_for(chain));
    if (unit > 0 && radius > sinew_default_chain().radius.value)
        json_set(chain, "radius", document_number(fmin(radius, 1), 0.01));
    // Without gravity of its own, a spring rests in the shape that its author modelled.
    if (document_least(vrm, "gravity_power", 0) == 0) json_set_integer(chain, "keep_shape", 1);
    json_object_object_del(chain, "motion");
    json_object_object_del(chain, "vrm");
}

bool setup_convert_springs(json_object *physics, const setup_character *character,
                           sinew_error *error) {
    bone_tree tree;
    if (!tree_create(&tree, character, physics, error)) return false;
    for (int i = 0; i < document_count(physics, "chains"); i++) {
        json_object *chain = document_item(physics, "chains", i);
        int start = tree_find(&tree, document_text(chain, "start"));
        if (start != NO_BONE && document_is_vrm(chain)) convert(chain, &tree, start);
    }
    tree_destroy(&tree);
    return true;
}
