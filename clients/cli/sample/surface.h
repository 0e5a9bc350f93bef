// Skinned surfaces, built row by row.
#ifndef SINEW_CLI_SAMPLE_SURFACE_H
#define SINEW_CLI_SAMPLE_SURFACE_H

#include "solver/math/geometry.h"

#include <stdbool.h>
#include <stdint.h>

// Each material with its colour in sRGB.
// clang-format off
#define SAMPLE_COLOURS(X) \
    X(SKIN, "skin", 0xFFDFC8) \
    X(BLUSH, "blush", 0xFFB3A6) \
    X(FUR, "fur", 0xF08A3C) \
    X(RUST, "rust", 0xD96A2B) \
    X(CREAM, "cream", 0xFFF4E2) \
    X(TEAL, "teal", 0x1F9A9B) \
    X(PINE, "pine", 0x17858C) \
    X(CORAL, "coral", 0xE8505B) \
    X(NAVY, "navy", 0x3B3F66) \
    X(LEATHER, "leather", 0x8A5236) \
    X(GOLD, "gold", 0xFFC84A) \
    X(INK, "ink", 0x3A2428) \
    X(MINT, "mint", 0x74E0C4) \
    X(WHITE, "white", 0xFFFFFF)
// clang-format on

#define SAMPLE_COLOUR_ENUMERATOR(colour, name, rgb) colour,
typedef enum { SAMPLE_COLOURS(SAMPLE_COLOUR_ENUMERATOR) COLOUR_COUNT } sample_colour;
#undef SAMPLE_COLOUR_ENUMERATOR

enum { INFLUENCES = 4, VERTEX_CAPACITY = 8192, TRIANGLE_CAPACITY = 2 * VERTEX_CAPACITY };

typedef struct {
    uint8_t bones[INFLUENCES];
    float weights[INFLUENCES];
} sample_binding;

typedef struct {
    vec3 position, normal, lean;
    sample_binding binding;
} sample_vertex;

typedef struct {
    uint16_t corners[3];
    sample_colour colour;
} sample_triangle;

typedef struct {
    sample_vertex vertices[VERTEX_CAPACITY];
    sample_triangle triangles[TRIANGLE_CAPACITY];
    int vertex_count, triangle_count;
    int last_row, row; // where the finished row and the open one start
    bool is_open;      // until the next surface begins, rows are no rings
} sample_surface;

// A place on a tube. Its bone and colour hold until the next one.
typedef struct {
    vec3 center;
    double radius;
    int bone;
    sample_colour colour;
    bool tufted; // the colours meet here in a zigzag
} sample_station;

typedef struct {
    vec3 wide;        // the direction in which the radius is measured
    double thickness; // across that, in radii
    int sides;
    int steps; // rings from one station to the next
} sample_section;

// Adds `weight` of a bone; a weight of 0 takes no slot.
void binding_add(sample_binding *binding, int bone, double weight);

// Binds to one of a row of bones, `along` 0 to 1 of it, shared evenly at each joint.
void binding_add_span(sample_binding *binding, int before, int bone, int after, double along,
                      double weight);

sample_binding bound_to(int bone);

// Rows are closed rings of equal counts, or single points. They run anticlockwise, seen from the
// outside of the first row.
void surface_begin(sample_surface *surface);
void surface_add_vertex(sample_surface *surface, vec3 position, sample_binding binding);
void surface_end_row(sample_surface *surface, sample_colour colour);

// A smooth tube through the stations, with round ends.
void surface_add_tube(sample_surface *surface, sample_section section,
                      const sample_station *stations, int count);

void surface_add_ellipsoid(sample_surface *surface, vec3 center, vec3 radii, int bone,
                           sample_colour colour);

// Gives every vertex its normal, bent by its `lean`.
void surface_finish(sample_surface *surface);

#endif
