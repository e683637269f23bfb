#include "flow/three_d/boundary.h"

ost_status ost3_boundary_make(const ost_run *run, ost_arena *arena, const ost_domain *domain,
                              ost3_boundary *boundary) {
    const ost_mesh *mesh = &domain->surface;
    *boundary = (ost3_boundary){.domain = domain, .normals = OST_NEW(arena, ost_vec3, mesh->vertex_count)};
    OST_CHECK_MEMORY(arena, run->error);
    for (int t = 0; t < mesh->triangle_count; t++) {
        ost_vec3 corners[3];
        ost3_triangle_corners(mesh, t, corners);
        for (int k = 0; k < 3 && domain->face[t] == OST_WALL_FACE; k++) {
            ost_vec3 *normal = &boundary->normals[mesh->triangles[t].vertex[k]];
            *normal = v3_add(*normal, ost3_triangle_area(corners));
        }
    }
    for (int v = 0; v < mesh->vertex_count; v++) {
        boundary->normals[v] = v3_unit(boundary->normals[v]);
    }
    return ost_wall_index_make(run, arena, mesh, &boundary->index);
}

ost3_hit ost3_boundary_cast(const ost3_boundary *boundary, ost_vec3 origin, ost_vec3 direction,
                            double length) {
    ost3_hit hit = {.distance = length};
    hit.triangle = ost_wall_hit(&boundary->index, origin, direction, &hit.distance);
    if (hit.triangle < 0) {
        return hit;
    }
    const ost_mesh *mesh = &boundary->domain->surface;
    ost_vec3 corners[3], place = v3_step(origin, direction, hit.distance);
    ost3_triangle_corners(mesh, hit.triangle, corners);
    for (int k = 0; k < 3; k++) {
        double weight =
            v3_length(v3_cross(v3_sub(corners[(k + 1) % 3], place), v3_sub(corners[(k + 2) % 3], place)));
        hit.normal = v3_step(hit.normal, boundary->normals[mesh->triangles[hit.triangle].vertex[k]], weight);
    }
    hit.normal = v3_unit(hit.normal);
    hit.is_exit = v3_dot(ost3_triangle_area(corners), direction) > 0;
    return hit;
}
