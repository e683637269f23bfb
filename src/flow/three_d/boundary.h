// The domain's surface, indexed for rays and distances.
#ifndef OST_FLOW_THREE_D_BOUNDARY_H
#define OST_FLOW_THREE_D_BOUNDARY_H

#include "anatomy/domain.h"
#include "anatomy/lumen/wall_index.h"

typedef struct ost3_boundary {
    const ost_domain *domain;
    ost_wall_index index;
    ost_vec3 *normals; // [vertex_count]: of the wall alone, without the caps
} ost3_boundary;

typedef struct ost3_hit {
    double distance; // the ray's whole length if nothing is hit
    int triangle;    // or -1
    bool is_exit;    // the ray met the surface from inside
    ost_vec3 normal; // interpolated between the vertices
} ost3_hit;

ost_status ost3_boundary_make(const ost_run *run, ost_arena *arena, const ost_domain *domain,
                              ost3_boundary *boundary);

static inline void ost3_triangle_corners(const ost_mesh *mesh, int triangle, ost_vec3 corners[3]) {
    for (int k = 0; k < 3; k++) {
        corners[k] = mesh->vertices[mesh->triangles[triangle].vertex[k]];
    }
}

// The outward normal times the area.
static inline ost_vec3 ost3_triangle_area(const ost_vec3 corners[3]) {
    return v3_scale(v3_cross(v3_sub(corners[1], corners[0]), v3_sub(corners[2], corners[0])), 0.5);
}

// The first crossing within `length` along the unit vector `direction`.
ost3_hit ost3_boundary_cast(const ost3_boundary *boundary, ost_vec3 origin, ost_vec3 direction,
                            double length);

#endif
