#include "protocol/json.h"
#include "protocol/physics.h"
#include "protocol/setting.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static sinew_arena arena = {.limit = 1 << 20, .subject = "the request"};
static sinew_physics_def physics;
static sinew_error error;

static bool decode_packed(sinew_writer *writer) {
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    assert_int_equal(msgpack_unpack_next(&unpacked, writer->data, writer->size, NULL),
                     MSGPACK_UNPACK_SUCCESS);
    bool is_decoded = sinew_decode_physics(&unpacked.data, &physics, &arena, &error);
    msgpack_unpacked_destroy(&unpacked);
    sinew_writer_release(writer);
    return is_decoded;
}

static bool decode_json(json_object *json) {
    assert_non_null(json);
    sinew_writer writer = {0};
    sinew_pack_json(&writer, json);
    json_object_put(json);
    return decode_packed(&writer);
}

// json-c takes single quotes.
static bool decode(const char *text) { return decode_json(json_tokener_parse(text)); }

static void errors_give_the_path_the_value_and_what_is_allowed(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'chains': [{'start': 'a'}, {'start': 'b', 'stifness': 1}]}",
         "chains[1].stifness: unknown setting; did you mean stiffness?"},
        {"{'chains': [{'start': 'a', 'damping': 7}]}",
         "chains[0].damping: 7 is not allowed; expected a number from 0 to 1"},
        {"{'chains': [{'start': 'a', 'drag': [0, 1.5]}]}",
         "chains[0].drag[1]: 1.5 is not allowed; expected a number from 0 to 1"},
        {"{'chains': [{'start': 'a', 'drag': []}]}", "chains[0].drag: [] is not allowed"},
        {"{'chains': [{'start': 'a', 'drag': NaN}]}", "chains[0].drag: nan is not allowed"},
        {"{'chains': [{}]}", "chains[0].start: missing; expected a name"},
        {"{'chains': [{'start': 'a', 'preset': 'Hair'}]}",
         "chains[0].preset: \"Hair\" is not allowed; expected hair, cloth,"},
        {"{'chains': [{'start': 'a', 'limit_x': [5, -5]}]}", "chains[0].limit_x: [5, -5] is not"},
        {"{'chains': [{'start': 'a', 'head': {'wobble': 1}}]}",
         "chains[0].head.wobble: unknown setting; expected simulate, stiffness or max_offset"},
        {"{'chains': [{'start': 'a', 'radius': 1, 'motion': 'vrm'}]}",
         "chains[0].radius: does not apply where motion is \"vrm\""},
        {"{'chains': [{'start': 'a', 'motion': 'vrm', 'preset': 'hair'}]}",
         "chains[0].preset: does not apply"},
        {"{'chains': [{'start': 'a', 'vrm': {'drag': 1}}]}", "chains[0].vrm.drag: does not apply"},
        {"{'groups': {'skirt': {}}, 'chains': [{'start': 'a', 'group': 'skrit'}]}",
         "chains[0].group: no group is named 'skrit'; did you mean 'skirt'?"},
        {"{'groups': {'g': {'start': 'a'}}}", "groups.g.start: only a chain can have this"},
        {"{'groups': {'g': {'drag': 2}}}", "groups.g.drag: 2 is not allowed"},
        {"{'groups': []}", "groups: [] is not allowed"},
        {"{'chains': [{'start': 'a', 'follow': [{'weight': 1}]}]}",
         "chains[0].follow[0].bone: missing"},
        {"{'chains': [{'start': 'a', 'follow': 'b'}]}", "chains[0].follow: \"b\" is not allowed"},
        {"{'chains': [{'start': 'a', 'backstop': -1}]}", "chains[0].backstop: -1 is not allowed"},
        {"{'chains': {}}", "chains: a map is not allowed; expected a list of chains"},
        {"{'chain': []}", "chain: unknown setting; did you mean chains?"},
        {"{'solver': {'substeps': 2.5}}",
         "solver.substeps: 2.5 is not allowed; expected a whole number from 1 to 64"},
        {"{'solver.substeps': 2}", "solver.substeps: unknown setting; nest it"},
        {"{'enabled': 1}", "enabled: 1 is not allowed; expected true or false"},
        {"{'gravity': {'vector': [0, 1e39, 0]}}", "gravity.vector: [0, 1e+39, 0] is not allowed"},
        {"{'reference_length': 0}", "reference_length: 0 is not allowed"},
        {"{'version': 2, 'novelty': 1}", "version: 2 needs a newer Sinew"},
        {"{'colliders': [{'radius': 1}]}", "colliders[0].shape: missing; expected sphere,"},
        {"{'colliders': [{'shape': 'sphere'}]}", "colliders[0].radius: missing"},
        {"{'colliders': [{'shape': 'plane', 'inside': true}]}",
         "colliders[0].inside: does not apply where shape is \"plane\""},
        {"{'colliders': [{'shape': 'plane', 'normal': [0, 0, 0]}]}",
         "colliders[0].normal: [0, 0, 0]"},
        {"{'colliders': [{'shape': 'mesh', 'node': 'Body'}]}", "colliders[0].node: only a file"},
        {"{'colliders': [{'shape': 'mesh', 'triangles': [0, 1, 2]}]}",
         "colliders[0]: a mesh needs"},
        {"{'colliders': [{'shape': 'mesh', 'triangles': [0, -1]}]}",
         "colliders[0].triangles[1]: -1"},
        {"{'links': [{'closed': true}]}", "links[0]: a link needs either chains or bones"},
        {"{'links': [{'bones': ['a']}]}", "links[0].bones: has 1; expected two bones"},
        {"{'links': [{'chains': ['a', 'b'], 'exclude': ['a', 'b']}]}",
         "links[0].exclude[0]: \"a\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_false(decode(cases[i][0]));
        assert_int_equal(error.code, SINEW_INVALID_PARAMS);
        error.message[strlen(cases[i][1])] = '\0';
        assert_string_equal(error.message, cases[i][1]);
    }
}

static void a_chains_own_keys_override_its_preset_in_any_order(void **state) {
    (void)state;
    assert_true(decode("{'chains': [{'stiffness': 0.5, 'motion': 'chain', 'preset': 'spring', "
                       "'start': 'a', 'end': null}]}"));
    sinew_chain_def preset = sinew_default_chain();
    sinew_apply_preset(&preset, "spring");
    assert_int_equal(preset.motion, SINEW_MOTION_SPRING);
    assert_int_equal(physics.chains[0].motion, SINEW_MOTION_CHAIN);
    assert_true(physics.chains[0].stiffness.value == 0.5f);
    assert_true(physics.chains[0].damping.value == preset.damping.value);
    assert_null(physics.chains[0].end);
}

static void a_group_stands_between_the_chain_and_the_preset(void **state) {
    (void)state;
    assert_true(decode(
        "{'groups': {'g': {'preset': 'hair', 'drag': 0.7, 'damping': 0.6, 'influence': 0.5}}, "
        "'chains': [{'start': 'a', 'group': 'g', 'drag': 0.9}, "
        "{'start': 'b', 'group': 'g', 'preset': 'spring'}, "
        "{'start': 'c', 'group': 'g', 'motion': 'vrm'}]}"));
    const sinew_chain_def *chains = physics.chains;
    assert_true(chains[0].drag.value == 0.9f && chains[0].damping.value == 0.6f);
    assert_true(chains[0].stiffness.value == 0.09f);
    assert_true(chains[1].stiffness.value == 0.7f && chains[1].drag.value == 0.7f);
    assert_true(chains[2].motion == SINEW_MOTION_VRM && chains[2].influence.value == 0.5f);
    assert_string_equal(physics.groups[0].preset, "hair");
}

static void a_version_1_document_fills_its_fields(void **state) {
    (void)state;
    assert_true(decode_json(json_object_from_file(FIXTURES "/every-key-v1.sinew.json")));
    assert_int_equal(physics.wind.seed, -7);
    assert_int_equal(physics.teleport.mode, SINEW_TELEPORT_RESET);
    const sinew_chain_def *chains = physics.chains;
    assert_true(chains[0].mass.count == 3 && chains[0].mass.values[2] == 0.5f);
    assert_true(chains[0].limit_x.enabled && chains[0].limit_x.range[1] == 45);
    assert_int_equal(chains[0].shape, SINEW_VOLUME_BOX);
    assert_null(chains[1].colliders.names);
    assert_true(chains[2].colliders.names && chains[2].colliders.count == 0);
    assert_true(chains[3].vrm.gravity_dir.count == 2 && chains[3].vrm.gravity_dir.values[3] == 1);
    assert_int_equal(physics.colliders[1].shape, SINEW_SHAPE_CAPSULE);
    assert_true(physics.colliders[5].mesh.triangles_count == 3 &&
                physics.colliders[5].mesh.triangles[1] == 2);
    assert_string_equal(physics.links[0].exclude.names[1], "c1.1");
}

static void packing_loses_nothing(void **state) {
    (void)state;
    static const char *const files[] = {FIXTURES "/every-key-v1.sinew.json",
                                        FIXTURES "/later-keys.sinew.json"};
    for (unsigned i = 0; i < 4; i++) {
        unsigned flags = i % 2 ? SINEW_PACK_DEFAULTS : SINEW_PACK_CHANGED;
        sinew_writer before = {0};
        sinew_writer carrier = {0};
        sinew_writer after = {0};
        assert_true(decode_json(json_object_from_file(files[i / 2])));
        sinew_pack_physics(&before, &physics, SINEW_PACK_DEFAULTS);
        sinew_pack_physics(&carrier, &physics, flags);
        assert_true(decode_packed(&carrier));
        sinew_pack_physics(&after, &physics, SINEW_PACK_DEFAULTS);
        assert_int_equal(before.size, after.size);
        assert_memory_equal(before.data, after.data, before.size);
        sinew_writer_release(&before);
        sinew_writer_release(&after);
    }
}

static void every_preset_has_help_and_values_in_range(void **state) {
    (void)state;
    for (uint32_t i = 0; sinew_preset_name(i); i++) {
        sinew_chain_def chain = sinew_default_chain();
        chain.start = "a";
        sinew_apply_preset(&chain, sinew_preset_name(i));
        sinew_physics_def document = sinew_default_physics();
        document.chains = &chain;
        document.chain_count = 1;
        sinew_writer writer = {0};
        sinew_pack_physics(&writer, &document, SINEW_PACK_DEFAULTS);
        assert_true(decode_packed(&writer));
        assert_non_null(sinew_preset_help(sinew_preset_name(i)));
    }
}

static void a_short_document_cannot_take_much_memory(void **state) {
    (void)state;
    sinew_writer writer = {0};
    sinew_pack_map(&writer, 1);
    sinew_put_list(&writer, "chains", 100000);
    for (int i = 0; i < 100000; i++) sinew_pack_map(&writer, 0);
    assert_false(decode_packed(&writer));
    assert_int_equal(error.code, SINEW_LIMIT_EXCEEDED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_give_the_path_the_value_and_what_is_allowed),
        cmocka_unit_test(a_chains_own_keys_override_its_preset_in_any_order),
        cmocka_unit_test(a_group_stands_between_the_chain_and_the_preset),
        cmocka_unit_test(a_version_1_document_fills_its_fields),
        cmocka_unit_test(packing_loses_nothing),
        cmocka_unit_test(every_preset_has_help_and_values_in_range),
        cmocka_unit_test(a_short_document_cannot_take_much_memory),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sinew_arena_release(&arena);
    return failures;
}
