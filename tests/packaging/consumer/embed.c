// Prints how far an ear sags in one step.
#include <sinew/inspect.h>
#include <stdio.h>

int main(void) {
    sinew_bone_def bone = sinew_default_bone();
    bone.name = "ear";
    bone.has_tail = true;
    bone.tail[0] = 0.1f;
    sinew_chain_def chain = sinew_default_chain();
    chain.start = "ear";
    sinew_rig_def def = sinew_default_rig();
    def.bone_count = def.physics.chain_count = 1;
    def.bones = &bone;
    def.physics.chains = &chain;
    sinew_rig *rig = sinew_rig_create(&def, NULL);
    sinew_team *team = sinew_team_create(2, SINEW_SIMD_AUTO, NULL);
    if (!rig || !team || !sinew_team_reserve(team, rig, NULL)) return 1;
    sinew_transform result;
    sinew_step step = {sinew_state_create(rig, NULL), 0.1f, 1, &bone.rest, .transforms = &result};
    sinew_step *steps[] = {&step};
    sinew_team_step(team, steps, 1);
    printf("%f", result.rotation[2]);
}
