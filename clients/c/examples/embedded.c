// Plays a character's first clip with the solver inside the program, and no daemon. Prints each
// simulated bone's last rotation.
//
//     cc embedded.c $(pkg-config --cflags --libs sinew-character sinew-client sinew-solver)
//     sinew sample -o sample.glb && ./a.out sample.glb
#include <sinew/character.h>
#include <sinew/document.h>
#include <sinew/solver.h>

#include <stdio.h>
#include <stdlib.h>

static sinew_error error = {.message = "out of memory"};

static void check(bool succeeded) {
    if (succeeded) return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

static sinew_rig *compile(sinew_character *character) {
    sinew_remote_def source;
    check(sinew_character_define(character, NULL, &source, &error));
    sinew_rig_def *def = sinew_rig_def_decode(&source, &error);
    check(def);
    sinew_rig *rig = sinew_rig_create(def, &error);
    sinew_rig_def_destroy(def);
    check(rig);
    return rig;
}

int main(int count, char **arguments) {
    sinew_character *character =
        sinew_character_load(count > 1 ? arguments[1] : "sample.glb", &error);
    check(character);
    sinew_rig *rig = compile(character);
    const sinew_clip *clip = sinew_character_clip(character, 0, &error);
    check(clip);
    sinew_state *state = sinew_state_create(rig, &error);
    sinew_team *team = sinew_team_create(1, SINEW_SIMD_AUTO, &error);
    check(state && team && sinew_team_reserve(team, rig, &error));

    const sinew_rig_info *info = sinew_rig_describe(rig);
    sinew_transform *pose = calloc(info->pose_count + info->output_count, sizeof *pose);
    check(pose);
    sinew_transform *results = pose + info->pose_count;
    for (int frame = 0; frame <= (int)(clip->duration * 60 + 0.5); frame++) {
        sinew_character_pose(character, clip, frame / 60.0, pose);
        sinew_step step = {.state = state,
                           .dt = frame ? 1.0f / 60 : 0,
                           .frame_count = 1,
                           .pose = pose,
                           .transforms = results};
        check(sinew_step_check(rig, &step, &error));
        sinew_team_step(team, &(sinew_step *){&step}, 1);
    }
    for (uint32_t i = 0; i < info->output_count; i++) {
        const float *q = results[i].rotation;
        printf("%s %.6f %.6f %.6f %.6f\n", sinew_rig_bone_name(rig, info->outputs[i]), q[0], q[1],
               q[2], q[3]);
    }

    free(pose);
    sinew_team_destroy(team);
    sinew_state_destroy(state);
    sinew_rig_destroy(rig);
    sinew_character_destroy(character);
    return 0;
}
