// Godot's C interface, and the few methods that are called for every bone or frame.
#ifndef SINEW_GODOT_ENGINE_H
#define SINEW_GODOT_ENGINE_H

#include "sinew/definition.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wstrict-prototypes"
#include <gdextension_interface.h>
#pragma GCC diagnostic pop

#define ENGINE_FUNCTIONS(X)                                                                        \
    X(classdb_construct_object2, ClassdbConstructObject2)                                          \
    X(classdb_get_method_bind, ClassdbGetMethodBind)                                               \
    X(classdb_register_extension_class5, ClassdbRegisterExtensionClass5)                           \
    X(classdb_register_extension_class_method, ClassdbRegisterExtensionClassMethod)                \
    X(classdb_register_extension_class_property, ClassdbRegisterExtensionClassProperty)            \
    X(classdb_register_extension_class_property_group, ClassdbRegisterExtensionClassPropertyGroup) \
    X(classdb_unregister_extension_class, ClassdbUnregisterExtensionClass)                         \
    X(get_variant_from_type_constructor, GetVariantFromTypeConstructor)                            \
    X(get_variant_to_type_constructor, GetVariantToTypeConstructor)                                \
    X(global_get_singleton, GlobalGetSingleton)                                                    \
    X(object_get_instance_binding, ObjectGetInstanceBinding)                                       \
    X(object_get_instance_from_id, ObjectGetInstanceFromId)                                        \
    X(object_get_instance_id, ObjectGetInstanceId)                                                 \
    X(object_method_bind_ptrcall, ObjectMethodBindPtrcall)                                         \
    X(object_set_instance, ObjectSetInstance)                                                      \
    X(object_set_instance_binding, ObjectSetInstanceBinding)                                       \
    X(packed_byte_array_operator_index, PackedByteArrayOperatorIndex)                              \
    X(packed_color_array_operator_index, PackedColorArrayOperatorIndex)                            \
    X(packed_vector3_array_operator_index, PackedVector3ArrayOperatorIndex)                        \
    X(print_error, PrintError)                                                                     \
    X(print_warning, PrintWarning)                                                                 \
    X(ref_set_object, RefSetObject)                                                                \
    X(string_new_with_utf8_chars, StringNewWithUtf8Chars)                                          \
    X(string_to_utf8_chars, StringToUtf8Chars)                                                     \
    X(variant_call, VariantCall)                                                                   \
    X(variant_can_convert_strict, VariantCanConvertStrict)                                         \
    X(variant_construct, VariantConstruct)                                                         \
    X(variant_destroy, VariantDestroy)                                                             \
    X(variant_get_indexed, VariantGetIndexed)                                                      \
    X(variant_get_ptr_destructor, VariantGetPtrDestructor)                                         \
    X(variant_get_ptr_internal_getter, GetVariantGetInternalPtrFunc)                               \
    X(variant_get_ptr_utility_function, VariantGetPtrUtilityFunction)                              \
    X(variant_get_type, VariantGetType)                                                            \
    X(variant_new_copy, VariantNewCopy)                                                            \
    X(variant_set_indexed, VariantSetIndexed)

#define ENGINE_METHODS(X)                             \
    X(Node, can_process)                              \
    X(Node, get_index)                                \
    X(Node3D, get_global_transform)                   \
    X(Node3D, is_visible_in_tree)                     \
    X(Skeleton3D, get_bone_pose_position)             \
    X(Skeleton3D, get_bone_pose_rotation)             \
    X(Skeleton3D, get_bone_pose_scale)                \
    X(Skeleton3D, get_modifier_callback_mode_process) \
    X(Skeleton3D, get_version)                        \
    X(Skeleton3D, set_bone_pose_position)             \
    X(Skeleton3D, set_bone_pose_rotation)             \
    X(Skeleton3D, set_bone_pose_scale)                \
    X(SkeletonModifier3D, get_skeleton)               \
    X(SkeletonModifier3D, is_active)

typedef struct {
#define X(name, type) GDExtensionInterface##type name;
    ENGINE_FUNCTIONS(X)
#undef X
#define X(owner, name) GDExtensionMethodBindPtr name;
    ENGINE_METHODS(X)
#undef X
    GDExtensionPtrUtilityFunction print;
    GDExtensionClassLibraryPtr library;
    bool is_editor;
} godot_interface;

extern godot_interface godot;

typedef struct godot_object godot_object;

// `method` is one of ENGINE_METHODS. Its result and arguments are pointers to Godot's own types, in
// which an integer has 64 bits.
#define FAST_CALL(object, method, result, ...)                                                 \
    godot.object_method_bind_ptrcall(godot.method, object, (const void *const[]){__VA_ARGS__}, \
                                     result)

static inline bool engine_flag(godot_object *object, GDExtensionMethodBindPtr method) {
    uint8_t result = 0;
    godot.object_method_bind_ptrcall(method, object, NULL, &result);
    return result;
}

static inline int64_t engine_integer(godot_object *object, GDExtensionMethodBindPtr method) {
    int64_t result = 0;
    godot.object_method_bind_ptrcall(method, object, NULL, &result);
    return result;
}

#endif
