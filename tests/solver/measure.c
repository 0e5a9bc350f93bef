#include "measure.h"

#include <string.h>

enum { SAMPLES = 16 };

static double past_box(vec beyond) {
    return length(V(fmax(beyond.x, 0), fmax(beyond.y, 0), fmax(beyond.z, 0))) +
           fmin(0, fmax(beyond.x, fmax(beyond.y, beyond.z)));
}

static double capsule_distance(const sinew_collider_def *def, vec at) {
    if (def->radius_b < 0)
        return distance(at, nearest_on_segment(get(def->a), get(def->b), at)) - def->radius;
    double least = INFINITY;
    for (int i = 0; i <= 200; i++)
        least = fmin(least, distance(at, mix(get(def->a), get(def->b), i / 200.0)) -
                                (def->radius + (def->radius_b - def->radius) * i / 200.0));
    return least;
}

static double cylinder_distance(const sinew_collider_def *def, vec at) {
    vec axis = minus(get(def->b), get(def->a)),
        offset = minus(at, mix(get(def->a), get(def->b), 0.5));
    return past_box(V(length(outer(offset, direction(axis))) - def->radius,
                      fabs(inner(offset, direction(axis))) - length(axis) / 2, -INFINITY));
}

static double box_distance(const sinew_collider_def *def, vec at) {
    const float back[4] = {def->rotation[0], def->rotation[1], def->rotation[2], -def->rotation[3]};
    vec local = turned(back, minus(at, get(def->center)));
    return past_box(minus(V(fabs(local.x), fabs(local.y), fabs(local.z)), get(def->half_extents)));
}

static double triangle_distance(const vec corners[3], vec at) {
    vec normal = outer(minus(corners[1], corners[0]), minus(corners[2], corners[0]));
    bool above = length(normal) > 0;
    double least = INFINITY;
    for (int i = 0; i < 3; i++) {
        vec a = corners[i], b = corners[(i + 1) % 3];
        above = above && inner(outer(minus(b, a), minus(at, a)), normal) >= 0;
        least = fmin(least, distance(at, nearest_on_segment(a, b, at)));
    }
    return above ? fabs(inner(minus(at, corners[0]), direction(normal))) : least;
}

static double mesh_distance(const scene *it, const sinew_collider_def *def, vec at) {
    bool streamed = it->stream.name && def->name && !strcmp(it->stream.name, def->name);
    const float *vertices = streamed ? it->stream.vertices : def->mesh.vertices;
    double least = INFINITY;
    for (uint32_t i = 0; i < def->mesh.triangles_count; i += 3) {
        vec corners[3];
        for (int j = 0; j < 3; j++) corners[j] = get(vertices + 3 * def->mesh.triangles[i + j]);
        least = fmin(least, triangle_distance(corners, at));
    }
    return least;
}

static double local_distance(const scene *it, const sinew_collider_def *def, vec at) {
    switch (def->shape) {
    case SINEW_SHAPE_SPHERE: return distance(at, get(def->center)) - def->radius;
    case SINEW_SHAPE_CAPSULE: return capsule_distance(def, at);
    case SINEW_SHAPE_CYLINDER: return cylinder_distance(def, at);
    case SINEW_SHAPE_BOX: return box_distance(def, at);
    case SINEW_SHAPE_PLANE: return inner(minus(at, get(def->point)), direction(get(def->normal)));
    default: return mesh_distance(it, def, at);
    }
}

double surface_distance(const scene *it, uint32_t collider_index, vec at) {
    const sinew_collider_def *def = &it->colliders[collider_index];
    space in = world_space();
    in.origin = V(-it->origin[0], -it->origin[1], -it->origin[2]);
    for (uint32_t bone = 0; def->bone && bone < it->def.bone_count; bone++)
        if (!strcmp(it->bones[bone].name, def->bone)) in = it->placed[bone];
    // Tests that measure a skinned mesh bind it to one bone, which rests at the origin.
    if (def->mesh.joints) in = it->placed[def->mesh.joints[0]];
    return local_distance(it, def, point_into(in, at)) * length(in.x) * (def->inside ? -1 : 1);
}

static double point_clearance(const scene *it, vec at) {
    double least = INFINITY;
    for (uint32_t i = 0; i < it->physics->collider_count; i++)
        least = fmin(least, surface_distance(it, i, at));
    return least;
}

// From -1 to 1 in a bone's own X and Z, carried as the physics document says.
static vec cross_section(const scene *it, uint32_t chain, uint32_t index, double x, double z) {
    vec along = direction(get(it->bones[it->first_bone[chain] + it->bone_count[chain] - 1].tail));
    vec pole = V(0, along.y < 0 ? -1 : 1, 0);
    float carry[4] = {0, 0, 0, (float)(1 + inner(pole, along))};
    set(carry, outer(pole, along));
    return direction(
        vector_from(it->placed[it->first_bone[chain] + index], turned(carry, V(x, 0, z))));
}

static double section_clearance(const scene *it, uint32_t chain, uint32_t index, vec at,
                                double radius) {
    sinew_volume shape = it->chains[chain].shape;
    if (shape == SINEW_VOLUME_CAPSULE || shape == SINEW_VOLUME_SPHERE)
        return point_clearance(it, at) - radius;
    double least = INFINITY;
    for (int i = 0; i < SAMPLES; i++) {
        double x = cos(2 * M_PI * i / SAMPLES), z = sin(2 * M_PI * i / SAMPLES);
        double reach = shape == SINEW_VOLUME_BOX ? radius / fmax(fabs(x), fabs(z)) : radius;
        least = fmin(
            least,
            point_clearance(it, plus(at, scaled(cross_section(it, chain, index, x, z), reach))));
    }
    return least;
}

double chain_clearance(const scene *it, uint32_t chain) {
    double least = INFINITY;
    for (uint32_t i = 0; i < it->bone_count[chain]; i++) {
        vec from = joint(it, chain, i), to = joint(it, chain, i + 1);
        double radius = it->chains[chain].radius.value * distance(from, to);
        for (int j = it->chains[chain].shape == SINEW_VOLUME_SPHERE ? SAMPLES : 0; j <= SAMPLES;
             j++)
            least = fmin(
                least, section_clearance(it, chain, i, mix(from, to, (double)j / SAMPLES), radius));
    }
    return least;
}

double chains_distance(const scene *it, uint32_t a, uint32_t b) {
    double least = INFINITY;
    for (uint32_t i = 0; i < it->bone_count[a]; i++)
        for (int sample = 0; sample <= SAMPLES; sample++) {
            vec at = mix(joint(it, a, i), joint(it, a, i + 1), (double)sample / SAMPLES);
            for (uint32_t j = 0; j < it->bone_count[b]; j++)
                least = fmin(least, distance(at, nearest_on_segment(joint(it, b, j),
                                                                    joint(it, b, j + 1), at)));
        }
    return least;
}

static uint32_t list_joints(const scene *it, vec *joints) {
    uint32_t count = 0;
    for (uint32_t chain = 0; chain < it->physics->chain_count; chain++)
        for (uint32_t i = 1; i <= it->bone_count[chain]; i++) joints[count++] = joint(it, chain, i);
    return count;
}

unrest watch_joints(scene *it, double seconds) {
    vec first[SCENE_BONES], last[SCENE_BONES], now[SCENE_BONES], moves[SCENE_BONES];
    double paths[SCENE_BONES] = {0}, widest[SCENE_BONES] = {0}, reversals[SCENE_BONES] = {0};
    unrest found = {0};
    start(it);
    uint32_t count = list_joints(it, first);
    list_joints(it, last);
    for (long frame = 0; frame < lround(seconds / it->dt); frame++) {
        step(it);
        list_joints(it, now);
        for (uint32_t i = 0; i < count; i++) {
            vec move = scaled(minus(now[i], last[i]), 1 / BONE);
            paths[i] += length(move);
            found.pace = fmax(found.pace, length(move));
            found.tremble = fmax(found.tremble, paths[i] - distance(now[i], first[i]) / BONE);
            if (frame > 0) found.jerk = fmax(found.jerk, distance(move, moves[i]));
            widest[i] = fmax(widest[i], length(move));
            reversals[i] += frame > 0 && inner(move, moves[i]) < 0;
            if (reversals[i] >= 6 * seconds) found.jitter = fmax(found.jitter, widest[i]);
            moves[i] = move;
            last[i] = now[i];
        }
    }
    return found;
}

double scenes_distance(const scene *a, const scene *b) {
    vec of_a[SCENE_BONES], of_b[SCENE_BONES];
    double furthest = 0;
    list_joints(b, of_b);
    for (uint32_t i = list_joints(a, of_a); i-- > 0;)
        furthest = fmax(furthest, distance(of_a[i], of_b[i]));
    return furthest;
}

double run_apart(scene *a, scene *b, double seconds) {
    double furthest = 0, each = fmax(a->dt, b->dt);
    for (long frames = lround(seconds / each); frames > 0; frames--) {
        run(a, each);
        run(b, each);
        furthest = fmax(furthest, scenes_distance(a, b));
    }
    return furthest;
}

double sharpest_bend(const scene *it, uint32_t chain) {
    double sharpest = 0;
    for (uint32_t i = 1; i < it->bone_count[chain]; i++)
        sharpest = fmax(sharpest,
                        degrees_between(bone_vector(it, chain, i - 1), bone_vector(it, chain, i)));
    return sharpest;
}

void sway(scene *it) {
    double phase = 2 * M_PI * it->time, rise = fmin(1, it->time) * fmin(1, it->time);
    set(it->pose[ROOT].translation, V(0.15 * rise * sin(phase), 0, 0.05 * rise * sin(1.5 * phase)));
    set_turn(it->pose[ROOT].rotation, V(0, 1, 0), 40 * rise * sin(0.7 * phase));
}

void thrash(scene *it) {
    set(it->pose[ROOT].translation,
        V(0.3 * sin(13 * it->time), 0.2 * sin(9 * it->time), 0.3 * sin(7 * it->time)));
    set_turn(it->pose[ROOT].rotation, V(1, 2, 0.5), 70 * sin(5 * it->time));
}
