// VRM's springs as chains. Both versions are first read into one form: runs of joints.
#include "clients/assets/vrm/spring_collider.h"
#include "clients/assets/vrm/vrm.h"

// What VRM 0.x adds beyond a bone without children, in metres.
#define IMPLIED_TIP 0.07

typedef struct {
    uint32_t node;
    json_object *settings; // its joint in 1.0, its bone group in 0.x
} spring_joint;

typedef struct {
    json_object *spring; // or bone group
    const spring_joint *joints;
    uint32_t joint_count;
    int32_t tail; // the node that the last joint aims at; -1: the implied tip
} spring_run;

typedef struct {
    character_asset *asset;
    json_object *extension;
    bool is_old; // VRM 0.x
    // A node is a joint of one run at most, which bounds both lists.
    spring_run *runs;
    spring_joint *joints;
    uint32_t run_count, joint_count;
    bool *taken;
    json_object *warnings; // NULL: none are wanted
    sinew_error *error;
} spring_reader;

static json_object *modern_extension(const character_asset *asset) {
    return gltf_extension(asset->root, "VRMC_springBone");
}

static json_object *old_extension(const character_asset *asset) {
    return json_member(gltf_extension(asset->root, "VRM"), "secondaryAnimation");
}

bool vrm_has_springs(const character_asset *asset) {
    if (modern_extension(asset)) return json_count(json_member(modern_extension(asset), "springs"));
    json_object *groups = json_member(old_extension(asset), "boneGroups");
    for (uint32_t i = 0; i < json_count(groups); i++)
        if (json_count(json_member(json_item(groups, i), "bones"))) return true;
    return false;
}

static int32_t node_of(const character_asset *asset, json_object *owner, const char *key) {
    return (int32_t)json_index(json_member(owner, key), asset->node_count);
}

static void add_joint(spring_reader *r, json_object *spring, bool starts_run, spring_joint joint,
                      int32_t tail) {
    if (starts_run)
        r->runs[r->run_count++] = (spring_run){spring, r->joints + r->joint_count, 0, 0};
    r->joints[r->joint_count++] = joint;
    r->runs[r->run_count - 1].joint_count++;
    r->runs[r->run_count - 1].tail = tail;
    r->taken[joint.node] = true;
}

// The node after `node` in the subtree of `root`, depth first, or -1.
static int32_t next_below(const character_asset *asset, int32_t root, int32_t node, bool descend) {
    if (descend && asset->nodes[node].first_child >= 0) return asset->nodes[node].first_child;
    while (node != root && asset->nodes[node].next_sibling < 0) node = asset->bones[node].parent;
    return node == root ? -1 : asset->nodes[node].next_sibling;
}

// Every node below a root is a joint, which aims at its first child.
static void read_old_group(spring_reader *r, json_object *group) {
    json_object *roots = json_member(group, "bones");
    for (uint32_t i = 0; i < json_count(roots); i++) {
        int32_t root = (int32_t)json_index(json_item(roots, i), r->asset->node_count);
        for (int32_t node = root, expected = -1; node >= 0;) {
            bool is_free = !r->taken[node];
            int32_t child = r->asset->nodes[node].first_child;
            if (is_free)
                add_joint(r, group, node != expected, (spring_joint){(uint32_t)node, group}, child);
            expected = child;
            node = next_below(r->asset, root, node, is_free);
        }
    }
}

// Whether `head` is above `tail`, and it and the nodes between them are in no spring yet.
static bool path_is_free(const spring_reader *r, int32_t head, int32_t tail) {
    for (int32_t node = r->asset->bones[tail].parent; node >= 0 && !r->taken[node];
         node = r->asset->bones[node].parent)
        if (node == head) return true;
    return false;
}

// Each joint aims at the next, and the last is a tail only.
static void read_modern_spring(spring_reader *r, json_object *spring, uint32_t index) {
    json_object *joints = json_member(spring, "joints");
    bool starts_run = true;
    for (uint32_t i = 0; i + 1 < json_count(joints); i++) {
        int32_t head = node_of(r->asset, json_item(joints, i), "node");
        int32_t tail = node_of(r->asset, json_item(joints, i + 1), "node");
        bool usable = head >= 0 && tail >= 0 && path_is_free(r, head, tail);
        if (usable) {
            add_joint(r, spring, starts_run, (spring_joint){(uint32_t)head, json_item(joints, i)},
                      tail);
            for (int32_t node = r->asset->bones[tail].parent; node != head;
                 node = r->asset->bones[node].parent)
                r->taken[node] = true;
        } else {
            json_append_text(r->warnings,
                             "springs[%u].joints[%u] is left out: it is in another spring, or the "
                             "next joint does not hang from it",
                             index, i);
        }
        starts_run = !usable;
    }
}

static void set_tail(character_asset *asset, const spring_run *run) {
    uint32_t last = run->joints[run->joint_count - 1].node;
    sinew_bone_def *bone = &asset->bones[last];
    affine world = asset->nodes[last].world;
    vec3 reach;
    if (run->tail >= 0) {
        reach = vec3_sub(asset->nodes[run->tail].world.origin, world.origin);
    } else {
        vec3 parent = bone->parent < 0 ? (vec3){0} : asset->nodes[bone->parent].world.origin;
        reach = vec3_scale(vec3_unit(vec3_sub(world.origin, parent)), IMPLIED_TIP);
    }
    bone->has_tail = true;
    vec3_store(affine_vector(affine_inverse(world), reach), bone->tail);
}

static bool read_runs(spring_reader *r) {
    character_asset *asset = r->asset;
    r->is_old = !modern_extension(asset);
    r->extension = r->is_old ? old_extension(asset) : modern_extension(asset);
    r->runs = sinew_arena_take(&asset->memory, asset->node_count, sizeof *r->runs, r->error);
    r->joints = sinew_arena_take(&asset->memory, asset->node_count, sizeof *r->joints, r->error);
    r->taken = sinew_arena_take(&asset->memory, asset->node_count, sizeof *r->taken, r->error);
    if (!r->runs || !r->joints || !r->taken) return false;
    json_object *springs = json_member(r->extension, r->is_old ? "boneGroups" : "springs");
    for (uint32_t i = 0; i < json_count(springs); i++) {
        if (r->is_old)
            read_old_group(r, json_item(springs, i));
        else
            read_modern_spring(r, json_item(springs, i), i);
    }
    for (uint32_t i = 0; i < r->run_count; i++) set_tail(asset, &r->runs[i]);
    return true;
}

bool vrm_add_tails(character_asset *asset, sinew_error *error) {
    return !vrm_has_springs(asset) || read_runs(&(spring_reader){.asset = asset, .error = error});
}

// One value if all joints agree, else the list.
static void set_varying(json_object *owner, const char *key, json_object *list) {
    uint32_t same = 1;
    while (same < json_count(list) && json_object_equal(json_item(list, 0), json_item(list, same)))
        same++;
    json_set(owner, key, json_object_get(same == json_count(list) ? json_item(list, 0) : list));
    json_object_put(list);
}

static void add_settings(const spring_reader *r, const spring_run *run, json_object *vrm) {
    static const struct {
        const char *key, *modern, *old;
        double fallback, min, max;
    } numbers[] = {
        {"stiffness", "stiffness", "stiffiness", 1, 0, INFINITY}, // as 0.x spells it
        {"drag", "dragForce", "dragForce", 0.5, 0, 1},
        {"gravity_power", "gravityPower", "gravityPower", 0, -INFINITY,
         INFINITY}, // its sign goes to the direction
        {"hit_radius", "hitRadius", "hitRadius", 0, 0, INFINITY},
    };
    for (size_t n = 0; n < sizeof numbers / sizeof *numbers; n++) {
        json_object *list = json_object_new_array();
        for (uint32_t i = 0; list && i < run->joint_count; i++) {
            const char *key = r->is_old ? numbers[n].old : numbers[n].modern;
            double value =
                json_number(json_member(run->joints[i].settings, key), numbers[n].fallback);
            value = fabs(fmin(fmax(value, numbers[n].min), numbers[n].max));
            json_object_array_add(list, json_new_float((float)value));
        }
        set_varying(vrm, numbers[n].key, list);
    }
    json_object *directions = json_object_new_array();
    for (uint32_t i = 0; directions && i < run->joint_count; i++) {
        json_object *settings = run->joints[i].settings;
        vec3 direction = vrm_read_vector(json_member(settings, "gravityDir"), (vec3){0, -1, 0});
        float stored[3];
        bool pulls_back = json_number(json_member(settings, "gravityPower"), 0) < 0;
        vec3_store(vec3_scale(direction, pulls_back ? -1 : 1), stored);
        json_object_array_add(directions, json_new_floats(stored, 3));
    }
    set_varying(vrm, "gravity_dir", directions);
}

typedef struct {
    float angles[3]; // of the cone, the pitch and the yaw, in degrees
    float turn[3];
} joint_limit;

// VRMC_springBone_limit. Its draft called pitch and yaw phi and theta.
static bool read_limit(json_object *joint, joint_limit *limit) {
    json_object *given = json_member(gltf_extension(joint, "VRMC_springBone_limit"), "limit");
    json_object *cone = json_member(given, "cone"), *hinge = json_member(given, "hinge");
    json_object *sphere = json_member(given, "spherical"), *kind = cone    ? cone
                                                                   : hinge ? hinge
                                                                           : sphere;
    double pitch = json_number(json_member(sphere, "pitch"),
                               json_number(json_member(sphere, "phi"), HALF_TURN));
    double yaw = json_number(json_member(sphere, "yaw"),
                             json_number(json_member(sphere, "theta"), HALF_TURN));
    const double radians[] = {json_number(json_member(cone, "angle"), HALF_TURN),
                              json_number(json_member(hinge, "angle"), pitch), hinge ? 0 : yaw};
    for (int i = 0; i < 3; i++)
        limit->angles[i] = (float)fmin(fmax(radians[i] * DEGREES_PER_RADIAN, 0), i == 2 ? 90 : 180);
    float rotation[4] = {0, 0, 0, 1};
    quat turn = json_floats(json_member(kind, "rotation"), rotation, 4) ? quat_load(rotation)
                                                                        : QUAT_IDENTITY;
    vec3_store(vec3_scale(quat_to_turn(quat_unit(turn)), DEGREES_PER_RADIAN), limit->turn);
    return kind != NULL;
}

static void add_limits(const spring_run *run, json_object *vrm) {
    static const char *const keys[] = {"limit_angle", "limit_pitch", "limit_yaw", "limit_rotation"};
    joint_limit limit;
    bool has_limit = false;
    for (uint32_t i = 0; i < run->joint_count; i++)
        has_limit |= read_limit(run->joints[i].settings, &limit);
    for (size_t k = 0; has_limit && k < sizeof keys / sizeof *keys; k++) {
        json_object *list = json_object_new_array();
        for (uint32_t i = 0; list && i < run->joint_count; i++) {
            read_limit(run->joints[i].settings, &limit);
            json_object_array_add(list, k < 3 ? json_new_float(limit.angles[k])
                                              : json_new_floats(limit.turn, 3));
        }
        set_varying(vrm, keys[k], list);
    }
}

static void add_skipped(const character_asset *asset, const spring_run *run, json_object *chain) {
    for (uint32_t i = 1; i < run->joint_count; i++)
        for (int32_t node = asset->bones[run->joints[i].node].parent;
             node != (int32_t)run->joints[i - 1].node; node = asset->bones[node].parent)
            json_append_text(json_ensure_list(chain, "skip"), "%s", asset->bones[node].name);
}

static void add_chain(const spring_reader *r, const spring_run *run, json_object *group_names,
                      json_object *chain) {
    const sinew_bone_def *bones = r->asset->bones;
    json_set_text(chain, "name", bones[run->joints[0].node].name);
    json_set_text(chain, "start", bones[run->joints[0].node].name);
    json_set_text(chain, "end", bones[run->joints[run->joint_count - 1].node].name);
    add_skipped(r->asset, run, chain);
    json_set_text(chain, "motion", "vrm");
    int32_t center = node_of(r->asset, run->spring, "center");
    if (center >= 0) json_set_text(chain, "center", bones[center].name);
    add_settings(r, run, json_ensure_object(chain, "vrm"));
    add_limits(run, json_member(chain, "vrm"));
    json_object *names = json_ensure_list(chain, "colliders");
    json_object *groups = json_member(run->spring, "colliderGroups");
    for (uint32_t i = 0; i < json_count(groups); i++) {
        int64_t group = json_index(json_item(groups, i), json_count(group_names));
        const char *name = json_text(json_item(group_names, (size_t)group));
        if (name) json_append_text(names, "%s", name);
    }
}

bool vrm_add_springs(character_asset *asset, json_object *physics, sinew_error *error) {
    spring_reader r = {.asset = asset, .warnings = asset->warnings, .error = error};
    if (!read_runs(&r)) return false;
    if (r.run_count == 0) return true;
    json_object *group_names = vrm_add_colliders(asset, r.extension, r.is_old, physics);
    for (uint32_t i = 0; i < r.run_count; i++)
        add_chain(&r, &r.runs[i], group_names,
                  json_append_object(json_ensure_list(physics, "chains")));
    json_object_put(group_names);
    return true;
}

static bool subtree_is_baked(const character_asset *asset, json_object *index, const bool *baked) {
    int32_t root = (int32_t)json_index(index, asset->node_count);
    for (int32_t node = root; node >= 0; node = next_below(asset, root, node, true))
        if (baked[node]) return true;
    return false;
}

static bool spring_is_baked(const character_asset *asset, json_object *spring, const bool *baked) {
    json_object *joints = json_member(spring, "joints");
    for (uint32_t i = 0; i + 1 < json_count(joints); i++) {
        int32_t node = node_of(asset, json_item(joints, i), "node");
        if (node >= 0 && baked[node]) return true;
    }
    return false;
}

void vrm_drop_springs(character_asset *asset, const bool *baked) {
    json_object *springs = json_member(modern_extension(asset), "springs");
    for (uint32_t i = json_count(springs); i-- > 0;)
        if (spring_is_baked(asset, json_item(springs, i), baked))
            json_object_array_del_idx(springs, i, 1);
    // Its schema allows no empty list.
    if (springs && json_count(springs) == 0)
        json_object_object_del(modern_extension(asset), "springs");

    json_object *groups = json_member(old_extension(asset), "boneGroups");
    for (uint32_t g = json_count(groups); g-- > 0;) {
        json_object *roots = json_member(json_item(groups, g), "bones");
        for (uint32_t i = json_count(roots); i-- > 0;)
            if (subtree_is_baked(asset, json_item(roots, i), baked))
                json_object_array_del_idx(roots, i, 1);
        if (json_count(roots) == 0) json_object_array_del_idx(groups, g, 1);
    }
}
