#include "flow/three_d/voronoi.h"

#include "base/triangle.h"

enum { WALL_LABEL = -2, CAP_LABEL = -3 };

// A bisector that would shave off less than this share of its distance is left out.
static const double sliver = 2e-3;

// Whether any point of `box`, given from the seed, is nearer to some vertex than the seed is.
static bool may_cut(const ost3_polyhedron *shape, ost_vec3 low, ost_vec3 high) {
    double most = 0;
#pragma omp simd reduction(max : most)
    for (int v = 0; v < shape->vertex_count; v++) {
        double x = ost_clamp(shape->x[v], low.x, high.x), y = ost_clamp(shape->y[v], low.y, high.y);
        double z = ost_clamp(shape->z[v], low.z, high.z);
        most =
            ost_max(most, x * (2 * shape->x[v] - x) + y * (2 * shape->y[v] - y) + z * (2 * shape->z[v] - z));
    }
    return most > 0;
}

static double furthest_squared(const ost3_polyhedron *shape) {
    double most = 0;
#pragma omp simd reduction(max : most)
    for (int v = 0; v < shape->vertex_count; v++) {
        most = ost_max(most, ost_square(shape->x[v]) + ost_square(shape->y[v]) + ost_square(shape->z[v]));
    }
    return most;
}

static void cut_by_seed(const ost3_diagram *diagram, ost_vec3 origin, int other, ost3_polyhedron *shape) {
    ost_vec3 gap = v3_sub(diagram->seeds->positions[other], origin);
    double offset = v3_dot(gap, gap) / 2;
    if (offset > 0 && !diagram->is_withdrawn[other]) {
        ost3_polyhedron_cut(shape, (ost3_plane){gap, offset, other}, sliver * offset);
    }
}

// Along a ring, a cell's neighbours are mostly the next ones after those of the cell before. Trying them
// first leaves little for the search to cut.
static void cut_by_neighbours(const ost3_diagram *diagram, int seed, const ost3_cell *previous,
                              ost3_polyhedron *shape) {
    const ost3_point_tree *index = &diagram->index;
    ost_vec3 origin = diagram->seeds->positions[seed];
    for (int k = 0; previous && k < previous->face_count; k++) {
        cut_by_seed(diagram, origin, ost_min_int(previous->faces[k].other + 1, diagram->seeds->count - 1),
                    shape);
    }
    int stack[OST3_STACK_DEPTH], depth = 0, planes_seen = 0;
    double reach = 0; // squared: no seed further than twice the furthest vertex can cut
    for (stack[depth++] = 1; depth > 0;) {
        if (planes_seen < shape->plane_count) {
            planes_seen = shape->plane_count;
            reach = 4 * furthest_squared(shape);
        }
        int node = stack[--depth];
        const ost3_box *box = &index->boxes[node];
        double distance = ost3_box_distance_squared(box, origin);
        if (distance > reach ||
            (distance > 0 && !may_cut(shape, v3_sub(box->low, origin), v3_sub(box->high, origin)))) {
            continue;
        }
        if (node < index->leaf_count) {
            depth = ost3_push_children(index, node, origin, stack, depth);
            continue;
        }
        for (int k = ost3_leaf_start(index, node); k < ost3_leaf_start(index, node + 1); k++) {
            cut_by_seed(diagram, origin, index->items[k], shape);
        }
    }
}

// The parts of the surface that lie in a cell, summed.
typedef struct contact {
    ost_vec3 area;
    ost_vec3 moment; // area times position
    double size;
    double gap;
    int cap;
} contact;

// Sutherland and Hodgman's clipping. Returns the area of what is left of the triangle, and its moment.
static double area_within(const ost_vec3 corners[3], const ost3_plane *sides, int side_count,
                          ost_vec3 *moment) {
    ost_vec3 buffers[2][OST3_MAX_PLANES + 3], *polygon = buffers[0], *next = buffers[1];
    int count = 3;
    for (int k = 0; k < 3; k++) {
        polygon[k] = corners[k];
    }
    for (int s = 0; s < side_count && count > 2; s++) {
        int kept = 0;
        double last = v3_dot(sides[s].normal, polygon[count - 1]) - sides[s].offset;
        for (int k = 0, before = count - 1; k < count && kept < OST3_MAX_PLANES; before = k++) {
            double height = v3_dot(sides[s].normal, polygon[k]) - sides[s].offset;
            if ((height > 0) != (last > 0)) {
                next[kept++] = v3_lerp(polygon[before], polygon[k], last / (last - height));
            }
            if (height <= 0) {
                next[kept++] = polygon[k];
            }
            last = height;
        }
        ost_vec3 *spent = polygon;
        polygon = next;
        next = spent;
        count = kept;
    }
    double area = 0;
    for (int k = 2; k < count; k++) {
        double part =
            v3_length(v3_cross(v3_sub(polygon[k - 1], polygon[0]), v3_sub(polygon[k], polygon[0]))) / 2;
        *moment = v3_step(*moment, v3_add(polygon[0], v3_add(polygon[k - 1], polygon[k])), part / 3);
        area += part;
    }
    return area;
}

typedef struct probe {
    const ost_domain *domain;
    ost_vec3 origin;
    const ost3_plane *sides;
    int side_count;
    contact *found;
} probe;

static void touch_triangle(void *user, int triangle) {
    const probe *cell = user;
    const ost_domain *domain = cell->domain;
    const ost3_plane *sides = cell->sides;
    contact *found = cell->found;
    ost_vec3 corners[3];
    ost3_triangle_corners(&domain->surface, triangle, corners);
    for (int k = 0; k < 3; k++) {
        corners[k] = v3_sub(corners[k], cell->origin);
    }
    for (int s = 0; s < cell->side_count; s++) {
        double lowest = ost_min(v3_dot(sides[s].normal, corners[0]), v3_dot(sides[s].normal, corners[1]));
        if (ost_min(lowest, v3_dot(sides[s].normal, corners[2])) > sides[s].offset) {
            return;
        }
    }
    ost_vec3 normal = v3_unit(ost3_triangle_area(corners)), moment = v3(0, 0, 0);
    double height = v3_dot(normal, corners[0]);
    double area = height > 0 ? area_within(corners, sides, cell->side_count, &moment)
                             : 0; // else it is another vessel's
    if (area > 0 && domain->face[triangle] != OST_WALL_FACE) {
        found->cap = domain->face[triangle];
    } else if (area > 0) {
        found->area = v3_step(found->area, normal, area);
        found->moment = v3_add(found->moment, moment);
        found->size += area;
        found->gap = ost_min(found->gap, ost_triangle_distance(corners, v3(0, 0, 0)));
    }
}

static void touch_surface(const ost3_boundary *boundary, ost_vec3 origin, const ost3_polyhedron *shape,
                          contact *found) {
    ost_vec3 low = v3(0, 0, 0), high = low;
    for (int v = 0; v < shape->vertex_count; v++) {
        low = v3_min(low, ost3_polyhedron_vertex(shape, v));
        high = v3_max(high, ost3_polyhedron_vertex(shape, v));
    }
    ost3_plane sides[OST3_MAX_PLANES];
    *found = (contact){.gap = INFINITY, .cap = -1};
    probe cell = {boundary->domain, origin, sides, ost3_polyhedron_sides(shape, sides), found};
    ost_wall_visit(&boundary->index, v3_add(origin, low), v3_add(origin, high), touch_triangle, &cell);
}

static void add_face(ost3_cell *cell, int other, const ost3_facet *facet) {
    int k = cell->face_count++;
    for (; k > 0 && cell->faces[k - 1].other > other; k--) {
        cell->faces[k] = cell->faces[k - 1];
    }
    cell->faces[k] =
        (ost3_face){other, facet->area, {facet->centroid.x, facet->centroid.y, facet->centroid.z}};
}

// The wall within a cell is taken as one plane, through its centroid and with its mean normal.
void ost3_cell_carve(const ost3_diagram *diagram, int seed, const ost3_cell *previous, ost3_cell *cell) {
    const ost3_seed *plan = &diagram->seeds->all[seed];
    const ost3_section *section = &diagram->sections->all[plan->section];
    ost_vec3 origin = diagram->seeds->positions[seed];
    ost3_polyhedron shape;
    ost3_polyhedron_start(&shape, ost_max(1.2 * section->step_mm, 0.5 * section->radius_mm));
    cut_by_neighbours(diagram, seed, previous, &shape);
    contact found;
    touch_surface(diagram->boundary, origin, &shape, &found);
    *cell = (ost3_cell){.faces = cell->faces, .cap = -1, .wall_normal = v3_unit(found.area)};
    double least_gap = 0.01 * ost_min(section->radius_mm, 25 * plan->depth_mm);
    if (v3_length(found.area) > 0) {
        double offset = v3_dot(cell->wall_normal, found.moment) / found.size;
        cell->wall_gap = ost_max(found.gap, least_gap);
        ost3_polyhedron_cut(&shape, (ost3_plane){cell->wall_normal, ost_max(offset, least_gap), WALL_LABEL},
                            0);
    }
    if (found.cap >= 0) {
        const ost_cap *cap = &diagram->boundary->domain->caps[found.cap];
        cell->cap_gap = ost_max(v3_dot(cap->normal, v3_sub(cap->centre, origin)), least_gap);
        ost3_polyhedron_cut(&shape, (ost3_plane){cap->normal, cell->cap_gap, CAP_LABEL}, 0);
    }
    ost3_facet facets[OST3_MAX_PLANES];
    cell->volume = ost3_polyhedron_measure(&shape, facets);
    for (int k = 0; k < shape.plane_count; k++) {
        int label = facets[k].area > 0 ? shape.planes[k].label : OST3_CUBE_LABEL;
        if (label >= 0) {
            add_face(cell, label, &facets[k]);
        } else if (label == WALL_LABEL) {
            cell->wall_area = facets[k].area;
        } else if (label == CAP_LABEL) {
            cell->cap = found.cap;
            cell->cap_area = facets[k].area;
            cell->cap_centroid = facets[k].centroid;
        }
    }
}
