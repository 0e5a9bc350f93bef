// The point of a bilinear quad that is nearest to another.
#ifndef SINEW_MATH_BILINEAR_H
#define SINEW_MATH_BILINEAR_H

#include "solver/math/algebra.h"

static inline float share_of(float4 offset, float4 axis) {
    return dot_float4(offset, axis) / (square_float4(axis) + TINY);
}

static inline float within_quad(float share) { return min_float(max_float(share, 0), 1); }

// Where on a quad the origin is nearest. The shares may lie beyond its sides.
typedef struct {
    float along, level;
    float4 normal; // of any length
} quad_foot;

// The corners are the top and the end of one side, then of the other. Each round projects on the
// quad's two directions in turn.
static inline quad_foot foot_on_quad(const float4 corner[4], int rounds) {
    quad_foot foot = {.along = 0.5f, .level = 0.5f};
    for (int round = 0; round < rounds; round++) {
        float4 start = corner[0] + (corner[1] - corner[0]) * within_quad(foot.level);
        float4 wide = corner[2] + (corner[3] - corner[2]) * within_quad(foot.level) - start;
        foot.along = share_of(-start, wide);
        float4 top = corner[0] + (corner[2] - corner[0]) * within_quad(foot.along);
        float4 tall = corner[1] + (corner[3] - corner[1]) * within_quad(foot.along) - top;
        foot.level = share_of(-top, tall);
        foot.normal = cross_float4(wide, tall);
    }
    return foot;
}

static inline bool is_over_quad(quad_foot foot, float overlap) {
    return fabsf(foot.along - 0.5f) < 0.5f + overlap && fabsf(foot.level - 0.5f) < 0.5f + overlap;
}

#endif
