// How far a point lies from a triangle.
#ifndef OST_BASE_TRIANGLE_H
#define OST_BASE_TRIANGLE_H

#include "base/vec3.h"

static inline double ost_triangle_distance(const ost_vec3 corners[3], ost_vec3 point) {
    ost_vec3 area = v3_cross(v3_sub(corners[1], corners[0]), v3_sub(corners[2], corners[0]));
    double least = INFINITY;
    for (int k = 0; k < 3; k++) {
        ost_vec3 a = corners[k], b = corners[(k + 1) % 3];
        if (v3_dot(v3_cross(v3_sub(b, a), v3_sub(point, a)), area) <= 0) {
            least = ost_min(least, v3_distance(point, v3_lerp(a, b, v3_along_segment(point, a, b))));
        }
    }
    return least < INFINITY ? least : fabs(v3_dot(v3_sub(point, corners[0]), v3_unit(area)));
}

#endif
