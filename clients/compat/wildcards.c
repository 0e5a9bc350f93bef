#include "compat.h"
#include "fnmatch.h"
#include "glob.h"

#include <ctype.h>
#include <stdbool.h>
#include <uv.h>

static int folded(char letter, int flags) {
    return flags & FNM_CASEFOLD ? tolower((unsigned char)letter) : (unsigned char)letter;
}

static int take_letter(const char **at, int flags) {
    if (**at == '\\' && (*at)[1]) ++*at;
    return folded(*(*at)++, flags);
}

// The rest of the pattern if its first item matches `letter`, else NULL.
static const char *match_item(const char *pattern, int letter, int flags) {
    if (*pattern == '?') return pattern + 1;
    if (*pattern == '[') {
        bool is_inverted = pattern[1] == '!' || pattern[1] == '^', has = false;
        const char *first = pattern + 1 + is_inverted, *at = first;
        while (*at && (*at != ']' || at == first)) {
            int low = take_letter(&at, flags), high = low;
            if (at[0] == '-' && at[1] && at[1] != ']') {
                at++;
                high = take_letter(&at, flags);
            }
            has |= low <= letter && letter <= high;
        }
        if (*at) return has != is_inverted ? at + 1 : NULL;
    }
    return *pattern && take_letter(&pattern, flags) == letter ? pattern : NULL;
}

// Only the latest star ever needs to take more, so the time is at worst quadratic.
int fnmatch(const char *pattern, const char *text, int flags) {
    const char *after_star = NULL, *star_end = NULL;
    while (*text || *pattern == '*') {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if ((pattern = match_item(pattern, folded(*text, flags), flags))) {
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_end;
        } else {
            return FNM_NOMATCH;
        }
    }
    return *pattern ? FNM_NOMATCH : 0;
}

static bool add_match(glob_t *found, const char *path) {
    size_t count = found->gl_pathc;
    if ((count & (count - 1)) == 0) {
        char **grown = realloc(found->gl_pathv, (2 * count + 1) * sizeof *grown);
        if (!grown) return false;
        found->gl_pathv = grown;
    }
    return (found->gl_pathv[found->gl_pathc++] = strdup(path)) != NULL;
}

// Adds to `path`, at `used`, whatever matches `pattern`. False if memory runs out.
static bool search(char path[PATH_MAX], size_t used, const char *pattern, glob_t *found) {
    size_t folder = used;
    const char *part = pattern;
    while (*pattern && !strchr("*?[", *pattern) && used + 1 < PATH_MAX) {
        path[used++] = (char)take_letter(&pattern, 0);
        if (path[used - 1] == '/') folder = used, part = pattern;
    }
    path[*pattern ? folder : used] = '\0';
    if (!*pattern) return access(path, F_OK) != 0 || add_match(found, path);

    char *wanted = strndup(part, strcspn(part, "/"));
    uv_fs_t listing;
    bool ok = wanted != NULL, is_listed = uv_fs_scandir(NULL, &listing, path, 0, NULL) >= 0;
    for (uv_dirent_t entry; ok && is_listed && uv_fs_scandir_next(&listing, &entry) == 0;) {
        bool is_hidden = entry.name[0] == '.' && wanted[0] != '.';
        if (is_hidden || fnmatch(wanted, entry.name, FNM_CASEFOLD) != 0) continue;
        size_t end = folder + (size_t)snprintf(path + folder, PATH_MAX - folder, "%s", entry.name);
        if (end < PATH_MAX) ok = search(path, end, part + strlen(wanted), found);
    }
    uv_fs_req_cleanup(&listing);
    free(wanted);
    return ok;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

int glob(const char *pattern, int flags, void *on_error, glob_t *found) {
    (void)flags, (void)on_error;
    *found = (glob_t){0};
    if (!search((char[PATH_MAX]){0}, 0, pattern, found)) return GLOB_NOSPACE;
    if (found->gl_pathc == 0) return GLOB_NOMATCH;
    qsort(found->gl_pathv, found->gl_pathc, sizeof *found->gl_pathv, compare_paths);
    return 0;
}

void globfree(glob_t *found) {
    for (size_t i = 0; i < found->gl_pathc; i++) free(found->gl_pathv[i]);
    free(found->gl_pathv);
}
