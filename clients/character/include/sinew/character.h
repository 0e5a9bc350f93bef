// libsinew-character: the skeleton and clips of a glTF, VRM, FBX or BVH file, in metres with Y up,
// as the sinew command reads them. docs/games.md is its manual.
//
// A function that can fail returns NULL or false and fills `error`, which may be NULL. What it
// returns lives as long as the character, which serves one thread at a time.
#ifndef SINEW_CHARACTER_H
#define SINEW_CHARACTER_H

#include "sinew/client.h" // for its plain structs alone

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    // A bone for each of the file's nodes. A name that several share becomes NAME#INDEX.
    uint32_t bone_count, clip_count;
    const sinew_bone_def *bones;
} sinew_character;

typedef struct {
    const char *name;
    double duration; // seconds
} sinew_clip;

// The path is UTF-8.
sinew_character *sinew_character_load(const char *path, sinew_error *error);
void sinew_character_destroy(sinew_character *character); // accepts NULL

// Fills `def` for sinew_remote_create, or for sinew_rig_def_decode. `json` is the text of a
// .sinew.json file; colliders with a `node` get that node's mesh. With NULL, the document is the
// .sinew.json beside the character's file, or else its VRM springs.
bool sinew_character_define(sinew_character *character, const char *json, sinew_remote_def *def,
                            sinew_error *error);

const sinew_clip *sinew_character_clip(sinew_character *character, uint32_t index,
                                       sinew_error *error);

// Writes a transform for each bone. Outside the clip's duration it holds the nearer end.
void sinew_character_pose(const sinew_character *character, const sinew_clip *clip, double seconds,
                          sinew_transform *pose);

#ifdef __cplusplus
}
#endif
#endif
