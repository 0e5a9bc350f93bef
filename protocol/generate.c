// Writes the files that come from the table of settings, or checks that they are current:
//     sinew-generate [--check] DOCS_FOLDER
// The reference page keeps its prose; each table stands between "<!-- NAME -->" and "<!-- end -->".
#include "protocol/number.h"
#include "protocol/schema.h"
#include "protocol/setting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_value(FILE *out, const sinew_setting *setting, const void *def) {
    json_object *value = sinew_setting_json(setting, def);
    for (const char *text = json_object_to_json_string_ext(value, 0); *text; text++)
        fprintf(out, *text == ',' ? "%c " : "%c", *text);
    json_object_put(value);
}

static void print_range(FILE *out, const sinew_setting *setting) {
    if (setting->max < SINEW_UNBOUNDED)
        fprintf(out, "%s to %s", sinew_spell(setting->min).text, sinew_spell(setting->max).text);
    else if (setting->min > -SINEW_UNBOUNDED)
        fprintf(out, "%s or more", sinew_spell(setting->min).text);
    else
        fputs("any number", out);
}

static const char *type_phrase(sinew_setting_type type) {
    switch (type) {
    case SINEW_TYPE_BOOL: return "true, false";
    case SINEW_TYPE_NAME:
    case SINEW_TYPE_NODE: return "a name";
    case SINEW_TYPE_NAMES: return "names";
    case SINEW_TYPE_NAME_PAIRS: return "pairs of names";
    case SINEW_TYPE_VECTOR:
    case SINEW_TYPE_VECTOR_CURVE: return "[x, y, z]";
    case SINEW_TYPE_QUATERNION: return "[x, y, z, w]";
    case SINEW_TYPE_RANGE: return "[min, max]";
    case SINEW_TYPE_FLOATS: return "numbers, or a `bin` of f32";
    case SINEW_TYPE_INDICES: return "indices, or a `bin` of u32";
    case SINEW_TYPE_MAPS: return "a list of maps, as below";
    case SINEW_TYPE_INTEGER:
    case SINEW_TYPE_INTEGER_CURVE: return "whole";
    default: return "";
    }
}

static void print_words(FILE *out, const char *const *words, unsigned chosen) {
    const char *separator = "";
    for (unsigned i = 0; words[i]; i++) {
        if (!(chosen >> i & 1)) continue;
        fprintf(out, "%s`%s`", separator, words[i]);
        separator = ", ";
    }
}

static void print_allowed(FILE *out, const sinew_setting *setting) {
    const char *choices[SINEW_MAX_CHOICES];
    sinew_setting_choices(setting, choices);
    print_words(out, choices, ~0U);
    const char *phrase = type_phrase(setting->type);
    fprintf(out, "%s%s", phrase, phrase[0] && sinew_setting_has_range(setting) ? ", " : "");
    if (sinew_setting_has_range(setting)) print_range(out, setting);
    if (setting->may_be_auto) fputs(", or `\"auto\"`", out);
    if (sinew_setting_is_curve(setting)) fputs(", or a list", out);
}

static void print_row(FILE *out, const sinew_section *section, const sinew_setting *setting) {
    sinew_section_def defaults;
    sinew_section_defaults(section, &defaults);
    fprintf(out, "| `%s` | ", sinew_setting_key(setting).text);
    if (setting->required)
        fputs("required", out);
    else if (sinew_setting_is_given(setting, &defaults))
        print_value(out, setting, &defaults);
    fputs(" | ", out);
    print_allowed(out, setting);
    if (section->selector) {
        fputs(setting->applies ? " | " : " | all", out);
        print_words(out, section->selector->choices, setting->applies);
    }
    fprintf(out, " | %s |\n", setting->help);
}

static void print_section(FILE *out, const sinew_section *section) {
    if (section->selector)
        fprintf(out, "| Key | Default | Values | For `%s` | Meaning |\n|---|---|---|---|---|\n",
                section->selector->key);
    else
        fputs("| Key | Default | Values | Meaning |\n|---|---|---|---|\n", out);
    for (uint32_t row = 0; row < section->count; row++)
        print_row(out, section, &section->settings[row]);
}

static void print_presets(FILE *out) {
    const sinew_section *section = &sinew_sections[SINEW_SECTION_CHAIN];
    const sinew_chain_def defaults = sinew_default_chain();
    fputs("| Preset | Feel | Sets |\n|---|---|---|\n", out);
    const char *name;
    for (uint32_t index = 0; (name = sinew_preset_name(index)); index++) {
        sinew_chain_def chain = defaults;
        sinew_apply_preset(&chain, name);
        fprintf(out, "| `%s` | %s |", name, sinew_preset_help(name));
        const char *separator = " ";
        for (const sinew_setting *row = section->settings; row < section->settings + section->count;
             row++) {
            if (sinew_setting_is_default(row, &chain, &defaults)) continue;
            fprintf(out, "%s`%s` ", separator, sinew_setting_key(row).text);
            print_value(out, row, &chain);
            separator = ", ";
        }
        fputs(" |\n", out);
    }
}

// Prints the table that a line of the page asks for, if it asks for one.
static bool print_table(FILE *out, const char *line) {
    char name[16];
    if (strncmp(line, "<!-- ", 5) != 0 || sscanf(line, "<!-- %15s -->", name) != 1) return false;
    for (size_t id = 0; id < SINEW_SECTION_COUNT; id++) {
        if (strcmp(name, sinew_sections[id].name) != 0) continue;
        print_section(out, &sinew_sections[id]);
        return true;
    }
    if (strcmp(name, "presets") != 0) return false;
    print_presets(out);
    return true;
}

static void print_page(FILE *out, const char *old) {
    for (const char *line = old, *next; line && *line; line = next) {
        next = line + strcspn(line, "\n");
        next += *next == '\n';
        fwrite(line, 1, (size_t)(next - line), out);
        if (print_table(out, line)) next = strstr(next, "<!-- end -->");
    }
}

static void print_schema(FILE *out, const char *old) {
    (void)old;
    json_object *schema = sinew_schema();
    int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    fprintf(out, "%s\n", json_object_to_json_string_ext(schema, style));
    json_object_put(schema);
}

static char *read_text(const char *path) {
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    bool good = file && getdelim(&text, &capacity, '\0', file) >= 0;
    if (file) fclose(file);
    if (good) return text;
    free(text);
    return strdup("");
}

static bool write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    bool good = file && fputs(text, file) >= 0;
    good = file && fclose(file) == 0 && good;
    if (!good) perror(path);
    return good;
}

// json-c's releases lay out empty lists differently.
static bool same_words(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " \n");
        b += strspn(b, " \n");
        if (*a != *b || *a == '\0') return *a == *b;
    }
}

static bool refresh(const char *folder, const char *name, void (*print)(FILE *, const char *),
                    bool check) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    char *old = read_text(path);
    char *fresh = NULL;
    size_t size = 0;
    FILE *out = old ? open_memstream(&fresh, &size) : NULL;
    if (out) print(out, old);
    bool good = out && fclose(out) == 0 && size > 0;
    good = good && (same_words(old, fresh) || (!check && write_text(path, fresh)));
    if (!good) fprintf(stderr, "%s is out of date: run `ninja -C build settings-docs`\n", path);
    free(old);
    free(fresh);
    return good;
}

int main(int argc, char **argv) {
    bool check = argc == 3 && strcmp(argv[1], "--check") == 0;
    if (argc != 2 + check) {
        fputs("usage: sinew-generate [--check] DOCS_FOLDER\n", stderr);
        return 2;
    }
    bool page = refresh(argv[argc - 1], "settings.md", print_page, check);
    bool schema = refresh(argv[argc - 1], "sinew.schema.json", print_schema, check);
    return page && schema ? 0 : 1;
}
