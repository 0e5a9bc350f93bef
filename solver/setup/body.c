// Capsules for the body. Each encloses the skin of its bone, and leaves the chains where they rest.
#include "solver/setup/figure.h"

#include <string.h>

enum { SKIN_POINTS = 600, CLOTH_POINTS = 400, MOST_SHAPES = 4, MOST_FITTED = 128 };
enum { RINGS = 8, RING_POINTS = 12, POINTS_PER_STRAND = 10 };

// Below this share of the skin, a bone is a detail of its parent.
static const double least_share = 0.004;

// A sample belongs to each bone that has this much of it, so neighbours overlap at their joint.
static const double least_weight = 0.4;

// A slim thigh's radii at the hip and the knee, and any other bone's, as shares of its length.
static const double bare_thigh[2] = {0.17, 0.1}, bare_bone[2] = {0.2, 0.2};

// Along a thigh's capsule.
static const double lap_start = 1.0 / 3;

typedef struct {
    figure *it;
    int32_t *owner; // by bone: whose capsule encloses its skin, or NONE
    bool *is_chosen, *has_collider;
    vec3 *skin, *cloth;
} fitter;

static int32_t knee_of(const figure *it, int32_t bone) {
    for (uint32_t i = 0; i < it->thigh_count; i++)
        if (it->thighs[i] == bone) return it->knees[i];
    return NONE;
}

static bool has_own_capsule(const fitter *fit, int32_t index, double skin) {
    const figure *it = fit->it;
    const figure_bone *bone = &it->bones[index];
    if (fit->is_chosen[index] || knee_of(it, index) != NONE) return true;
    if (!bone->is_body) return false;
    if (bone->parent == NONE) return true;
    // A twist bone moves with its limb.
    bool twists = it->def->role_count && !bone->has_role && bone->region >= REGION_THIGH;
    return !twists && (skin >= least_share * it->sample_count ||
                       bone->region != it->bones[bone->parent].region);
}

static bool choose_owners(const fitter *fit) {
    figure *it = fit->it;
    double *skin = NULL;
    if (!BORROW(it, skin, it->bone_count)) return false;
    for (uint32_t rank = it->bone_count; rank-- > 0;) {
        int32_t index = bone_at(it, rank);
        const figure_bone *bone = &it->bones[index];
        if (bone->mover == NONE) skin[index] += bone->skin;
        fit->owner[index] = has_own_capsule(fit, index, skin[index]) ? index : NONE;
        if (fit->owner[index] == NONE && bone->parent != NONE) skin[bone->parent] += skin[index];
    }
    for (uint32_t rank = 0; rank < it->bone_count; rank++) {
        int32_t index = bone_at(it, rank);
        const figure_bone *bone = &it->bones[index];
        if (fit->owner[index] == NONE && bone->mover == NONE && bone->parent != NONE)
            fit->owner[index] = fit->owner[bone->parent];
    }
    for (uint32_t i = 0; i < it->bone_count; i++)
        if (it->bones[i].double_of != NONE && it->bones[i].mover == NONE && !fit->is_chosen[i])
            fit->owner[i] = fit->owner[it->bones[i].double_of];
    return true;
}

// Skin that a chain also moves is cloth, or the root of a lock.
static bool belongs_to(const fitter *fit, const skin_sample *sample, int32_t bone) {
    double weight = 0;
    if (sample->is_garment && is_leg(fit->it->bones[bone].region)) return false;
    for (int i = 0; i < SAMPLE_BONES && sample->bones[i] != NONE; i++) {
        int32_t owner = fit->owner[sample->bones[i]];
        if (owner == NONE && sample->weights[i] > 0.1) return false;
        if (owner == bone) weight += sample->weights[i];
    }
    return weight >= least_weight;
}

static point_cloud gather_skin(const fitter *fit, int32_t bone) {
    const figure *it = fit->it;
    uint32_t count = 0;
    for (uint32_t i = 0; i < it->sample_count; i++)
        if (belongs_to(fit, &it->samples[i], bone)) fit->skin[count++] = it->samples[i].at;
    if (count <= SKIN_POINTS) return (point_cloud){count, fit->skin};
    for (size_t i = 0; i < SKIN_POINTS; i++) fit->skin[i] = fit->skin[i * count / SKIN_POINTS];
    return (point_cloud){SKIN_POINTS, fit->skin};
}

static vec3 far_end_of(const figure *it, int32_t index) {
    const figure_bone *bone = &it->bones[index];
    const skeleton_bone *source = &it->skeleton->bones[index];
    if (knee_of(it, index) != NONE) return origin_of(it, knee_of(it, index));
    FOR_CHILDREN(child, it, index)
    if (it->bones[child].is_body) return origin_of(it, child);
    if (source->has_tail) return affine_point(bone->rest, vec3_load(source->tail));
    return origin_of(it, bone->first_child != NONE ? bone->first_child : index);
}

// Avatars often have no legs under their skirts. Rings stand in wherever the skin is missing.
static void add_bare_rings(point_cloud *skin, vec3 head, vec3 tail, const double radii[2]) {
    const capsule line = {.ends = {head, tail}};
    double length = vec3_distance(head, tail);
    uint32_t counts[RINGS] = {0};
    for (uint32_t i = 0; i < skin->count; i++)
        counts[(int)(capsule_share(&line, skin->points[i]) * (RINGS - 1) + 0.5)]++;
    vec3 axis = vec3_unit(vec3_sub(tail, head));
    vec3 side = vec3_unit(vec3_cross(axis, fabs(axis.x) < 0.7 ? (vec3){1, 0, 0} : (vec3){0, 1, 0}));
    for (int ring = 0; ring < RINGS && length > 0; ring++) {
        double share = (double)ring / (RINGS - 1);
        for (int i = 0; i < RING_POINTS && counts[ring] < RING_POINTS; i++) {
            vec3 out = quat_rotate(quat_about(axis, FULL_TURN * i / RING_POINTS), side);
            skin->points[skin->count++] = vec3_move(vec3_lerp(head, tail, share), out,
                                                    length * lerp(radii[0], radii[1], share));
        }
    }
}

static bool can_reach(const figure *it, const strand *own, const capsule *shape) {
    double reach = own->length;
    // A branch swings with its trunk.
    for (int step = 0; own->depth > 0 && step < 8; step++) {
        const strand *trunk = trunk_of(it, own);
        reach += vec3_distance(trunk->joints[0], own->joints[0]);
        own = trunk;
    }
    return capsule_distance(shape, own->joints[0]) < reach;
}

// A bent knee brings the heel up to any hem that hangs below the middle of the thigh.
static bool is_within_kick(const figure *it, const strand *own) {
    return own->covers_legs && it->thigh_count > 0 &&
           height_of(it, own->joints[own->count]) <
               (hip_height(it) + height_of(it, origin_of(it, it->knees[0]))) / 2;
}

static bool may_meet(const figure *it, const strand *own, int32_t bone, const capsule *shape) {
    region part = it->bones[bone].region;
    return (own->meets >> part & 1) &&
           (can_reach(it, own, shape) || (is_leg(part) && is_within_kick(it, own)));
}

// The solver lets off the part of a chain that starts inside a collider. What comes after must rest
// outside. A garment may be buried only at its very top, or the legs would pass through it.
static point_cloud gather_cloth(const fitter *fit, int32_t bone, const capsule *shape) {
    const figure *it = fit->it;
    point_cloud cloth = {0, fit->cloth};
    FOR_STRANDS(own, it) {
        if (!may_meet(it, own, bone, shape)) continue;
        bool has_emerged = false;
        for (int i = 0; i <= POINTS_PER_STRAND && cloth.count < CLOTH_POINTS; i++) {
            vec3 point = strand_point(own, (double)i / POINTS_PER_STRAND);
            double distance = capsule_distance(shape, point);
            has_emerged |= distance > 0 || (own->covers_legs && i >= 3);
            if (has_emerged && distance < 0.3 * shape->radii[0])
                cloth.points[cloth.count++] = point;
        }
    }
    return cloth;
}

// A surface may stay as deep in a capsule as it is at rest, and a skirt is tight at the hips. When
// the thigh rises, that same cloth comes to lie farther down it, so there it gets a capsule of its
// own.
static void add_capsule(figure *it, int32_t bone, capsule shape, bool is_covered) {
    vec3 hip = origin_of(it, bone);
    double length = vec3_distance(shape.ends[0], shape.ends[1]);
    if (is_covered && knee_of(it, bone) != NONE &&
        length > 0.4 * vec3_distance(hip, far_end_of(it, bone))) {
        int top = vec3_distance(shape.ends[1], hip) < vec3_distance(shape.ends[0], hip);
        capsule upper = shape;
        upper.ends[!top] = shape.ends[top] =
            vec3_lerp(shape.ends[top], shape.ends[!top], lap_start);
        upper.radii[!top] = shape.radii[top] = lerp(shape.radii[top], shape.radii[!top], lap_start);
        it->capsules[it->capsule_count++] = (body_capsule){upper, bone, 0};
    }
    it->capsules[it->capsule_count++] = (body_capsule){shape, bone, 0};
}

static void fit_bone(const fitter *fit, int32_t bone) {
    figure *it = fit->it;
    region part = it->bones[bone].region;
    vec3 head = origin_of(it, bone), tail = far_end_of(it, bone);
    capsule_task task = {
        .skin = gather_skin(fit, bone), .leak = 0.12, .axis = vec3_unit(vec3_sub(tail, head))};
    if (knee_of(it, bone) != NONE) add_bare_rings(&task.skin, head, tail, bare_thigh);
    if (fit->is_chosen[bone] && task.skin.count < RING_POINTS)
        add_bare_rings(&task.skin, head, tail, bare_bone);
    if (task.skin.count < RING_POINTS) return;
    capsule shapes[MOST_SHAPES] = {sinew_fit_capsule(&task)};
    bool is_met = fit->is_chosen[bone], is_covered = false;
    FOR_STRANDS(own, it) {
        bool meets = may_meet(it, own, bone, shapes);
        is_met |= meets;
        is_covered |= meets && own->covers_legs && is_leg(part);
    }
    if (!is_met) return;
    // A leg that pokes through cloth shows at once. Hair may sink a little into a shoulder.
    if (is_covered) task.leak = 0.02;
    task.cloth = gather_cloth(fit, bone, shapes);
    uint32_t count = sinew_fit_capsules(&task, shapes,
                                        is_covered             ? MOST_SHAPES
                                        : part <= REGION_TORSO ? 2
                                                               : 1);
    for (uint32_t i = 0; i < count; i++) {
        for (int end = 0; end < 2 && is_covered; end++)
            shapes[i].radii[end] *= factor_of(it, SINEW_FIT_LEGS);
        if (shapes[i].radii[0] > 0) add_capsule(it, bone, shapes[i], is_covered);
    }
}

static bool mark_bones(const fitter *fit) {
    const figure *it = fit->it;
    for (uint32_t i = 0; i < it->options->collider_bones.count; i++) {
        int32_t bone = sinew_setup_find_bone(it, it->options->collider_bones.names[i],
                                             "options.collider_bones");
        if (bone == NONE) return false;
        fit->is_chosen[bone] = true;
    }
    // The spheres of a spring's author are no body, and leave their bone to be fitted.
    for (uint32_t i = 0; i < it->given.collider_count; i++) {
        const sinew_collider_def *given = &it->given.colliders[i];
        int32_t bone =
            given->bone ? sinew_setup_find_bone(it, given->bone, "physics.colliders") : NONE;
        if (given->bone && bone == NONE) return false;
        for (uint32_t j = 0; bone != NONE && j < given->groups.count; j++)
            fit->has_collider[bone] |= strcmp(given->groups.names[j], "body") == 0;
    }
    return true;
}

bool sinew_setup_fit_body(figure *it) {
    fitter fit = {.it = it};
    if (!BORROW(it, fit.owner, it->bone_count) || !BORROW(it, fit.is_chosen, it->bone_count) ||
        !BORROW(it, fit.has_collider, it->bone_count) || !BORROW(it, fit.cloth, CLOTH_POINTS) ||
        !BORROW(it, fit.skin, it->sample_count + 2 * RINGS * RING_POINTS) ||
        !BORROW(it, it->capsules, (size_t)(MOST_FITTED + MOST_THIGHS) * MOST_SHAPES) ||
        !mark_bones(&fit) || !choose_owners(&fit))
        return false;
    if (it->options->collider_bones.count > MOST_FITTED)
        return sinew_fail(it->error, SINEW_LIMIT_EXCEEDED,
                          "options.collider_bones: %u; the limit is %d",
                          it->options->collider_bones.count, MOST_FITTED);
    unsigned wanted = 0;
    FOR_STRANDS(own, it) wanted |= it->options->colliders ? own->meets : 0;
    for (uint32_t rank = 0, found = it->options->collider_bones.count; rank < it->bone_count;
         rank++) {
        int32_t bone = bone_at(it, rank);
        if (fit.owner[bone] != bone || fit.has_collider[bone]) continue;
        if (fit.is_chosen[bone] ||
            ((wanted >> it->bones[bone].region & 1) && found++ < MOST_FITTED))
            fit_bone(&fit, bone);
    }
    FOR_STRANDS(own, it) {
        unsigned met = 0;
        for (const body_capsule *each = it->capsules; each < it->capsules + it->capsule_count;
             each++)
            if (may_meet(it, own, each->bone, &each->shape))
                met |= 1U << it->bones[each->bone].region;
        own->reaches = met;
    }
    return true;
}
