// Points, directions and affine maps in three dimensions.
#ifndef OST_BASE_VEC3_H
#define OST_BASE_VEC3_H

#include <math.h>

typedef union ost_vec3 {
    struct {
        double x, y, z;
    };
    double axis[3];
} ost_vec3;

// position = origin + i step[0] + j step[1] + k step[2]
typedef struct ost_affine {
    ost_vec3 origin, step[3];
} ost_affine;

// Unlike fmin and fmax these compile to one instruction, and promise nothing about NaN.
static inline double ost_min(double a, double b) {
    return a < b ? a : b;
}
static inline double ost_max(double a, double b) {
    return a > b ? a : b;
}
static inline int ost_min_int(int a, int b) {
    return a < b ? a : b;
}
static inline int ost_max_int(int a, int b) {
    return a > b ? a : b;
}
static inline double ost_clamp(double value, double low, double high) {
    return ost_min(ost_max(value, low), high);
}
static inline double ost_square(double value) {
    return value * value;
}

static inline ost_vec3 v3(double x, double y, double z) {
    return (ost_vec3){{x, y, z}};
}
static inline ost_vec3 v3_add(ost_vec3 a, ost_vec3 b) {
    return v3(a.x + b.x, a.y + b.y, a.z + b.z);
}
static inline ost_vec3 v3_sub(ost_vec3 a, ost_vec3 b) {
    return v3(a.x - b.x, a.y - b.y, a.z - b.z);
}
static inline ost_vec3 v3_scale(ost_vec3 a, double factor) {
    return v3(a.x * factor, a.y * factor, a.z * factor);
}

// a + factor b
static inline ost_vec3 v3_step(ost_vec3 a, ost_vec3 b, double factor) {
    return v3_add(a, v3_scale(b, factor));
}
static inline ost_vec3 v3_lerp(ost_vec3 a, ost_vec3 b, double t) {
    return v3_step(a, v3_sub(b, a), t);
}
static inline ost_vec3 v3_min(ost_vec3 a, ost_vec3 b) {
    return v3(ost_min(a.x, b.x), ost_min(a.y, b.y), ost_min(a.z, b.z));
}
static inline ost_vec3 v3_max(ost_vec3 a, ost_vec3 b) {
    return v3(ost_max(a.x, b.x), ost_max(a.y, b.y), ost_max(a.z, b.z));
}
static inline double v3_dot(ost_vec3 a, ost_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
static inline ost_vec3 v3_cross(ost_vec3 a, ost_vec3 b) {
    return v3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
static inline double v3_length(ost_vec3 a) {
    return sqrt(v3_dot(a, a));
}
static inline double v3_distance(ost_vec3 a, ost_vec3 b) {
    return v3_length(v3_sub(a, b));
}

// The zero vector stays zero.
static inline ost_vec3 v3_unit(ost_vec3 a) {
    double length = v3_length(a);
    return length > 0 ? v3_scale(a, 1 / length) : a;
}

// Some unit vector at right angles to the unit vector `a`.
static inline ost_vec3 v3_perpendicular(ost_vec3 a) {
    return v3_unit(v3_cross(a, fabs(a.x) < 0.6 ? v3(1, 0, 0) : v3(0, 1, 0)));
}

// Where along the segment from `a` to `b`, from 0 to 1, `point` is nearest.
static inline double v3_along_segment(ost_vec3 point, ost_vec3 a, ost_vec3 b) {
    ost_vec3 span = v3_sub(b, a);
    return ost_clamp(v3_dot(v3_sub(point, a), span) / ost_max(v3_dot(span, span), 1e-300), 0, 1);
}

// The box around at least one point.
static inline void v3_bounds(const ost_vec3 *points, int count, ost_vec3 *low, ost_vec3 *high) {
    *low = *high = points[0];
    for (int i = 1; i < count; i++) {
        *low = v3_min(*low, points[i]);
        *high = v3_max(*high, points[i]);
    }
}

static inline ost_vec3 ost_affine_apply(const ost_affine *map, double i, double j, double k) {
    return v3_step(v3_step(v3_step(map->origin, map->step[0], i), map->step[1], j), map->step[2], k);
}

// Signed: negative for a left-handed map.
static inline double ost_affine_volume(const ost_affine *map) {
    return v3_dot(map->step[0], v3_cross(map->step[1], map->step[2]));
}

// From a position to an index.
static inline ost_affine ost_affine_inverse(const ost_affine *map) {
    ost_affine inverse;
    for (int a = 0; a < 3; a++) {
        ost_vec3 row =
            v3_scale(v3_cross(map->step[(a + 1) % 3], map->step[(a + 2) % 3]), 1 / ost_affine_volume(map));
        for (int b = 0; b < 3; b++) {
            inverse.step[b].axis[a] = row.axis[b];
        }
        inverse.origin.axis[a] = -v3_dot(row, map->origin);
    }
    return inverse;
}

#endif
