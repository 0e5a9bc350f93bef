#include "sample/clips.h"

enum { WALK_FRAMES = 30, RUN_FRAMES = 20, SPIN_FRAMES = 90, KICK_FRAMES = 90 };

// In degrees. Pitch tips an upright bone forward, yaw turns it to its left, roll tips it right.
static quat euler(double pitch, double yaw, double roll) {
    return quat_mul(quat_about((vec3){0, 1, 0}, yaw * DEGREE),
                    quat_mul(quat_about((vec3){1, 0, 0}, pitch * DEGREE),
                             quat_about((vec3){0, 0, 1}, roll * DEGREE)));
}

static double sign_of(int side) { return side == LEFT ? 1 : -1; }

// Up from `rise` over `rise_time`, and down again from `fall` over `fall_time`.
static double pulse(double t, double rise, double rise_time, double fall, double fall_time) {
    return smooth_step(rise, rise + rise_time, t) - smooth_step(fall, fall + fall_time, t);
}

static void pose_arm(sample_pose *pose, const sample_skeleton *s, int side, double forward,
                     double outward, double bend) {
    pose->turns[s->upper_arm[side]] = euler(-forward, 0, outward * sign_of(side));
    vec3 upper =
        vec3_sub(s->bones[s->forearm[side]].position, s->bones[s->upper_arm[side]].position);
    vec3 hinge = vec3_unit(vec3_cross(upper, (vec3){0, 0, 1}));
    pose->turns[s->forearm[side]] = quat_about(hinge, bend * DEGREE);
    pose->turns[s->hand[side]] = euler(0, 0, 12 * sign_of(side));
}

// Puts the ankle at `offset` from its rest place by two-bone IK, once the hips are posed. `heading`
// is the way the whole figure faces, and `toe_down` the pitch of the foot, both in degrees.
static void plant_foot(sample_pose *pose, const sample_skeleton *s, int side, vec3 offset,
                       double toe_down, double heading) {
    vec3 hips = s->bones[s->hips].position, hip = s->bones[s->thigh[side]].position;
    vec3 knee = s->bones[s->shin[side]].position, ankle = s->bones[s->foot[side]].position;
    quat from_world = quat_inverse(pose->turns[s->hips]);
    vec3 target = quat_rotate(euler(0, heading, 0), vec3_add(ankle, offset));
    target = quat_rotate(from_world, vec3_sub(target, vec3_add(hips, pose->hips_offset)));
    vec3 reach = vec3_sub(target, vec3_sub(hip, hips)), rest = vec3_sub(ankle, hip);

    // Thigh and shin are equally long, so each leans by the same angle.
    double lean = acos(fmin(vec3_length(reach) / (2 * (hip.y - knee.y)), 1)) / DEGREE;
    double forward = atan2(reach.z, -reach.y) / DEGREE;
    double outward = (asin(vec3_unit(reach).x) - asin(vec3_unit(rest).x)) / DEGREE;
    quat thigh = euler(-forward - lean, 0, outward), shin = euler(2 * lean, 0, 0);
    pose->turns[s->thigh[side]] = thigh;
    pose->turns[s->shin[side]] = shin;
    pose->turns[s->foot[side]] = quat_mul(quat_inverse(quat_mul(thigh, shin)),
                                          quat_mul(from_world, euler(toe_down, heading, 0)));
}

typedef struct {
    double stride, behind, lift; // of a foot, in metres
    double crouch, bob, sway;    // of the hips; a positive bob is highest as the legs pass
    double lean, twist, toe, arm_swing, arm_out, elbow; // degrees
} gait;

static void pose_gait(sample_pose *pose, const sample_skeleton *s, const gait *g, double cycle) {
    double phase = FULL_TURN * cycle, swing = sin(phase), pass = cos(phase);
    pose->hips_offset = (vec3){-g->sway * pass, g->bob * cos(2 * phase) - g->crouch, 0};
    pose->turns[s->hips] = euler(g->lean / 2, -g->twist * swing, -2.5 * pass);
    pose->turns[s->spine] = euler(g->lean / 2, g->twist * swing, 2 * pass);
    pose->turns[s->chest] = euler(1.5 * sin(2 * phase), g->twist * swing, 2 * pass);
    pose->turns[s->head] =
        euler(-0.8 * g->lean + 2 * sin(2 * phase - 0.8), -0.6 * g->twist * swing, -3 * pass);
    for (int side = 0; side < SIDES; side++) {
        double own = phase + HALF_TURN * side;
        double raised = pow(0.5 + 0.5 * cos(own + 0.55), 2.5);
        vec3 foot = {-0.012 * sign_of(side), g->lift * raised, g->stride * sin(own) - g->behind};
        double toe_down =
            g->toe * (pow(0.5 + 0.5 * cos(own + 0.9), 3) - 0.3 * pow(0.5 + 0.5 * sin(own), 4));
        foot.y += 0.05 * fabs(sin(toe_down * DEGREE));
        plant_foot(pose, s, side, foot, toe_down, 0);
        pose_arm(pose, s, side, -g->arm_swing * sin(own), g->arm_out,
                 g->elbow - 10 * sin(own - 0.5));
    }
}

static void pose_walk(sample_pose *pose, const sample_skeleton *s, double seconds) {
    static const gait walk = {.stride = 0.135,
                              .behind = 0.01,
                              .lift = 0.06,
                              .crouch = 0.018,
                              .bob = 0.011,
                              .sway = 0.012,
                              .lean = 2,
                              .twist = 7,
                              .toe = 35,
                              .arm_swing = 24,
                              .arm_out = -15,
                              .elbow = 14};
    pose_gait(pose, s, &walk, seconds * SAMPLE_FPS / WALK_FRAMES);
}

static void pose_run(sample_pose *pose, const sample_skeleton *s, double seconds) {
    static const gait run = {.stride = 0.19,
                             .behind = 0.055,
                             .lift = 0.18,
                             .crouch = 0.022,
                             .bob = -0.018,
                             .sway = 0.008,
                             .lean = 11,
                             .twist = 9,
                             .toe = 65,
                             .arm_swing = 42,
                             .arm_out = -4,
                             .elbow = 78};
    pose_gait(pose, s, &run, seconds * SAMPLE_FPS / RUN_FRAMES);
}

// A wind-up, a turn on tiptoe with the arms out, and time for everything to settle.
static void pose_spin(sample_pose *pose, const sample_skeleton *s, double t) {
    double wind_up = pulse(t, 0.05, 0.3, 0.3, 0.3), open = pulse(t, 0.3, 0.35, 1.05, 0.55);
    double landing = pulse(t, 1.25, 0.25, 1.5, 0.45);
    double heading = 360 * smooth_step(0.3, 1.45, t);
    pose->hips_offset.y = 0.030 * open - 0.025 * wind_up - 0.018 * landing - 0.004;
    pose->turns[s->hips] = euler(0, heading - 14 * wind_up, 0);
    pose->turns[s->chest] = euler(-4 * open + 4 * landing, -18 * wind_up + 8 * open, 0);
    pose->turns[s->head] = euler(-6 * open, 12 * wind_up, 7 * open - 6 * landing);
    for (int side = 0; side < SIDES; side++) {
        vec3 foot = {-0.022 * sign_of(side) * open, 0.034 * open, 0};
        plant_foot(pose, s, side, foot, 24 * open, heading);
        pose_arm(pose, s, side, 20 * wind_up * sign_of(side), 42 * open, 12 + 25 * wind_up);
    }
}

// The right thigh lifts 75 degrees in a quarter of a second, holds, and comes down.
static void pose_kick(sample_pose *pose, const sample_skeleton *s, double t) {
    double lift = pulse(t, 0.3, 0.25, 0.95, 0.4), balance = pulse(t, 0.15, 0.4, 1, 0.55);
    double fold = pulse(t, 0.27, 0.15, 0.42, 0.16) + 0.7 * pulse(t, 0.88, 0.22, 1.1, 0.3);
    pose->hips_offset = (vec3){0.03 * balance, -0.008 * balance, -0.012 * balance};
    pose->turns[s->spine] = euler(-5 * balance, -7 * balance, 0);
    pose->turns[s->chest] = euler(-3 * balance, -9 * balance, 3 * balance);
    pose->turns[s->head] = euler(6 * balance, 12 * balance, -6 * balance);
    plant_foot(pose, s, LEFT, (vec3){0}, 0, 0);
    pose->turns[s->thigh[RIGHT]] = euler(-75 * lift, 0, 0);
    pose->turns[s->shin[RIGHT]] = euler(55 * fold, 0, 0);
    pose->turns[s->foot[RIGHT]] = euler(25 * lift, 0, 0);
    pose_arm(pose, s, LEFT, 45 * balance, 18 * balance, 12 + 55 * balance);
    pose_arm(pose, s, RIGHT, -30 * balance, 28 * balance, 12 + 15 * balance);
}

const sample_clip sample_clips[SAMPLE_CLIP_COUNT] = {
    {"walk", WALK_FRAMES, pose_walk},
    {"run", RUN_FRAMES, pose_run},
    {"spin", SPIN_FRAMES, pose_spin},
    {"kick", KICK_FRAMES, pose_kick},
};

void sample_pose_clip(sample_pose *pose, const sample_skeleton *skeleton, const sample_clip *clip,
                      int frame) {
    pose->hips_offset = (vec3){0};
    for (int bone = 0; bone < skeleton->count; bone++) pose->turns[bone] = QUAT_IDENTITY;
    clip->pose(pose, skeleton, (double)(frame % clip->frames) / SAMPLE_FPS);
}
