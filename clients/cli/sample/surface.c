#include "sample/surface.h"

#include <assert.h>

enum { CAP_RINGS = 3, BALL_SIDES = 14, BALL_RINGS = 8 };

void binding_add(sample_binding *binding, int bone, double weight) {
    if (weight < 1e-6) return;
    for (int slot = 0; slot < INFLUENCES; slot++) {
        if (binding->weights[slot] > 0 && binding->bones[slot] != bone) continue;
        binding->bones[slot] = (uint8_t)bone;
        binding->weights[slot] += weight;
        return;
    }
}

void binding_add_span(sample_binding *binding, int before, int bone, int after, double along,
                      double weight) {
    double shared = 1 - smooth_step(-0.5, 0.5, fmin(along, 1 - along));
    binding_add(binding, bone, weight * (1 - shared));
    binding_add(binding, along < 0.5 ? before : after, weight * shared);
}

sample_binding bound_to(int bone) {
    return (sample_binding){.bones = {(uint8_t)bone}, .weights = {1}};
}

void surface_begin(sample_surface *surface) {
    surface->last_row = surface->row = surface->vertex_count;
    surface->is_open = false;
}

void surface_add_vertex(sample_surface *surface, vec3 position, sample_binding binding) {
    assert(surface->vertex_count < VERTEX_CAPACITY);
    surface->vertices[surface->vertex_count++] =
        (sample_vertex){.position = position, .binding = binding};
}

static void add_triangle(sample_surface *surface, int a, int b, int c, sample_colour colour) {
    if (a == b || b == c || c == a) return;
    surface->triangles[surface->triangle_count++] =
        (sample_triangle){{(uint16_t)a, (uint16_t)b, (uint16_t)c}, colour};
}

void surface_end_row(sample_surface *surface, sample_colour colour) {
    int above = surface->last_row, below = surface->row;
    int above_count = below - above, below_count = surface->vertex_count - below;
    int count = above_count > below_count ? above_count : below_count;
    for (int i = 0; above_count > 0 && below_count > 0 && i < count - surface->is_open; i++) {
        int a = above + i % above_count, next_a = above + (i + 1) % above_count;
        int b = below + i % below_count, next_b = below + (i + 1) % below_count;
        add_triangle(surface, a, b, next_b, colour);
        add_triangle(surface, a, next_b, next_a, colour);
    }
    surface->last_row = below;
    surface->row = surface->vertex_count;
}

typedef struct {
    sample_section section;
    const sample_station *stations;
    int count;
} tube;

static const sample_station *station(const tube *t, int index) {
    return &t->stations[index < 0 ? 0 : index < t->count ? index : t->count - 1];
}

// Catmull-Rom, with `place` counted in stations. The ends go straight on.
static vec3 spline(const tube *t, double place, double *radius) {
    int span = place < 0 ? 0 : place < (double)(t->count - 1) ? (int)place : t->count - 2;
    double u = place - span;
    double shares[4] = {u * (u * (2 - u) - 1) / 2, (u * u * (3 * u - 5) + 2) / 2,
                        u * (u * (4 - 3 * u) + 1) / 2, u * u * (u - 1) / 2};
    vec3 center = {0};
    *radius = 0;
    for (int i = 0; i < 4; i++) {
        const sample_station *s = station(t, span - 1 + i);
        center = vec3_move(center, s->center, shares[i]);
        *radius += s->radius * shares[i];
    }
    return center;
}

// `cap` is the angle by which the point has gone over an end towards the pole; negative at the
// start.
static void add_tube_vertex(sample_surface *surface, const tube *t, double place, double angle,
                            double cap) {
    double radius = 0;
    vec3 behind = spline(t, place - 0.01, &radius), ahead = spline(t, place + 0.01, &radius);
    vec3 center = spline(t, place, &radius), forward = vec3_unit(vec3_sub(ahead, behind));
    vec3 wide = vec3_unit(vec3_across(t->section.wide, forward));
    vec3 deep = vec3_scale(vec3_cross(wide, forward), t->section.thickness);
    vec3 out = vec3_move(vec3_scale(wide, cos(angle)), deep, sin(angle));
    out = vec3_move(vec3_scale(out, cos(cap)), forward, sin(cap) * t->section.thickness);

    int span = (int)place;
    sample_binding binding = {0};
    binding_add_span(&binding, station(t, span - 1)->bone, station(t, span)->bone,
                     station(t, span + 1)->bone, place - span, 1);
    surface_add_vertex(surface, vec3_move(center, out, radius), binding);
}

static void add_tube_ring(sample_surface *surface, const tube *t, double place, double cap,
                          double zigzag) {
    for (int side = 0; side < t->section.sides; side++) {
        double angle = FULL_TURN * side / (double)t->section.sides;
        add_tube_vertex(surface, t, place + (side % 2 ? zigzag : -zigzag), angle, cap);
    }
}

// `end` is -1 at the start and 1 at the finish.
static void add_cap(sample_surface *surface, const tube *t, int end) {
    double place = end < 0 ? 0 : (double)(t->count - 1);
    for (int step = 1; step <= CAP_RINGS; step++) {
        int ring = end < 0 ? CAP_RINGS + 1 - step : step;
        double cap = (double)(end * ring) * HALF_TURN / 2 / CAP_RINGS;
        if (ring == CAP_RINGS)
            add_tube_vertex(surface, t, place, 0, cap);
        else
            add_tube_ring(surface, t, place, cap, 0);
        surface_end_row(surface, station(t, (int)place)->colour);
    }
}

void surface_add_tube(sample_surface *surface, sample_section section,
                      const sample_station *stations, int count) {
    const tube t = {section, stations, count};
    int steps = section.steps;
    surface_begin(surface);
    add_cap(surface, &t, -1);
    for (int ring = 0; ring <= (count - 1) * steps; ring++) {
        bool tufted = ring % steps == 0 && stations[ring / steps].tufted;
        add_tube_ring(surface, &t, (double)ring / (double)steps, 0,
                      tufted ? 0.8 / (double)steps : 0);
        surface_end_row(surface, station(&t, (ring - 1) / steps)->colour);
    }
    add_cap(surface, &t, 1);
}

void surface_add_ellipsoid(sample_surface *surface, vec3 center, vec3 radii, int bone,
                           sample_colour colour) {
    surface_begin(surface);
    for (int ring = 0; ring <= BALL_RINGS; ring++) {
        double down = HALF_TURN * ring / BALL_RINGS;
        for (int side = 0; side < (ring % BALL_RINGS ? BALL_SIDES : 1); side++) {
            double angle = FULL_TURN * side / BALL_SIDES;
            vec3 out = {radii.x * sin(down) * sin(angle), radii.y * cos(down),
                        radii.z * sin(down) * cos(angle)};
            surface_add_vertex(surface, vec3_add(center, out), bound_to(bone));
        }
        surface_end_row(surface, colour);
    }
}

void surface_finish(sample_surface *surface) {
    for (int i = 0; i < surface->triangle_count; i++) {
        const uint16_t *corners = surface->triangles[i].corners;
        vec3 origin = surface->vertices[corners[0]].position;
        vec3 area = vec3_cross(vec3_sub(surface->vertices[corners[1]].position, origin),
                               vec3_sub(surface->vertices[corners[2]].position, origin));
        for (int corner = 0; corner < 3; corner++) {
            sample_vertex *vertex = &surface->vertices[corners[corner]];
            vertex->normal = vec3_add(vertex->normal, area);
        }
    }
    for (int i = 0; i < surface->vertex_count; i++) {
        sample_vertex *vertex = &surface->vertices[i];
        vertex->normal = vec3_unit(vec3_add(vec3_unit(vertex->normal), vertex->lean));
    }
}
