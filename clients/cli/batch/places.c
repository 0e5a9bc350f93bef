#include "batch/places.h"

#include "clients/assets/file.h"

#include <ctype.h>
#include <glob.h>
#include <string.h>

static char *with_slashes(const char *path, size_t length, sinew_arena *memory,
                          sinew_error *error) {
    char *copy = sinew_arena_format(memory, error, "%.*s", (int)length, path);
    for (char *at = copy; at && *at; at++)
        if (*at == '\\') *at = '/';
    return copy;
}

// The root becomes the empty text, so that a slash can always be added.
static char *without_end_slashes(char *folder) {
    for (size_t size = folder ? strlen(folder) : 0; size > 0 && folder[size - 1] == '/'; size--)
        folder[size - 1] = '\0';
    return folder;
}

static bool add_rule(places *map, const char *rule, sinew_arena *memory, sinew_error *error) {
    const char *equals = strchr(rule, '=');
    if (!equals || equals == rule || !equals[1])
        return sinew_fail(error, SINEW_INVALID_PARAMS, "--path-map takes FROM=TO, not %s", rule);
    char *from = without_end_slashes(with_slashes(rule, (size_t)(equals - rule), memory, error));
    char *to = without_end_slashes(path_resolve(equals + 1, memory, error));
    return from && to && sinew_text_list_add(&map->from, from, memory, error) &&
           sinew_text_list_add(&map->to, to, memory, error);
}

bool places_init(places *map, const char *manifest, text_list rules, sinew_arena *memory,
                 sinew_error *error) {
    *map = (places){0};
    for (uint32_t i = 0; i < rules.count; i++)
        if (!add_rule(map, rules.items[i], memory, error)) return false;
    int length = (int)(path_file_name(manifest) - manifest);
    const char *folder = sinew_arena_format(memory, error, "%.*s.", length, manifest);
    map->folder = folder ? without_end_slashes(path_resolve(folder, memory, error)) : NULL;
    return map->folder != NULL;
}

static bool has_drive(const char *path) {
    return isalpha((unsigned char)path[0]) && path[1] == ':' && (path[2] == '/' || !path[2]);
}

static bool lies_in(const char *path, const char *folder) {
    size_t length = strlen(folder);
    int order =
        has_drive(folder) ? strncasecmp(path, folder, length) : strncmp(path, folder, length);
    return order == 0 && (path[length] == '/' || path[length] == '\0');
}

// The longest of the folders that holds `path`, or -1.
static int find_folder(text_list folders, const char *path) {
    int best = -1;
    for (uint32_t i = 0; i < folders.count; i++)
        if (lies_in(path, folders.items[i]) &&
            (best < 0 || strlen(folders.items[i]) > strlen(folders.items[best])))
            best = (int)i;
    return best;
}

static char *pattern_escape(const char *text, sinew_arena *memory, sinew_error *error) {
    char *pattern = sinew_arena_take(memory, 2 * strlen(text) + 1, 1, error);
    for (char *end = pattern; end && *text; *end++ = *text++)
        if (strchr("*?[\\", *text)) *end++ = '\\';
    return pattern;
}

// A backslash parts folders, unless a file or a folder here has it in its name.
static char *join(const char *folder, const char *slashed, const char *as_written,
                  sinew_arena *memory, sinew_error *error) {
#ifndef _WIN32
    const char *last = strrchr(as_written, '\\');
    if (last) {
        int size = (int)(last + strcspn(last, "/") - as_written);
        const char *literal = sinew_arena_format(memory, error, "%s%.*s", folder, size, as_written);
        if (literal && file_exists(literal)) slashed = as_written;
    }
#else
    (void)as_written;
#endif
    return sinew_arena_format(memory, error, "%s%s", folder, slashed);
}

static char *localize(const places *map, const char *portable, bool as_pattern, sinew_arena *memory,
                      sinew_error *error) {
    char *path = with_slashes(portable, strlen(portable), memory, error);
    if (!path) return NULL;
    int rule = find_folder(map->from, path);
    if (rule < 0 && has_drive(path) && !path_is_absolute(path)) {
        sinew_fail(error, SINEW_INVALID_PARAMS, "%s is a Windows path; add --path-map %.2s=FOLDER",
                   portable, path);
        return NULL;
    }
    size_t mapped = rule < 0 ? 0 : strlen(map->from.items[rule]);
    const char *folder = rule >= 0 ? map->to.items[rule]
                         : path_is_absolute(path)
                             ? ""
                             : sinew_arena_format(memory, error, "%s/", map->folder);
    if (!folder) return NULL;
    if (!as_pattern) return join(folder, path + mapped, portable + mapped, memory, error);
    folder = pattern_escape(folder, memory, error);
    return folder ? sinew_arena_format(memory, error, "%s%s", folder, path + mapped) : NULL;
}

char *places_local(const places *map, const char *portable, sinew_arena *memory,
                   sinew_error *error) {
    return localize(map, portable, false, memory, error);
}

char *places_portable(const places *map, const char *local, sinew_arena *memory,
                      sinew_error *error) {
    int rule = find_folder(map->to, local);
    size_t mapped = rule < 0 ? 0 : strlen(map->to.items[rule]), home = strlen(map->folder);
    if (lies_in(local, map->folder) && local[home] && home >= mapped)
        return sinew_arena_format(memory, error, "%s", local + home + 1);
    return sinew_arena_format(memory, error, "%s%s", rule < 0 ? "" : map->from.items[rule],
                              local + mapped);
}

bool places_match(const places *map, const char *pattern, text_list *paths, sinew_arena *memory,
                  sinew_error *error) {
    const char *literal = places_local(map, pattern, memory, error);
    if (!literal) return false;
    if (!strpbrk(pattern, "*?[") || file_exists(literal))
        return sinew_text_list_add(paths, pattern, memory, error);
    const char *local = localize(map, pattern, true, memory, error);
    if (!local) return false;
    glob_t matches = {0};
    bool ok = glob(local, 0, NULL, &matches) == 0 ||
              sinew_fail(error, SINEW_NOT_FOUND, "no file matches %s", literal);
    for (size_t i = 0; ok && i < matches.gl_pathc; i++) {
        const char *path = places_portable(map, matches.gl_pathv[i], memory, error);
        ok = path && sinew_text_list_add(paths, path, memory, error);
    }
    globfree(&matches);
    return ok;
}
