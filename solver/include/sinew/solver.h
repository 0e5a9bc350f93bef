// The solver. A definition is compiled into an immutable rig; a state is one moving instance of a
// rig; a team steps states. Equal input gives equal bytes on any team and any machine.
//
// A function that can fail returns NULL or false, fills `error` and changes nothing. Any thread may
// call anything, but a state, and a team, serves one thread at a time.
#ifndef SINEW_SOLVER_H
#define SINEW_SOLVER_H

#include "sinew/definition.h"
#include "sinew/error.h"

#ifdef __cplusplus
extern "C" {
#endif

// Rises whenever equal input may give other bytes than before.
#define SINEW_SOLVER_REVISION 2

typedef struct sinew_rig sinew_rig;
typedef struct sinew_state sinew_state;
typedef struct sinew_team sinew_team;

// Its pointers live as long as the rig.
typedef struct {
    uint32_t bone_count;
    uint32_t pose_count; // transforms in one frame of a pose
    uint32_t output_count;
    const uint32_t *outputs; // the simulated bones, ascending
    float reference_length;
    struct {
        uint32_t inter_bone, tip, bridge;
    } dummies;
    uint32_t warning_count;
    const char *const *warnings;
    size_t bytes; // of the rig and one state
} sinew_rig_info;

sinew_rig *sinew_rig_create(const sinew_rig_def *def, sinew_error *error);

// A new rig with other physics. It shares the skeleton, and the meshes that keep their geometry,
// with `rig`; either may be destroyed first. `rig` may be stepped meanwhile.
sinew_rig *sinew_rig_revise(const sinew_rig *rig, const sinew_physics_def *physics,
                            sinew_limits limits, sinew_error *error);

// Destroy its states first. Accepts NULL, as every destroy function does.
void sinew_rig_destroy(sinew_rig *rig);

const sinew_rig_info *sinew_rig_describe(const sinew_rig *rig);
const char *sinew_rig_bone_name(const sinew_rig *rig, uint32_t bone);

sinew_state *sinew_state_create(const sinew_rig *rig, sinew_error *error);
void sinew_state_destroy(sinew_state *state);

// Moves `state` to a revision of its rig, with the motion of every bone that is still simulated.
// The old rig may be destroyed afterwards.
bool sinew_state_rebind(sinew_state *state, const sinew_rig *revision, sinew_error *error);

// As new: the next frame lays the chains on its pose.
void sinew_state_reset(sinew_state *state);

// Shakes all chains. `velocity` is in world units a second; NULL picks one that is plain to see.
void sinew_state_kick(sinew_state *state, const float velocity[3]);

// A hit on a part of a rig: the joints of those chains, within that sphere.
typedef struct {
    const float *velocity; // as for sinew_state_kick
    sinew_names chains;    // of chains or their groups; `names` NULL: all
    double point[3];       // in the world
    float radius;          // 0: everywhere. Otherwise the kick fades to nothing at this distance
} sinew_kick;

// Fails on an unknown chain, or a number that is not finite.
bool sinew_state_kick_part(sinew_state *state, const sinew_kick *kick, sinew_error *error);

// Frames stepped since creation or reset.
uint64_t sinew_state_frame(const sinew_state *state);

// The origin in force after the last frame.
void sinew_state_origin(const sinew_state *state, double origin[3]);

// A snapshot is versioned, checksummed, and the same bytes on any machine.
size_t sinew_state_save_size(const sinew_state *state);
void sinew_state_save(const sinew_state *state, void *snapshot);
bool sinew_state_restore(sinew_state *state, const void *snapshot, size_t size, sinew_error *error);

// New vertices for a mesh collider that is not skinned, in the space of its definition.
typedef struct {
    const char *name;
    uint32_t frame_count; // 1, or that of the step
    size_t size;          // bytes in all
    const void *vertices; // 3 floats a vertex, frame after frame; any alignment
} sinew_mesh_frames;

typedef struct {
    float depth;  // in U; 0 if nothing penetrates
    int32_t bone; // -1 if nothing penetrates
} sinew_penetration;

enum { SINEW_MAX_PINS = 32 };

// Draws a simulated bone's far end to a point in the world. Lengths hold.
typedef struct {
    uint32_t bone;
    float strength; // 0 to 1
    double target[3];
} sinew_pin;

// Marks a step's first frame as a jump, however short.
typedef enum { SINEW_JUMP_NONE, SINEW_JUMP_KEEP, SINEW_JUMP_RESET } sinew_jump;

// Some frames of one state, over the caller's buffers.
typedef struct {
    sinew_state *state;
    float dt; // seconds that each frame advances
    uint32_t frame_count;
    const void *pose;      // frame_count x pose_count transforms; any alignment
    void *transforms;      // receives frame_count x output_count transforms; any alignment
    uint32_t origin_count; // 0, 1 or frame_count
    const double *origins; // 3 numbers each
    uint32_t mesh_count;
    const sinew_mesh_frames *meshes;
    sinew_penetration *penetration; // NULL, or receives one for each frame

    // A long step may run in slices: a call runs from `done`, at most `slice` frames (0: all).
    uint32_t done, slice;

    // Each call adds to these.
    uint32_t teleports;  // frames in which a chain jumped
    uint32_t recoveries; // chains that blew up, and were laid on their pose
    double seconds;      // of work, over all threads

    // These take effect at the first frame. Pins and detail last until they are set again.
    sinew_jump teleport;
    bool sets_pins, sets_detail;
    uint32_t pin_count; // at most SINEW_MAX_PINS
    const sinew_pin *pins;
    float detail; // 1 is full, less is cheaper, and 0 returns the animation
} sinew_step;

// Refuses a step that would not run whole: a value that is not finite, an unknown mesh, a wrong
// count. It reads neither `state` nor `transforms`, so the state may be busy.
bool sinew_step_check(const sinew_rig *rig, const sinew_step *step, sinew_error *error);

// The instruction set that the kernels use. It never shows in a result.
typedef enum {
    SINEW_SIMD_AUTO,
    SINEW_SIMD_SCALAR,
    SINEW_SIMD_SSE2,
    SINEW_SIMD_AVX2,
    SINEW_SIMD_NEON,
    SINEW_SIMD_AVX512,
    SINEW_SIMD_WASM,
} sinew_simd;

// "auto", "scalar", ..., or NULL past the last.
const char *sinew_simd_name(sinew_simd simd);

// Fails if this machine lacks `simd`. A build without OpenMP uses one thread.
sinew_team *sinew_team_create(uint32_t threads, sinew_simd simd, sinew_error *error);
void sinew_team_destroy(sinew_team *team);

// Never SINEW_SIMD_AUTO.
sinew_simd sinew_team_simd(const sinew_team *team);

// Grows the team's scratch memory to fit `rig`, so that stepping it allocates nothing. Without this
// a step grows it. If memory then runs out, its frames show the animation and count as recoveries.
bool sinew_team_reserve(sinew_team *team, const sinew_rig *rig, sinew_error *error);
size_t sinew_team_bytes(const sinew_team *team);

// Runs checked steps of distinct states on all threads, and advances each one's `done`. Little
// work runs on the calling thread alone.
void sinew_team_step(sinew_team *team, sinew_step *const *steps, uint32_t count);

// Calls work(context, index) for each index below `count`, on the team's threads.
void sinew_team_for(sinew_team *team, uint32_t count, void (*work)(void *context, uint32_t index),
                    void *context);

#ifdef __cplusplus
}
#endif
#endif
