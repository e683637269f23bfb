// A grey picture in floating point, and the filters that angiograms need. Beyond its edge, the nearest
// pixel's value holds. Without memory a function marks the arena and returns a plane with no values.
#ifndef OST_IMAGING_ANGIO_PLANE_H
#define OST_IMAGING_ANGIO_PLANE_H

#include "base/arena.h"
#include "base/vec3.h"

typedef struct ost_plane {
    int width, height; // at least 2 each
    float *values;     // [height][width]
} ost_plane;

ost_plane ost_plane_new(ost_arena *arena, int width, int height);

static inline int ost_plane_size(const ost_plane *plane) {
    return plane->width * plane->height;
}

// By a Gaussian of `sigma` pixels.
ost_plane ost_plane_blur(ost_arena *arena, const ost_plane *plane, double sigma);

// The highest surface below the values that a square of 2 reach + 1 pixels can touch everywhere.
ost_plane ost_plane_open(ost_arena *arena, const ost_plane *plane, int reach);

// The highest value within `reach` pixels along each axis.
ost_plane ost_plane_dilate(ost_arena *arena, const ost_plane *plane, int reach);

// Each new pixel is the mean over `across` by `down` old ones.
ost_plane ost_plane_shrink(ost_arena *arena, const ost_plane *plane, double across, double down);

// Of a regular sample of the pixels.
double ost_plane_quantile(const ost_plane *plane, double share);

static inline bool ost_plane_holds(const ost_plane *plane, ost_vec3 place) {
    return place.x >= 0 && place.y >= 0 && place.x <= plane->width - 1 && place.y <= plane->height - 1;
}

// Bilinear.
static inline double ost_plane_at(const ost_plane *plane, ost_vec3 place) {
    double x = ost_clamp(place.x, 0, plane->width - 1.001), y = ost_clamp(place.y, 0, plane->height - 1.001);
    int column = (int)x, row = (int)y;
    const float *upper = plane->values + (ptrdiff_t)row * plane->width + column,
                *lower = upper + plane->width;
    double above = upper[0] + (x - column) * (upper[1] - upper[0]),
           below = lower[0] + (x - column) * (lower[1] - lower[0]);
    return above + (y - row) * (below - above);
}

#endif
