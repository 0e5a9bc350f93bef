#include "clients/godot/nodes/meshes.h"

#include "clients/godot/stage/list.h"

enum { ARRAY_VERTEX = 0, ARRAY_BONES = 10, ARRAY_WEIGHTS = 11, ARRAY_INDEX = 12 };
enum { PRIMITIVE_TRIANGLES = 3, INFLUENCES = 8 };

// Godot's front faces are clockwise, and the solver's the other way.
static uint32_t turned(uint32_t corner) { return corner - corner % 3 + (3 - corner % 3) % 3; }

typedef struct {
    float at[3];
    uint32_t index;
} corner;

static int compare_corners(const void *a, const void *b) { return memcmp(a, b, sizeof(float[3])); }

sinew_mesh_def mesh_of_faces(const variant *faces, affine frame) {
    uint32_t numbers;
    const float *given = packed_numbers(faces, &numbers);
    uint32_t count = numbers / 9 * 3, used = 0;
    corner *corners = scope_take(count, sizeof *corners);
    for (uint32_t i = 0; i < count; i++) {
        store3(corners[i].at, moved(frame, load3(given + 3 * (size_t)i)));
        corners[i].index = determinant(frame.linear) < 0 ? i : turned(i);
    }
    qsort(corners, count, sizeof *corners, compare_corners);
    float *vertices = scope_take(count, sizeof(float[3]));
    uint32_t *triangles = scope_take(count, sizeof *triangles);
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || compare_corners(&corners[i - 1], &corners[i]) != 0)
            memcpy(vertices + 3 * (size_t)used++, corners[i].at, sizeof corners[i].at);
        triangles[corners[i].index] = used - 1;
    }
    return (sinew_mesh_def){.vertices_count = 3 * used,
                            .vertices = vertices,
                            .triangles_count = count,
                            .triangles = triangles};
}

// A bone that a mesh's joint stands for, and what takes the mesh to the world at rest.
typedef struct {
    uint32_t bone;
    affine frame;
} bind;

typedef struct {
    const bind *binds;
    uint32_t bind_count, vertex_count, influences, corner_count;
    const float *vertices, *weights;
    const uint32_t *joints, *corners; // `corners` is NULL if the vertices are in order
} surface;

static bind *read_binds(const variant *instance, const variant *skeleton, const affine *rest,
                        uint32_t bone_count, uint32_t *count) {
    const variant *skin = ASK(instance, "get_skin");
    *count = as_object(skin) ? (uint32_t)as_integer(ASK(skin, "get_bind_count")) : bone_count - 1;
    bind *binds = scope_take(*count, sizeof *binds);
    for (uint32_t i = 0; i < *count; i++) {
        binds[i] = (bind){i + 1, rest[0]};
        if (!as_object(skin)) continue;
        const variant *index = of_integer(i), *name = CALL(skin, "get_bind_name", index);
        int64_t bone = 1 + as_integer(*as_text(name) ? CALL(skeleton, "find_bone", name)
                                                     : CALL(skin, "get_bind_bone", index));
        binds[i].bone = bone > 0 && bone < bone_count ? (uint32_t)bone : 0;
        binds[i].frame =
            affine_product(rest[binds[i].bone], as_affine(CALL(skin, "get_bind_pose", index)));
    }
    return binds;
}

static bool read_surface(const variant *mesh, int64_t index, surface *made) {
    const variant *primitive = CALL(mesh, "surface_get_primitive_type", of_integer(index));
    if (as_integer(primitive) != PRIMITIVE_TRIANGLES) return false;
    const variant *arrays = CALL(mesh, "surface_get_arrays", of_integer(index));
    uint32_t numbers, joint_count, weight_count;
    made->vertices = packed_numbers(item(arrays, ARRAY_VERTEX), &numbers);
    made->joints = packed_numbers(item(arrays, ARRAY_BONES), &joint_count);
    made->weights = packed_numbers(item(arrays, ARRAY_WEIGHTS), &weight_count);
    made->corners = packed_numbers(item(arrays, ARRAY_INDEX), &made->corner_count);
    made->vertex_count = numbers / 3;
    made->influences =
        numbers && joint_count == weight_count ? joint_count / made->vertex_count : 0;
    if (made->corner_count == 0) made->corners = NULL;
    made->corner_count = (made->corners ? made->corner_count : made->vertex_count) / 3 * 3;
    return made->influences > 0 && made->influences <= INFLUENCES;
}

static void skin_vertex(const surface *from, size_t vertex, float *at, uint32_t *joints,
                        float *weights) {
    vec3 sum = all3(0), local = load3(from->vertices + 3 * vertex);
    float total = 0;
    for (uint32_t i = 0; i < from->influences; i++) {
        uint32_t joint = from->joints[vertex * from->influences + i];
        if (joint >= from->bind_count) continue;
        joints[i] = from->binds[joint].bone;
        total += weights[i] = from->weights[vertex * from->influences + i];
        sum = add_times(sum, moved(from->binds[joint].frame, local), weights[i]);
    }
    if (!(total > 0)) weights[0] = 1;
    store3(at, total > 0 ? times(sum, 1 / total) : local);
}

static sinew_mesh_def join(const list *surfaces) {
    size_t vertex_count = 0, corner_count = 0, first = 0;
    for (uint32_t i = 0; i < surfaces->count; i++) {
        vertex_count += ((surface *)surfaces->items[i])->vertex_count;
        corner_count += ((surface *)surfaces->items[i])->corner_count;
    }
    uint32_t influences = (uint32_t)(vertex_count * INFLUENCES);
    float *vertices = scope_take(vertex_count, sizeof(float[3])),
          *weights = scope_take(influences, sizeof(float));
    uint32_t *joints = scope_take(influences, sizeof *joints),
             *triangles = scope_take(corner_count, sizeof *triangles), *next = triangles;
    for (uint32_t i = 0; i < surfaces->count; i++) {
        const surface *each = surfaces->items[i];
        for (uint32_t c = 0; c < each->corner_count; c++)
            *next++ = (uint32_t)first + (each->corners ? each->corners[turned(c)] : turned(c));
        for (size_t v = 0; v < each->vertex_count; v++, first++)
            skin_vertex(each, v, vertices + 3 * first, joints + INFLUENCES * first,
                        weights + INFLUENCES * first);
    }
    return (sinew_mesh_def){(uint32_t)(3 * vertex_count),
                            (uint32_t)corner_count,
                            influences,
                            influences,
                            vertices,
                            triangles,
                            joints,
                            weights};
}

variant *character_of(godot_object *skeleton) {
    variant *scene = ASK(of_object(skeleton), "get_owner");
    return as_object(scene) ? scene : ASK(of_object(skeleton), "get_parent");
}

sinew_mesh_def mesh_of_skins(godot_object *skeleton, const sinew_bone_def *bones,
                             uint32_t bone_count, const variant *only) {
    const affine *rest = skeleton_rest_frames(bones, bone_count);
    const variant *instances = only
                                   ? NULL
                                   : CALL(character_of(skeleton), "find_children", of_text("*"),
                                          of_text("MeshInstance3D"), of_bool(true), of_bool(false));
    list surfaces = {0};
    for (int64_t i = 0, count = only ? 1 : as_integer(ASK(instances, "size")); i < count; i++) {
        const variant *instance = only ? only : item(instances, i),
                      *mesh = ASK(instance, "get_mesh");
        if (as_object(CALL(instance, "get_node_or_null", ASK(instance, "get_skeleton_path"))) !=
                skeleton ||
            !(only || as_bool(ASK(instance, "is_visible"))))
            continue;
        surface made;
        made.binds = read_binds(instance, of_object(skeleton), rest, bone_count, &made.bind_count);
        for (int64_t s = as_integer(ASK(mesh, "get_surface_count")), at = 0; at < s; at++)
            if (read_surface(mesh, at, &made))
                list_add(&surfaces, memcpy(scope_take(1, sizeof made), &made, sizeof made));
    }
    sinew_mesh_def joined = join(&surfaces);
    free(surfaces.items);
    return joined;
}
