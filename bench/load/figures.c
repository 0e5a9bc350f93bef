#include "figures.h"

#include <assert.h>
#include <json-c/json.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void figures_add_text(figures *table, const char *key, const char *label, const char *text) {
    assert(table->count < MOST_FIGURES);
    struct figure *row = &table->rows[table->count++];
    snprintf(row->key, sizeof row->key, "%s", key);
    snprintf(row->label, sizeof row->label, "%s", label);
    snprintf(row->text, sizeof row->text, "%s", text);
}

void figures_add(figures *table, const char *key, const char *label, int decimals, double value) {
    if (!isfinite(value)) return;
    char text[sizeof table->rows->text];
    snprintf(text, sizeof text, "%.*f", decimals, value);
    figures_add_text(table, key, label, text);
    table->rows[table->count - 1].is_number = true;
}

void figures_add_spread(figures *table, const char *key, const char *label,
                        const histogram *spread) {
    static const struct {
        const char *name;
        double percent;
    } marks[] = {{"p50", 50}, {"p90", 90}, {"p99", 99}, {"max", 100}};
    for (size_t i = 0; spread->count > 0 && i < sizeof marks / sizeof *marks; i++) {
        struct figure row;
        snprintf(row.key, sizeof row.key, "%s_%s_ms", key, marks[i].name);
        snprintf(row.label, sizeof row.label, "%s, %s (ms)", label, marks[i].name);
        figures_add(table, row.key, row.label, 3,
                    1e3 * histogram_percentile(spread, marks[i].percent));
    }
}

static void print_json(const figures *table) {
    json_object *object = json_object_new_object();
    for (const struct figure *row = table->rows; row < table->rows + table->count; row++)
        json_object_object_add(object, row->key,
                               row->is_number
                                   ? json_object_new_double_s(strtod(row->text, NULL), row->text)
                                   : json_object_new_string(row->text));
    puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED));
    json_object_put(object);
}

void figures_print(const figures *table, bool json) {
    if (json) {
        print_json(table);
        return;
    }
    for (int i = 0; i < table->count; i++)
        printf("%-52s %12s\n", table->rows[i].label, table->rows[i].text);
}
