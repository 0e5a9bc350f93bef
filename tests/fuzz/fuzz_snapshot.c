// Damages a real snapshot and mends its checksum, so that the damage reaches the body. A refusal
// must change nothing, and whatever is accepted must step to finite transforms.
//
// The input is a series of edits: a place in 2 bytes, then the 4 bytes to put there. Bytes left
// over, if any, cut or lengthen the snapshot.
#include "protocol/physics.h"
#include "tests/server/embedded.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EDIT_SIZE = 6, CAPACITY = 1 << 16, CHECKSUM_SIZE = 8, TRANSFORM_FLOATS = 10 };

static sinew_state *state;
static sinew_team *team;
static const sinew_rig_info *info;
static char original[CAPACITY];
static size_t original_size;

static void step(float sway, const sinew_mesh_frames *mesh) {
    sinew_transform pose[EVERY_KEY_BONES];
    float out[EVERY_KEY_BONES * TRANSFORM_FLOATS];
    every_key_pose(pose, sway);
    sinew_step frame = {.state = state,
                        .dt = 0.02f,
                        .frame_count = 1,
                        .pose = pose,
                        .transforms = out,
                        .mesh_count = mesh != NULL,
                        .meshes = mesh};
    sinew_team_step(team, &(sinew_step *){&frame}, 1);
    for (uint32_t i = 0; i < info->output_count * TRANSFORM_FLOATS; i++)
        if (!isfinite(out[i])) abort();
}

static sinew_rig *compile(void) {
    sinew_writer packed = {0};
    every_key_pack_physics(&packed);
    msgpack_unpacked document;
    msgpack_unpacked_init(&document);
    msgpack_unpack_next(&document, packed.data, packed.size, NULL);
    sinew_arena arena = {0};
    sinew_rig_def def = sinew_default_rig();
    def.bones = every_key_bones();
    def.bone_count = EVERY_KEY_BONES;
    if (!sinew_decode_physics(&document.data, &def.physics, &arena, NULL)) abort();
    sinew_rig *compiled = sinew_rig_create(&def, NULL);
    sinew_arena_release(&arena);
    msgpack_unpacked_destroy(&document);
    sinew_writer_release(&packed);
    return compiled;
}

static void set_up(void) {
    static const float sheet[] = {-1, -0.3f, -1, 1, -0.3f, -1, 0, -0.3f, 1};
    sinew_rig *compiled = compile();
    team = sinew_team_create(1, SINEW_SIMD_AUTO, NULL);
    state = compiled ? sinew_state_create(compiled, NULL) : NULL;
    if (!team || !state || !sinew_team_reserve(team, compiled, NULL)) abort();
    info = sinew_rig_describe(compiled);
    for (int frame = 0; frame < 10; frame++)
        step(0.01f * (float)frame, &(sinew_mesh_frames){"sheet", 1, sizeof sheet, sheet});
    original_size = sinew_state_save_size(state);
    if (original_size > CAPACITY / 2) abort();
    sinew_state_save(state, original);
}

// FNV-1a.
static void mend_checksum(char *snapshot, size_t size) {
    if (size < CHECKSUM_SIZE) return;
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size - CHECKSUM_SIZE; i++)
        hash = (hash ^ (uint8_t)snapshot[i]) * 0x100000001b3;
    memcpy(snapshot + size - CHECKSUM_SIZE, &hash, CHECKSUM_SIZE);
}

static bool restore_edited(const uint8_t *edits, size_t size) {
    size_t whole = size / EDIT_SIZE * EDIT_SIZE;
    size_t length = original_size;
    if (size - whole == 2) length = (edits[whole] | edits[whole + 1] << 8) % (original_size + 64);
    char *snapshot = malloc(length + 1);
    if (!snapshot) abort();
    // At an odd address, as it may lie in a message, and ending where the allocation does.
    char *bytes = memcpy(snapshot + 1, original, length);
    for (const uint8_t *edit = edits; length >= 4 && edit < edits + whole; edit += EDIT_SIZE)
        memcpy(bytes + (edit[0] | edit[1] << 8) % (length / 4) * 4, edit + 2, 4);
    mend_checksum(bytes, length);
    bool is_accepted = sinew_state_restore(state, bytes, length, NULL);
    free(snapshot);
    return is_accepted;
}

int LLVMFuzzerTestOneInput(const uint8_t *edits, size_t size) {
    static char after[CAPACITY];
    if (!state) set_up();
    if (!restore_edited(edits, 0)) abort();
    if (restore_edited(edits, size)) {
        step(0.1f, NULL);
        step(0.11f, NULL);
        return 0;
    }
    if (sinew_state_save_size(state) != original_size) abort();
    sinew_state_save(state, after);
    if (memcmp(after, original, original_size) != 0) abort();
    return 0;
}
