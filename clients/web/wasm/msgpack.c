// No distribution has msgpack-c's library for WebAssembly. Its parser and packer are templates in
// its headers, though, so this instantiates them as the few functions that the protocol calls.
#include "solver/base/arena.h"

#include <assert.h>
#include <msgpack.h>
#include <msgpack/unpack_define.h>

struct msgpack_zone_chunk {
    sinew_arena memory;
};

bool msgpack_zone_init(msgpack_zone *zone, size_t chunk_size) {
    *zone = (msgpack_zone){.chunk_list.head = calloc(1, sizeof(msgpack_zone_chunk)),
                           .chunk_size = chunk_size};
    return zone->chunk_list.head != NULL;
}

void msgpack_zone_destroy(msgpack_zone *zone) {
    if (zone->chunk_list.head) sinew_arena_release(&zone->chunk_list.head->memory);
    free(zone->chunk_list.head);
}

void msgpack_zone_free(msgpack_zone *zone) {
    msgpack_zone_destroy(zone);
    free(zone);
}

static msgpack_object integer(int64_t value) {
    return (msgpack_object){value < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER
                                      : MSGPACK_OBJECT_POSITIVE_INTEGER,
                            .via.i64 = value};
}

static int start_array(sinew_arena *memory, uint32_t count, msgpack_object *made) {
    *made = (msgpack_object){.type = MSGPACK_OBJECT_ARRAY};
    return TAKE(memory, made->via.array.ptr, count, NULL) ? 0 : MSGPACK_UNPACK_NOMEM_ERROR;
}

static int start_map(sinew_arena *memory, uint32_t count, msgpack_object *made) {
    *made = (msgpack_object){.type = MSGPACK_OBJECT_MAP};
    return TAKE(memory, made->via.map.ptr, count, NULL) ? 0 : MSGPACK_UNPACK_NOMEM_ERROR;
}

// clang-format off
#define MAKE(made, kind, ...) (*(made) = (msgpack_object){MSGPACK_OBJECT_##kind, __VA_ARGS__}, 0)
#define APPEND(list, ...) ((list).ptr[(list).size++] = __VA_ARGS__, 0)

#define on_root(user) ((msgpack_object){0})
#define on_nil(user, made) MAKE(made, NIL, .via.u64 = 0)
#define on_true(user, made) MAKE(made, BOOLEAN, .via.boolean = true)
#define on_false(user, made) MAKE(made, BOOLEAN, .via.boolean = false)
#define on_uint64(user, value, made) MAKE(made, POSITIVE_INTEGER, .via.u64 = (value))
#define on_uint32 on_uint64
#define on_uint16 on_uint64
#define on_uint8 on_uint64
#define on_int64(user, value, made) (*(made) = integer(value), 0)
#define on_int32 on_int64
#define on_int16 on_int64
#define on_int8 on_int64
#define on_float(user, value, made) MAKE(made, FLOAT32, .via.f64 = (value))
#define on_double(user, value, made) MAKE(made, FLOAT64, .via.f64 = (value))
#define on_str(user, base, start, size, made) MAKE(made, STR, .via.str = {size, start})
#define on_bin(user, base, start, size, made) MAKE(made, BIN, .via.bin = {size, start})
#define on_ext(user, base, start, size, made) MAKE(made, EXT, .via.ext = {*(start), (size) - 1, (start) + 1})
#define on_array(user, count, made) start_array(*(user), count, made)
#define on_map(user, count, made) start_map(*(user), count, made)
#define on_array_item(user, list, item) APPEND((list)->via.array, item)
#define on_map_item(user, list, key, item) APPEND((list)->via.map, (msgpack_object_kv){key, item})

#define msgpack_unpack_struct(name) struct parser##name
#define msgpack_unpack_func(result, name) static inline result parser##name
#define msgpack_unpack_callback(name) on##name
#define msgpack_unpack_object msgpack_object
#define msgpack_unpack_user sinew_arena *
#include <msgpack/unpack_template.h>
// clang-format on

msgpack_unpack_return msgpack_unpack(const char *data, size_t len, size_t *off,
                                     msgpack_zone *result_zone, msgpack_object *result) {
    struct parser_context parser = {.user = &result_zone->chunk_list.head->memory};
    parser_init(&parser);
    int status = parser_execute(&parser, data, len, off ? off : &(size_t){0});
    *result = parser_data(&parser);
    return status > 0 ? MSGPACK_UNPACK_SUCCESS : (msgpack_unpack_return)status;
}

msgpack_unpack_return msgpack_unpack_next(msgpack_unpacked *result, const char *data, size_t len,
                                          size_t *off) {
    msgpack_unpacked_destroy(result);
    result->zone = malloc(sizeof *result->zone);
    if (!result->zone || !msgpack_zone_init(result->zone, MSGPACK_ZONE_CHUNK_SIZE))
        return MSGPACK_UNPACK_NOMEM_ERROR;
    return msgpack_unpack(data, len, off, result->zone, &result->data);
}

// The methods repeat no value of a request but its id.
int msgpack_pack_object(msgpack_packer *pk, msgpack_object d) {
    assert(d.type == MSGPACK_OBJECT_POSITIVE_INTEGER);
    return msgpack_pack_uint64(pk, d.via.u64);
}
