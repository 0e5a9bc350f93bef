#include "sample/skeleton.h"

#include <stdio.h>

static const char *const suffixes[SIDES] = {".L", ".R"};

static const vec3 pigtail_joints[PIGTAIL_BONES + 1] = {
    {0.160, 1.203, -0.070}, {0.245, 1.165, -0.095}, {0.278, 1.085, -0.105},
    {0.284, 0.998, -0.110}, {0.276, 0.912, -0.110}, {0.292, 0.828, -0.110},
};
static const vec3 lock_joints[LOCK_BONES + 1] = {
    {0.160, 1.150, 0.066},
    {0.168, 1.085, 0.074},
    {0.157, 1.022, 0.082},
    {0.132, 0.966, 0.092},
};
static const vec3 ear_joints[EAR_BONES + 1] = {
    {0.092, 1.245, 0.005}, {0.125, 1.315, 0.008}, {0.160, 1.392, 0.005}};
static const vec3 cowlick_joints[COWLICK_BONES + 1] = {
    {0, 1.290, 0.030}, {0.004, 1.340, 0.048}, {0.030, 1.352, 0.092}};
static const vec3 scarf_joints[SCARF_BONES + 1] = {
    {0.030, 0.940, 0.072},
    {0.039, 0.894, 0.094},
    {0.044, 0.844, 0.101},
    {0.046, 0.793, 0.101},
};
static const vec3 tail_joints[TAIL_BONES + 1] = {
    {0, 0.735, -0.078}, {0, 0.722, -0.170}, {0, 0.700, -0.260}, {0, 0.700, -0.352},
    {0, 0.740, -0.436}, {0, 0.815, -0.492}, {0, 0.908, -0.508},
};

// Pitches Y towards the direction and then rolls it, so that X stays near the world's.
static quat aim(vec3 direction) {
    vec3 d = vec3_unit(direction);
    return quat_mul(quat_about((vec3){1, 0, 0}, atan2(d.z, d.y)),
                    quat_about((vec3){0, 0, 1}, -asin(d.x)));
}

static int add_bone(sample_skeleton *skeleton, const char *stem, const char *suffix, int parent,
                    vec3 head, vec3 tail) {
    sample_bone *bone = &skeleton->bones[skeleton->count];
    *bone =
        (sample_bone){.parent = parent, .position = head, .orientation = aim(vec3_sub(tail, head))};
    snprintf(bone->name, sizeof bone->name, "%s%s", stem, suffix);
    return skeleton->count++;
}

// The end marker lacks the prefix: it gives the last bone its length and is not simulated.
static int add_strand(sample_skeleton *skeleton, const char *name, const char *suffix, int parent,
                      int side, const vec3 *joints, int bone_count) {
    int first = skeleton->count;
    char stem[24];
    for (int i = 0; i < bone_count; i++) {
        snprintf(stem, sizeof stem, "dyn_%s_%c", name, '1' + i);
        parent = add_bone(skeleton, stem, suffix, parent, on_side(side, joints[i]),
                          on_side(side, joints[i + 1]));
    }
    snprintf(stem, sizeof stem, "%s_end", name);
    vec3 end = on_side(side, joints[bone_count]);
    add_bone(skeleton, stem, suffix, parent, end,
             vec3_lerp(skeleton->bones[parent].position, end, 2));
    return first;
}

static void add_limbs(sample_skeleton *s, int side) {
    const char *suffix = suffixes[side];
    vec3 shoulder = on_side(side, (vec3){0.108, 0.905, 0});
    vec3 elbow = on_side(side, (vec3){0.188, 0.782, -0.006});
    vec3 wrist = on_side(side, (vec3){0.256, 0.672, 0.012});
    vec3 fingertip = on_side(side, (vec3){0.290, 0.612, 0.022});
    s->upper_arm[side] = add_bone(s, "upper_arm", suffix, s->chest, shoulder, elbow);
    s->forearm[side] = add_bone(s, "forearm", suffix, s->upper_arm[side], elbow, wrist);
    s->hand[side] = add_bone(s, "hand", suffix, s->forearm[side], wrist, fingertip);

    vec3 hip = on_side(side, (vec3){0.066, 0.605, 0});
    vec3 knee = on_side(side, (vec3){0.078, 0.340, 0});
    vec3 ankle = on_side(side, (vec3){0.082, 0.075, 0});
    vec3 toe = on_side(side, (vec3){0.086, 0.040, 0.090});
    s->thigh[side] = add_bone(s, "thigh", suffix, s->hips, hip, knee);
    s->shin[side] = add_bone(s, "shin", suffix, s->thigh[side], knee, ankle);
    s->foot[side] = add_bone(s, "foot", suffix, s->shin[side], ankle, toe);
}

static int anchor_of(const sample_skeleton *s, const sample_cloth *cloth, vec3 top) {
    int side = top.x > 0 ? LEFT : RIGHT;
    switch (cloth->anchor) {
    case FROM_CHEST: return s->chest;
    case FROM_THIGHS: return fabs(top.z) > 0.03 ? s->thigh[side] : s->hips;
    case FROM_SHINS: return s->shin[side];
    default: return s->hips;
    }
}

static void add_cloth(sample_skeleton *s, int layer) {
    const sample_cloth *cloth = &s->garment->cloths[layer];
    for (int column = 0; column < cloth->columns; column++) {
        vec3 joints[MOST_ROWS + 1] = {0};
        for (int row = 0; row <= cloth->rows; row++)
            joints[row] = sample_cloth_point(cloth, (double)column, (double)row);
        char name[16];
        snprintf(name, sizeof name, "%s_%c", cloth->name, 'a' + column);
        s->columns[layer][column] =
            add_strand(s, name, "", anchor_of(s, cloth, joints[0]), LEFT, joints, cloth->rows);
    }
}

static int add_upright(sample_skeleton *s, const char *name, int parent, double height) {
    return add_bone(s, name, "", parent, (vec3){0, height, 0}, (vec3){0, height + 1, 0});
}

void sample_build_skeleton(sample_skeleton *s, const sample_garment *garment) {
    s->count = 0;
    s->garment = garment;
    s->root = add_upright(s, "root", -1, 0);
    s->hips = add_upright(s, "hips", s->root, 0.650);
    s->spine = add_upright(s, "spine", s->hips, 0.755);
    s->chest = add_upright(s, "chest", s->spine, 0.835);
    s->neck = add_upright(s, "neck", s->chest, 0.940);
    s->head = add_upright(s, "head", s->neck, 0.990);
    for (int side = 0; side < SIDES; side++) {
        const char *suffix = suffixes[side];
        add_limbs(s, side);
        s->pigtail[side] =
            add_strand(s, "pigtail", suffix, s->head, side, pigtail_joints, PIGTAIL_BONES);
        s->lock[side] = add_strand(s, "hair", suffix, s->head, side, lock_joints, LOCK_BONES);
        s->ear[side] = add_strand(s, "ear", suffix, s->head, side, ear_joints, EAR_BONES);
    }
    s->cowlick = add_strand(s, "cowlick", "", s->head, LEFT, cowlick_joints, COWLICK_BONES);
    s->scarf = add_strand(s, "scarf", "", s->chest, LEFT, scarf_joints, SCARF_BONES);
    if (!garment->lacks_tail)
        s->tail = add_strand(s, "tail", "", s->hips, LEFT, tail_joints, TAIL_BONES);
    for (int layer = 0; layer < garment->cloth_count; layer++) add_cloth(s, layer);
}
