// Random rigs, in random motion.
#include "seeds.h"
#include "take.h"

#include <stdio.h>
#include <string.h>

enum { BODY_BONES = 4 };

typedef struct {
    uint64_t random;
    scene *stage;
    bool is_wild;
    const char *linkable[SCENE_CHAINS], *linkable_bones[SCENE_CHAINS];
    uint32_t linkable_count;
    const sinew_collider_def *streamed;
} maker;

static vec within(maker *make, double reach) {
    double x = uniform(&make->random, -reach, reach), y = uniform(&make->random, -reach, reach);
    return V(x, y, uniform(&make->random, -reach, reach));
}

static void nudge_turn(float rotation[4], vec by) {
    vec axis = get(rotation);
    vec part = plus(plus(axis, scaled(by, rotation[3])), outer(by, axis));
    double rest = rotation[3] - inner(by, axis), size = sqrt(inner(part, part) + rest * rest);
    set(rotation, scaled(part, 1 / size));
    rotation[3] = (float)(rest / size);
}

static float setting(maker *make, double low, double high) {
    if (make->is_wild && chance(&make->random, 0.3))
        return (float)(chance(&make->random, 0.5) ? low : high);
    return (float)uniform(&make->random, low, high);
}

static void vary(maker *make, sinew_curve *curve, double share, double low, double high) {
    if (!chance(&make->random, share)) return;
    *curve = (sinew_curve){.value = setting(make, low, high)};
    if (!chance(&make->random, 0.25)) return;
    float *values = keep(4 * sizeof *values);
    for (int i = 0; i < 4; i++) values[i] = setting(make, low, high);
    *curve = (sinew_curve){.count = 1 + below(&make->random, 4), .values = values};
}

static void vary_limit(maker *make, sinew_axis_limit *limit) {
    limit->enabled = chance(&make->random, 0.12);
    limit->range[0] = -setting(make, 0, 90);
    limit->range[1] = setting(make, 0, 90);
}

static void tune_vrm(maker *make, sinew_chain_def *chain) {
    chain->motion = SINEW_MOTION_VRM;
    vary(make, &chain->vrm.stiffness, 0.8, 0, 4);
    vary(make, &chain->vrm.drag, 0.8, 0, 1);
    vary(make, &chain->vrm.gravity_power, 0.5, 0, 2);
    vary(make, &chain->vrm.hit_radius, 0.8, 0, 0.05);
    set(chain->vrm.gravity_dir.value, direction(within(make, 1)));
    vary(make, &chain->vrm.limit_angle, 0.15, 0, 180);
    vary(make, &chain->vrm.limit_yaw, 0.1, 0, 90);
}

static void tune_dynamics(maker *make, sinew_chain_def *chain) {
    if (chance(&make->random, 0.5))
        sinew_apply_preset(chain, sinew_preset_name(below(&make->random, 8)));
    vary(make, &chain->stiffness, 0.4, 0, 1);
    vary(make, &chain->damping, 0.4, 0, 1);
    vary(make, &chain->drag, 0.4, 0, 1);
    vary(make, &chain->stretch, 0.15, 0, 1);
    vary(make, &chain->gravity_scale, 0.2, -1, make->is_wild ? 100 : 3);
    vary(make, &chain->wind_scale, 0.2, 0, 3);
    vary(make, &chain->mass, 0.3, make->is_wild ? 0.001 : 0.2, make->is_wild ? 1000 : 5);
    vary(make, &chain->keep_shape, 0.2, 0, 1);
    vary(make, &chain->inertia, 0.2, 0, 1);
    vary(make, &chain->cone_limit, 0.15, 0, 180);
    vary(make, &chain->bend_limit, 0.15, 0, 180);
    vary(make, &chain->radius, 0.6, 0, make->is_wild ? 2 : 0.5);
    vary(make, &chain->margin, 0.3, 0, 0.1);
    vary(make, &chain->friction, 0.5, 0, 2);
    vary(make, &chain->bounce, 0.5, 0, 1);
    vary(make, &chain->subdivision, 0.35, 0, 3);
    vary_limit(make, &chain->limit_x);
    vary_limit(make, &chain->limit_z);
    chain->taper = chance(&make->random, 0.7);
    chain->collision_only = chance(&make->random, 0.6);
    chain->densify = chain->collision_only && chance(&make->random, 0.1);
    chain->shape =
        chance(&make->random, 0.5) ? (sinew_volume)below(&make->random, 4) : SINEW_VOLUME_CAPSULE;
    chain->head.simulate = chance(&make->random, 0.15);
    chain->head.stiffness = setting(make, 0, 1);
    chain->head.max_offset = chance(&make->random, 0.7) ? setting(make, 0, 2) : 0;
}

static void guide(maker *make, sinew_chain_def *chain) {
    const sinew_bone_def *bones = make->stage->bones;
    vary(make, &chain->max_distance, 0.12, 0, 3);
    vary(make, &chain->backstop, 0.12, 0, 1);
    if (chance(&make->random, 0.12)) chain->max_speed = setting(make, 0, 20);
    if (chance(&make->random, 0.12)) chain->max_turn = setting(make, 0, 300);
    if (chance(&make->random, 0.3)) chain->layer = (int32_t)below(&make->random, 3);
    if (!chance(&make->random, 0.2)) return;
    sinew_follow_def leader = {bones[below(&make->random, BODY_BONES)].name, 0};
    leader.weight = setting(make, 0, 1);
    chain->follow = keep_copy(&leader, sizeof leader);
    chain->follow_count = 1;
}

static void pin(maker *make, sinew_chain_def *chain) {
    sinew_pin_def made = {
        chain->start, make->stage->bones[below(&make->random, BODY_BONES)].name, {0}, 0};
    set(made.offset, within(make, 0.3));
    made.strength = setting(make, 0, 1);
    chain->pins = keep_copy(&made, sizeof made);
    chain->pin_count = 1;
}

static uint32_t grow_bone(maker *make, uint32_t parent, vec translation) {
    char name[16];
    (void)snprintf(name, sizeof name, "b%u", make->stage->def.bone_count);
    uint32_t bone = add_bone(make->stage, name, (int32_t)parent, translation);
    if (chance(&make->random, 0.5))
        nudge_turn(make->stage->bones[bone].rest.rotation, within(make, 0.3));
    return bone;
}

// Gives the last bone. The first always has a length.
static uint32_t grow_run(maker *make, uint32_t first, vec each, uint32_t bones) {
    uint32_t last = first;
    for (uint32_t i = 1; i < bones; i++) {
        double size = i > 1 && chance(&make->random, 0.08) ? 0 : uniform(&make->random, 0.6, 1.4);
        last = grow_bone(make, last, scaled(each, size));
    }
    if (bones == 1 || chance(&make->random, 0.5)) set_tail(make->stage, last, each);
    return last;
}

static void grow_chain(maker *make) {
    scene *stage = make->stage;
    uint32_t parent =
        below(&make->random, chance(&make->random, 0.15) ? stage->def.bone_count : BODY_BONES);
    // Only a chain with an end leaves room for another to hang from it.
    for (uint32_t i = 0; i < stage->physics->chain_count; i++)
        if (!stage->chains[i].end && parent - stage->first_bone[i] < stage->bone_count[i])
            parent = ROOT;
    uint32_t first = grow_bone(make, parent, within(make, 0.15)),
             bones = 1 + below(&make->random, 7);
    vec each = scaled(direction(plus(within(make, 1), V(0, -0.8, 0))), BONE);
    uint32_t last = grow_run(make, first, each, bones), index = stage->physics->chain_count;
    sinew_chain_def *chain = name_chain(stage, stage->bones[first].name);
    if (bones > 1 && chance(&make->random, 0.2)) {
        uint32_t fork = first + below(&make->random, bones - 1);
        uint32_t branch = grow_bone(make, fork, within(make, BONE));
        grow_run(make, branch, each, 1 + below(&make->random, 3));
    } else {
        chain->end = stage->bones[last].name;
        if (bones > 2 && chance(&make->random, 0.15))
            chain->skip = NAMES(stage->bones[first + 1].name);
    }
    stage->first_bone[index] = first;
    stage->bone_count[index] = stage->def.bone_count - first;
    (chance(&make->random, 0.2) ? tune_vrm : tune_dynamics)(make, chain);
    if (chain->motion != SINEW_MOTION_VRM) guide(make, chain);
    if (chance(&make->random, 0.08)) pin(make, chain);
    vary(make, &chain->influence, 0.12, 0, 1);
    chain->enabled = chance(&make->random, 0.97);
    chain->mute = chance(&make->random, 0.03);
    chain->collide = chance(&make->random, 0.93);
    chain->tip_length = chance(&make->random, 0.3) ? setting(make, 0.3, 2) : 1;
    if (chance(&make->random, 0.15))
        chain->center =
            stage->bones[below(&make->random, chance(&make->random, 0.8) ? BODY_BONES : first)]
                .name;
    if (chain->motion == SINEW_MOTION_VRM || parent >= BODY_BONES) return;
    make->linkable[make->linkable_count] = chain->name;
    make->linkable_bones[make->linkable_count++] = chain->start;
}

static void grow_link(maker *make) {
    uint32_t first = below(&make->random, make->linkable_count - 1);
    sinew_link_def *link = &make->stage->links[make->stage->physics->link_count++];
    *link = sinew_default_link();
    const sinew_names pair = NAMES(make->linkable_bones[first], make->linkable_bones[first + 1]);
    if (chance(&make->random, 0.2))
        link->bones = pair;
    else
        link->chains = (sinew_names){
            2 + below(&make->random, make->linkable_count - first - 1),
            keep_copy(make->linkable + first, (make->linkable_count - first) * sizeof(char *))};
    link->closed = chance(&make->random, 0.5);
    link->surface = chance(&make->random, 0.4);
    link->subdivision = (int32_t)below(&make->random, 4);
    if (chance(&make->random, 0.4)) link->stiffness = setting(make, 0, 1);
    if (chance(&make->random, 0.4)) link->compression = setting(make, 0, 1);
    if (chance(&make->random, 0.4)) link->feedback = setting(make, 0, 2);
    if (chance(&make->random, 0.2)) link->exclude = pair;
}

static void skin_at_random(maker *make, sinew_mesh_def *mesh) {
    uint32_t each = 1 + below(&make->random, 3), count = mesh->vertices_count / 3 * each;
    uint32_t *joints = keep(count * sizeof *joints), first = below(&make->random, BODY_BONES);
    float *weights = keep(count * sizeof *weights);
    for (uint32_t i = 0; i < count; i++) {
        joints[i] = chance(&make->random, 0.01) ? below(&make->random, make->stage->def.bone_count)
                                                : (first + i % each) % BODY_BONES;
        weights[i] = i % each ? (float)uniform(&make->random, 0, 0.2) : 1;
    }
    mesh->joints_count = mesh->weights_count = count;
    mesh->joints = joints;
    mesh->weights = weights;
}

static sinew_collider_def *grow_shape(maker *make) {
    scene *stage = make->stage;
    vec at = plus(within(make, 0.25), V(0, -0.25, 0)), way = within(make, 0.2),
        other = within(make, 0.3);
    double radius = setting(make, 0, 0.15);
    sinew_collider_def *made = NULL;
    switch (below(&make->random, 9)) {
    case 0: return add_sphere(stage, at, radius);
    case 1: return add_rod(stage, SINEW_SHAPE_CAPSULE, at, plus(at, way), radius);
    case 2:
        made = add_rod(stage, SINEW_SHAPE_CAPSULE, at, plus(at, way), radius);
        made->radius_b = setting(make, 0, 0.15);
        return made;
    case 3: return add_rod(stage, SINEW_SHAPE_CYLINDER, at, plus(at, way), radius);
    case 4:
        made = add_box(stage, at, V(fabs(way.x), fabs(way.y), radius));
        nudge_turn(made->rotation, within(make, 1));
        return made;
    case 5: return add_plane(stage, V(0, at.y - 0.15, 0), plus(way, V(0, 1, 0)));
    case 6:
        made = chance(&make->random, 0.5)
                   ? add_sphere(stage, way, 0.5 + radius)
                   : add_rod(stage, SINEW_SHAPE_CAPSULE, way, at, 0.4 + radius);
        made->inside = true;
        return made;
    case 7: return add_sheet(stage, at, scaled(way, 2), other, 1 + below(&make->random, 5));
    default: return add_ball(stage, at, 0.05 + radius, 1 + below(&make->random, 3));
    }
}

static void grow_collider(maker *make) {
    scene *stage = make->stage;
    sinew_collider_def *made = grow_shape(make);
    char name[16] = "";
    if (chance(&make->random, 0.2)) made->priority = -1;
    (void)snprintf(name, sizeof name, "collider%u", stage->physics->collider_count);
    if (chance(&make->random, 0.7)) made->name = keep_copy(name, sizeof name);
    if (made->shape == SINEW_SHAPE_MESH && chance(&make->random, 0.35)) {
        skin_at_random(make, &made->mesh);
        return;
    }
    if (made->shape == SINEW_SHAPE_MESH && made->name && chance(&make->random, 0.6))
        make->streamed = made;
    if (chance(&make->random, 0.85))
        made->bone =
            stage
                ->bones[below(&make->random,
                              chance(&make->random, 0.2) ? stage->def.bone_count : BODY_BONES)]
                .name;
}

static void choose_colliders(maker *make) {
    scene *stage = make->stage;
    for (uint32_t i = 0; i < stage->physics->collider_count; i++)
        if (i == 0 || chance(&make->random, 0.5)) stage->colliders[i].groups = NAMES("some");
    for (uint32_t i = 0; stage->physics->collider_count && i < stage->physics->chain_count; i++)
        if (chance(&make->random, 0.15)) stage->chains[i].colliders = NAMES("some");
}

static void tune_rig(maker *make) {
    sinew_physics_def *physics = make->stage->physics;
    // Rigs share vectors only if they agree in these two, so most keep the defaults.
    if (chance(&make->random, 0.3))
        physics->solver.substeps = 1 + (int32_t)below(&make->random, 12);
    if (chance(&make->random, 0.2))
        physics->solver.iterations = 1 + (int32_t)below(&make->random, 6);
    if (chance(&make->random, 0.15)) physics->solver.time_scale = setting(make, 0, 3);
    if (chance(&make->random, 0.1)) physics->reference_length = setting(make, 0.03, 0.3);
    if (chance(&make->random, 0.3))
        physics->gravity.mode = (sinew_gravity_mode)below(&make->random, 3);
    if (chance(&make->random, 0.2)) set(physics->gravity.vector, within(make, 15));
    if (chance(&make->random, 0.3)) physics->wind.strength = setting(make, 0, 20);
    set(physics->wind.direction, within(make, 1));
    physics->wind.turbulence = setting(make, 0, 1);
    physics->wind.seed = (int32_t)below(&make->random, 100);
    physics->wind.period = (float)below(&make->random, 3);
    physics->teleport.mode = (sinew_teleport_mode)below(&make->random, 2);
    physics->self_collision = chance(&make->random, 0.3);
}

static void add_zone(maker *make) {
    sinew_force_def zone = sinew_default_force();
    zone.shape = (sinew_zone_shape)below(&make->random, 4);
    zone.kind = (sinew_force_kind)below(&make->random, 4);
    zone.bone = make->stage->bones[below(&make->random, BODY_BONES)].name;
    zone.radius = setting(make, 0, 0.6);
    zone.strength = setting(make, -20, 20);
    zone.falloff = setting(make, 0, 1);
    set(zone.b, within(make, 0.3));
    make->stage->physics->forces = keep_copy(&zone, sizeof zone);
    make->stage->physics->force_count = 1;
}

static void choose_animated(maker *make) {
    sinew_rig_def *def = &make->stage->def;
    uint32_t *animated = keep(def->bone_count * sizeof *animated);
    for (uint32_t bone = 0; bone < def->bone_count; bone++)
        if (bone == ROOT || chance(&make->random, 0.5)) animated[def->animated_count++] = bone;
    def->animated = animated;
}

static void jolt(maker *make, double origin[3]) {
    scene *stage = make->stage;
    sinew_transform *root = &stage->pose[ROOT],
                    *any = &stage->pose[below(&make->random, stage->def.bone_count)];
    switch (below(&make->random, make->is_wild ? 9 : 6)) {
    case 0: set(root->translation, within(make, 20)); break;
    case 1: nudge_turn(root->rotation, within(make, 10)); break;
    case 2: origin[0] += uniform(&make->random, -1e6, 1e6); break;
    case 3: root->scale[0] = -root->scale[0]; break;
    case 4: set(any->scale, scaled(get(any->scale), uniform(&make->random, 0.6, 1.6))); break;
    case 5: set(root->translation, plus(get(root->translation), within(make, 1))); break;
    case 6: set(any->scale, within(make, 3)); break;
    case 7: set(any->scale, chance(&make->random, 0.5) ? ORIGIN : V(1, 1, 1)); break;
    default: set(any->translation, within(make, chance(&make->random, 0.2) ? 1e12 : 1));
    }
}

static float random_dt(maker *make) {
    static const float usual[] = {1.0f / 60, 1.0f / 60,  1.0f / 60, 1.0f / 30,
                                  1.0f / 24, 1.0f / 144, 0};
    if (make->is_wild && chance(&make->random, 0.1)) return chance(&make->random, 0.2) ? 10 : 1e-6f;
    return chance(&make->random, 0.2) ? (float)uniform(&make->random, 0.002, 0.1)
                                      : usual[below(&make->random, COUNT(usual))];
}

static void animate(maker *make, take *made) {
    scene *stage = make->stage;
    vec spins[SCENE_BONES] = {{0, 0, 0}}, velocity = ORIGIN;
    double origin[3] = {0, 0, 0}, violence = uniform(&make->random, 0.05, 1);
    for (uint32_t bone = 0; bone < stage->def.bone_count; bone++)
        stage->pose[bone] = stage->bones[bone].rest;
    for (uint32_t frame = 0; frame < made->frame_count; frame++) {
        made->dts[frame] = frame % RUN_FRAMES ? made->dts[frame - 1] : random_dt(make);
        velocity = plus(scaled(velocity, 0.8), within(make, 0.06 * violence));
        set(stage->pose[ROOT].translation, plus(get(stage->pose[ROOT].translation), velocity));
        for (uint32_t bone = 0; bone < stage->def.bone_count; bone++) {
            spins[bone] = plus(scaled(spins[bone], 0.8),
                               within(make, violence * (bone < BODY_BONES ? 0.06 : 0.01)));
            nudge_turn(stage->pose[bone].rotation, spins[bone]);
        }
        if (chance(&make->random, 0.1)) jolt(make, origin);
        memcpy(made->origins + 3 * frame, origin, sizeof origin);
        for (uint32_t i = 0; i < made->pose_count; i++)
            made->poses[frame * made->pose_count + i] =
                stage->pose[stage->def.animated_count ? stage->def.animated[i] : i];
    }
}

static void stream_mesh(maker *make, take *made) {
    const sinew_mesh_def *mesh = &make->streamed->mesh;
    size_t bytes = sizeof(float) * made->frame_count * mesh->vertices_count;
    float *vertices = keep(bytes);
    space warp = world_space();
    for (uint32_t frame = 0; frame < made->frame_count; frame++) {
        warp.y = plus(warp.y, within(make, 0.05));
        warp.origin = plus(warp.origin, within(make, chance(&make->random, 0.03) ? 10 : 0.03));
        for (uint32_t i = 0; i < mesh->vertices_count; i += 3)
            set(vertices + frame * mesh->vertices_count + i,
                point_from(warp, get(mesh->vertices + i)));
    }
    made->stream = (sinew_mesh_frames){make->streamed->name, made->frame_count, bytes, vertices};
}

take random_take(uint64_t seed, uint32_t frame_count) {
    maker make = {.random = seed, .stage = new_scene(), .is_wild = seed % 4 == 3};
    scene *stage = make.stage;
    for (uint32_t bone = 1; bone < BODY_BONES; bone++) {
        uint32_t parent = below(&make.random, bone);
        grow_bone(&make, parent, within(&make, 0.1));
    }
    tune_rig(&make);
    for (uint32_t i = below(&make.random, chance(&make.random, 0.3) ? 22 : 5) + 1; i > 0; i--)
        grow_chain(&make);
    for (uint32_t i = below(&make.random, 6); i > 0; i--) grow_collider(&make);
    choose_colliders(&make);
    if (chance(&make.random, 0.25)) add_zone(&make);
    for (uint32_t i = below(&make.random, 3); i > 0 && make.linkable_count > 1; i--)
        grow_link(&make);
    if (chance(&make.random, 0.25)) choose_animated(&make);

    uint32_t pose_count =
        stage->def.animated_count ? stage->def.animated_count : stage->def.bone_count;
    take made = {stage,
                 frame_count,
                 pose_count,
                 .poses = keep(sizeof(sinew_transform) * frame_count * pose_count),
                 .dts = keep(frame_count * sizeof(float)),
                 .origins = keep(sizeof(double) * 3 * frame_count),
                 .is_wild = make.is_wild};
    animate(&make, &made);
    if (make.streamed) stream_mesh(&make, &made);
    return made;
}
