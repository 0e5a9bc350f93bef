#include "clients/godot/stage/picture.h"

#include "clients/godot/binding/value.h"
#include "protocol/settings.h"

#include <string.h>

enum { VOLUME_COLUMNS = 12, TIE_COLUMNS = 6, CONTACT_COLUMNS = 9 };

static const float *read_table(const sinew_value *bin, uint32_t columns, uint32_t *rows) {
    sinew_bytes bytes = {"", 0};
    sinew_as_bytes(bin, &bytes);
    *rows = (uint32_t)(bytes.size / (columns * sizeof(float)));
    float *table = scope_take(bytes.size, 1);
    return *rows ? memcpy(table, bytes.data, bytes.size) : table;
}

static void read_numbers(const sinew_value *map, const char *key, float *numbers, uint32_t count) {
    const sinew_value *value = sinew_get(map, key);
    for (uint32_t i = 0; i < count; i++) {
        double number = 0;
        sinew_as_number(count == 1 ? value : sinew_item(value, i), &number);
        numbers[i] = (float)number;
    }
}

static void read_volumes(const sinew_value *tables, sinew_inspection *picture) {
    static const char *const shapes[] = {"capsule", "cylinder", "box", "sphere"};
    enum { SHAPES = sizeof shapes / sizeof *shapes };
    const float *rows[SHAPES];
    uint32_t counts[SHAPES];
    for (int shape = 0; shape < SHAPES; shape++) {
        rows[shape] = read_table(sinew_get(tables, shapes[shape]), VOLUME_COLUMNS, &counts[shape]);
        picture->volume_count += counts[shape];
    }
    sinew_volume_view *view = picture->volumes = scope_take(picture->volume_count, sizeof *view);
    for (int shape = 0; shape < SHAPES; shape++) {
        for (uint32_t i = 0; i < counts[shape]; i++) {
            const float *row = rows[shape] + (size_t)i * VOLUME_COLUMNS;
            *view++ = (sinew_volume_view){.shape = (sinew_volume)shape,
                                          .a = {row[0], row[1], row[2]},
                                          .b = {row[3], row[4], row[5]},
                                          .radius = row[9]};
        }
    }
}

static void read_collider(const sinew_value *map, sinew_collider_view *view) {
    const char *const *shapes = sinew_sections[SINEW_SECTION_COLLIDER].selector->choices;
    for (int shape = 0; shapes[shape]; shape++)
        if (sinew_is_text(sinew_get(map, "shape"), shapes[shape])) view->shape = (sinew_shape)shape;
    read_numbers(map, "a", view->a, 3);
    read_numbers(map, "b", view->b, 3);
    read_numbers(map, "radius", &view->radius, 1);
    read_numbers(map, "radius_b", &view->radius_b, 1);
    read_numbers(map, "half_extents", view->half_extents, 3);
    read_numbers(map, "rotation", view->rotation, 4);
}

void picture_read(const sinew_value *result, sinew_inspection *picture) {
    const sinew_value *colliders = sinew_get(result, "colliders");
    *picture = (sinew_inspection){.collider_count = sinew_count(colliders)};
    picture->colliders = scope_take(picture->collider_count, sizeof *picture->colliders);
    for (uint32_t i = 0; i < picture->collider_count; i++)
        read_collider(sinew_item(colliders, i), &picture->colliders[i]);
    read_volumes(sinew_get(result, "volumes"), picture);
    picture->ties = (void *)read_table(sinew_get(result, "ties"), TIE_COLUMNS, &picture->tie_count);
    const float *row =
        read_table(sinew_get(result, "contacts"), CONTACT_COLUMNS, &picture->contact_count);
    picture->contacts = scope_take(picture->contact_count, sizeof *picture->contacts);
    for (uint32_t i = 0; i < picture->contact_count; i++, row += CONTACT_COLUMNS)
        picture->contacts[i] = (sinew_contact_view){.point = {row[0], row[1], row[2]},
                                                    .normal = {row[3], row[4], row[5]}};
}
