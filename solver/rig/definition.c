#include "sinew/definition.h"

#include <string.h>

sinew_bone_def sinew_default_bone(void) {
    return (sinew_bone_def){
        .name = "", .parent = -1, .rest = {.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}}};
}

sinew_chain_def sinew_default_chain(void) {
    return (sinew_chain_def){
        .enabled = true,
        .stiffness.value = 0.1f,
        .damping.value = 0.2f,
        .drag.value = 0.05f,
        .taper = true,
        .influence.value = 1,
        .gravity_scale.value = 1,
        .wind_scale.value = 1,
        .mass.value = 1,
        .inertia.value = 1,
        .tip_length = 1,
        .cone_limit.value = 180,
        .bend_limit.value = 180,
        .head.stiffness = 0.2f,
        .collide = true,
        .radius.value = 0.2f,
        .margin.value = 0.03f,
        .friction.value = 0.5f,
        .bounce.value = 0.1f,
        .collision_only = true,
        .vrm = {.stiffness.value = 1,
                .drag.value = 0.5f,
                .gravity_dir.value = {0, -1, 0},
                .limit_angle.value = 180,
                .limit_pitch.value = 180,
                .limit_yaw.value = 90},
        .max_distance.value = -1,
        .backstop.value = -1,
        .max_speed = -1,
        .max_turn = -1,
        .turn_damping.value = 1,
        .world = true,
    };
}

sinew_collider_def sinew_default_collider(void) {
    return (sinew_collider_def){.radius_b = -1, .rotation = {0, 0, 0, 1}, .normal = {0, 1, 0}};
}

sinew_link_def sinew_default_link(void) { return (sinew_link_def){.stiffness = 1, .feedback = 1}; }

sinew_follow_def sinew_default_follow(void) { return (sinew_follow_def){.weight = 1}; }
sinew_pin_def sinew_default_pin(void) { return (sinew_pin_def){.strength = 1}; }

sinew_force_def sinew_default_force(void) {
    return (sinew_force_def){.rotation = {0, 0, 0, 1}, .direction = {0, 1, 0}, .noise_scale = 1};
}

sinew_world_def sinew_default_world(void) {
    return (sinew_world_def){.wind = sinew_default_physics().wind,
                             .limits = sinew_default_limits()};
}

sinew_physics_def sinew_default_physics(void) {
    return (sinew_physics_def){
        .enabled = true,
        .solver = {.substeps = 4, .iterations = 3, .time_scale = 1},
        .gravity.vector = {0, -9.81f, 0},
        .wind = {.direction = {1, 0, 0}, .turbulence = 0.3f, .noise_scale = 1},
        .teleport = {.distance = 30, .angle = 150},
        .warn = {.inter_bone_dummies = 100, .bridge_dummies = 200},
    };
}

sinew_limits sinew_default_limits(void) {
    return (sinew_limits){.bones = 16384, .triangles = 1000000, .bytes = SIZE_MAX};
}

sinew_rig_def sinew_default_rig(void) {
    return (sinew_rig_def){.physics = sinew_default_physics(), .limits = sinew_default_limits()};
}

static const struct preset {
    const char *name;
    sinew_motion motion;
    float stiffness, damping, drag, gravity_scale, keep_shape, cone_limit, stretch, friction;
    float turn_damping;
} presets[] = {
    {"hair", SINEW_MOTION_CHAIN, 0.09f, 0.06f, 0.05f, 1, 0.5f, 180, 0, 0.2f, 1},
    {"cloth", SINEW_MOTION_CHAIN, 0.04f, 0.08f, 0.08f, 1, 0, 180, 0, 0.3f, 1},
    {"tail", SINEW_MOTION_CHAIN, 0.3f, 0.02f, 0.02f, 1, 0.85f, 80, 0, 0.2f, 1},
    {"accessory", SINEW_MOTION_SPRING, 0.22f, 0.25f, 0.02f, 1, 0.4f, 60, 0, 0.3f, 1},
    {"antenna", SINEW_MOTION_CHAIN, 0.8f, 0.2f, 0.02f, 1, 1, 15, 0, 0.5f, 1},
    {"jelly", SINEW_MOTION_SPRING, 0.42f, 0.1f, 0.01f, 1, 1, 50, 0.3f, 0.5f, 1},
    {"jiggle", SINEW_MOTION_SPRING, 0.33f, 0.17f, 0.01f, 1.5f, 0, 50, 0.2f, 0.5f, 1},
    {"spring", SINEW_MOTION_SPRING, 0.7f, 0.14f, 0, 1, 0.8f, 70, 0, 0.5f, 1},
    {"skirt", SINEW_MOTION_CHAIN, 0.3f, 0.05f, 0.02f, 1, 1, 180, 0, 0, 0.55f},
    {"coat", SINEW_MOTION_CHAIN, 0.3f, 0.15f, 0.04f, 1, 1, 180, 0, 0, 0.7f},
    {"cape", SINEW_MOTION_CHAIN, 0.12f, 0.1f, 0.1f, 1, 1, 180, 0, 0, 0.7f},
    {"sleeve", SINEW_MOTION_CHAIN, 0.1f, 0.3f, 0.05f, 1, 0.6f, 90, 0, 0, 1},
    {"long_hair", SINEW_MOTION_CHAIN, 0.12f, 0.15f, 0.04f, 1, 1, 180, 0, 0.05f, 1},
};
enum { PRESET_COUNT = sizeof presets / sizeof *presets };

const char *sinew_preset_name(uint32_t index) {
    return index < PRESET_COUNT ? presets[index].name : NULL;
}

bool sinew_apply_preset(sinew_chain_def *chain, const char *name) {
    for (const struct preset *preset = presets; preset < presets + PRESET_COUNT; preset++) {
        if (strcmp(preset->name, name) != 0) continue;
        chain->motion = preset->motion;
        chain->stiffness = (sinew_curve){.value = preset->stiffness};
        chain->damping = (sinew_curve){.value = preset->damping};
        chain->drag = (sinew_curve){.value = preset->drag};
        chain->gravity_scale = (sinew_curve){.value = preset->gravity_scale};
        chain->keep_shape = (sinew_curve){.value = preset->keep_shape};
        chain->cone_limit = (sinew_curve){.value = preset->cone_limit};
        chain->stretch = (sinew_curve){.value = preset->stretch};
        chain->friction = (sinew_curve){.value = preset->friction};
        chain->turn_damping = (sinew_curve){.value = preset->turn_damping};
        return true;
    }
    return false;
}
