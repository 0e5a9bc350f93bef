// The sample's physics document, as an animator might tune it.
#include "sample/figure.h"
#include "sample/sample.h"
#include "setup/document.h"

#include <stdio.h>

static const double millimetre = 0.001;

// `from` and `to` are in the world.
static void add_capsule(json_object *physics, const sample_bone *bone, const char *group, vec3 from,
                        vec3 to, double radius, double radius_b) {
    json_object *collider = json_append_object(json_ensure_list(physics, "colliders"));
    quat to_local = quat_inverse(bone->orientation);
    json_set_text(collider, "name", bone->name);
    document_append(collider, "groups", json_object_new_string(group));
    json_set_text(collider, "shape", "capsule");
    json_set_text(collider, "bone", bone->name);
    json_set(collider, "a",
             document_point(quat_rotate(to_local, vec3_sub(from, bone->position)), millimetre));
    json_set(collider, "b",
             document_point(quat_rotate(to_local, vec3_sub(to, bone->position)), millimetre));
    json_set(collider, "radius", document_number(radius, millimetre));
    json_set(collider, "radius_b", document_number(radius_b, millimetre));
}

// From the bone's joint to the next.
static void add_limb(json_object *physics, const sample_skeleton *s, int bone, const char *group,
                     double radius, double radius_b) {
    add_capsule(physics, &s->bones[bone], group, s->bones[bone].position,
                s->bones[bone + 1].position, radius, radius_b);
}

static void add_colliders(json_object *physics, const sample_skeleton *s) {
    add_capsule(physics, &s->bones[s->head], "upper", (vec3){-0.012, 1.115, 0},
                (vec3){0.012, 1.115, 0}, 0.152, 0.152);
    add_capsule(physics, &s->bones[s->chest], "upper", (vec3){0, 0.87, 0}, (vec3){0, 0.77, 0},
                0.085, 0.078);
    add_capsule(physics, &s->bones[s->hips], "lower", (vec3){-0.035, 0.64, 0},
                (vec3){0.035, 0.64, 0}, 0.082, 0.082);
    for (int side = 0; side < SIDES; side++) {
        add_limb(physics, s, s->upper_arm[side], "upper", 0.038, 0.038);
        add_limb(physics, s, s->forearm[side], "upper", 0.040, 0.036);
        add_limb(physics, s, s->thigh[side], "lower", 0.072, 0.056);
        add_limb(physics, s, s->shin[side], "lower", 0.056, 0.056);
    }
}

static void add_chain(json_object *physics, const sample_skeleton *s, int first, int bone_count,
                      const char *name, const char *settings) {
    char text[512];
    snprintf(text, sizeof text, "{'name': '%s', 'start': '%s', 'end': '%s', %s}", name,
             s->bones[first].name, s->bones[first + bone_count - 1].name, settings);
    document_append(physics, "chains", json_tokener_parse(text));
}

static void add_strands(json_object *physics, const sample_skeleton *s) {
    for (int side = 0; side < SIDES; side++) {
        bool left = side == LEFT;
        add_chain(physics, s, s->pigtail[side], PIGTAIL_BONES, left ? "pigtail.L" : "pigtail.R",
                  "'preset': 'hair', 'motion': 'spring', 'stiffness': [0.35, 0.15, 0.1],"
                  "'damping': 0.25, 'keep_shape': [1, 0.6, 0.3],"
                  "'radius': [0.3, 0.55, 0.25], 'colliders': ['upper']");
        add_chain(physics, s, s->lock[side], LOCK_BONES, left ? "lock.L" : "lock.R",
                  "'preset': 'hair', 'stiffness': 0.35, 'keep_shape': 1, 'cone_limit': 30, "
                  "'colliders': ['upper']");
        add_chain(physics, s, s->ear[side], EAR_BONES, left ? "ear.L" : "ear.R",
                  "'preset': 'antenna', 'stiffness': 0.3, 'cone_limit': 25, 'collide': false");
    }
    add_chain(physics, s, s->cowlick, COWLICK_BONES, "cowlick",
              "'preset': 'spring', 'damping': 0.5, 'cone_limit': 30, 'collide': false");
    add_chain(physics, s, s->scarf, SCARF_BONES, "scarf",
              "'preset': 'cloth', 'stiffness': 0.15, 'colliders': ['chest']");
    add_chain(physics, s, s->tail, TAIL_BONES, "tail",
              "'preset': 'tail', 'motion': 'spring', 'damping': 0.35,"
              "'radius': [0.2, 0.9, 0.5]");
}

static void add_skirt(json_object *physics, const sample_skeleton *s) {
    json_object *link = json_object_new_object();
    const sample_cloth *cloth = s->garment->cloths;
    for (int column = 0; column < cloth->columns; column++) {
        char name[] = "skirt_?";
        name[sizeof name - 2] = (char)('a' + column);
        add_chain(physics, s, s->columns[0][column], cloth->rows, name,
                  "'preset': 'cloth', 'motion': 'spring', 'stiffness': 0.3, 'damping': 0.3, "
                  "'drag': 0.02,"
                  "'keep_shape': 0.8, 'radius': 0.17, 'subdivision': 2,"
                  "'colliders': ['lower']");
        document_append(link, "chains", json_object_new_string(name));
    }
    json_set(link, "closed", json_object_new_boolean(true));
    json_set_number(link, "stiffness", 0.08);
    json_set_integer(link, "subdivision", 5);
    document_append(physics, "links", link);
    json_set_integer(json_ensure_object(physics, "warn"), "bridge_dummies", 600);
}

json_object *sample_physics(const sample_skeleton *skeleton) {
    json_object *physics = json_object_new_object();
    json_set_integer(physics, "version", 1);
    add_strands(physics, skeleton);
    add_skirt(physics, skeleton);
    add_colliders(physics, skeleton);
    return physics;
}
