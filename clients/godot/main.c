// Where Godot enters the plug-in.
#include "clients/godot/nodes/nodes.h"

#include <hashes.h>

static const node_class *const classes[] = {
    &modifier_class, &world_class, &collider_class, &force_class, &pin_class, &hit_class, NULL};

static void initialize(void *data, GDExtensionInitializationLevel level) {
    (void)data;
    if (level != GDEXTENSION_INITIALIZATION_SCENE) return;
    scope opened = scope_open();
#define X(owner, name)                                                                  \
    godot.name = godot.classdb_get_method_bind(native_name(#owner), native_name(#name), \
                                               HASH_##owner##_##name);
    ENGINE_METHODS(X)
#undef X
    godot.print = godot.variant_get_ptr_utility_function(native_name("print"), HASH_utility_print);
    godot.is_editor = as_bool(ASK(singleton("Engine"), "is_editor_hint"));
    for (size_t i = 0; classes[i]; i++) class_register(classes[i]);
    scope_close(opened);
}

static void deinitialize(void *data, GDExtensionInitializationLevel level) {
    (void)data;
    if (level != GDEXTENSION_INITIALIZATION_SCENE) return;
    scope opened = scope_open();
    for (size_t i = 0; classes[i]; i++)
        godot.classdb_unregister_extension_class(godot.library, native_name(classes[i]->name));
    scope_close(opened);
}

#ifdef _WIN32
#include <windows.h>
#define EXPORTED __declspec(dllexport)

// The solver's threads outlive the plug-in, so its code must stay. Elsewhere the linker sees to it.
static void stay_loaded(void) {
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const wchar_t *)classes, &(HMODULE){0});
}
#else
#define EXPORTED __attribute__((visibility("default")))
static void stay_loaded(void) {}
#endif

EXPORTED GDExtensionBool sinew_godot_start(GDExtensionInterfaceGetProcAddress find,
                                           GDExtensionClassLibraryPtr library,
                                           GDExtensionInitialization *start) {
#define X(name, type) \
    if (!(godot.name = (GDExtensionInterface##type)(void (*)(void))find(#name))) return false;
    ENGINE_FUNCTIONS(X)
#undef X
    stay_loaded();
    godot.library = library;
    *start = (GDExtensionInitialization){.minimum_initialization_level =
                                             GDEXTENSION_INITIALIZATION_SCENE,
                                         .initialize = initialize,
                                         .deinitialize = deinitialize};
    return true;
}
