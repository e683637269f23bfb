#include "anatomy/domain.h"

#include "anatomy/lumen/section.h"
#include "anatomy/lumen/tubes.h"
#include "anatomy/polish.h"
#include "base/groups.h"

#include <stdlib.h>
#include <string.h>

#define CLEAR_OF_VERTICES 0.004 // of an edge; a cut nearer to a vertex would leave slivers
#define PAST_BRANCHES_MM 10.0
#define SMALL_BRANCH 0.6 // of a left main's diameter
#define SIDE_BRANCH 0.75 // of any other artery's
enum { MAX_RETREATS = 12 };

// One end of the tree, and how it is closed.
typedef struct closure {
    ost_cap cap;
    int inward;    // +1 from an ostium, -1 from a tip
    int last;      // the furthest point that the cut may move in to
    ost_flat flat; // if the wall has a cap there already
    bool is_cut;
    ost_section *section;
} closure;

typedef struct clipper {
    ost_arena *scratch;
    const ost_tree *tree;
    const ost_mesh *wall;
    ost_wall_index index;
    int count;
    closure *ends;
    int *owner;    // [triangle_count]: the end that cuts or caps it, plus 1
    int *part;     // [vertex_count]: groups that no cut separates
    bool *is_kept; // [vertex_count], by group
} clipper;

static double nearest_to_vertex(const ost_mesh *wall, const ost_section *section) {
    double least = 1;
    for (int i = 0; i < section->count; i++) {
        ost_vec3 from = wall->vertices[ost_edge_from(wall, section->edge[i])],
                 to = wall->vertices[ost_edge_to(wall, section->edge[i])];
        least = ost_min(least, 0.5 - fabs(v3_along_segment(ost_section_point(section, i), from, to) - 0.5));
    }
    return least;
}

// `slack` is the factor by which the outline's area may differ from the tree's.
static bool cut_at(clipper *work, closure *end, int point, double slack) {
    const ost_point *at = &work->tree->points[point];
    ost_vec3 outward = v3_scale(at->tangent, -end->inward);
    ost_section *section = end->section;
    for (int nudge = 0; nudge < 12; nudge++) {
        if (!ost_section_cut(&work->index, v3_step(at->position, outward, -0.013 * nudge), outward,
                             ost_point_diameter(at), section)) {
            return false;
        }
        if (nearest_to_vertex(work->wall, section) > CLEAR_OF_VERTICES) {
            break;
        }
    }
    bool is_whole = section->area * slack > at->area_mm2 && section->area < slack * slack * at->area_mm2 &&
                    ost_section_is_star(section);
    for (int i = 0; i < section->count && is_whole; i++) {
        is_whole = !work->owner[section->edge[i] / 3];
    }
    if (is_whole) {
        end->cap = (ost_cap){end->cap.end, point, end->cap.is_inlet, section->centre, outward, section->area};
    }
    return is_whole;
}

static void set_owner(clipper *work, const closure *end, int owner) {
    for (int i = 0; end->is_cut && i < end->section->count; i++) {
        work->owner[end->section->edge[i] / 3] = owner;
    }
}

// How far an inlet may move in past small branches, which are then left out.
static int past_small_branches(const ost_tree *tree, int point) {
    const ost_point *points = tree->points;
    double share =
        tree->vessels[points[point].vessel].territory == OST_TERRITORY_LM ? SMALL_BRANCH : SIDE_BRANCH;
    for (; points[point].child_count && points[point].distance_mm < PAST_BRANCHES_MM; point++) {
        for (const ost_vessel *vessel = tree->vessels; vessel < tree->vessels + tree->vessel_count;
             vessel++) {
            const ost_point *first = &points[vessel->first];
            if (first->parent == point &&
                first->reference_diameter_mm > share * points[point].reference_diameter_mm) {
                return point;
            }
        }
    }
    return point;
}

// Cuts at the first whole section from `point` inward, less choosily if there is none.
static void place_cut(clipper *work, closure *end, int point) {
    set_owner(work, end, 0);
    end->is_cut = false;
    for (int attempt = 0; attempt < (end->cap.is_inlet ? 3 : 2); attempt++) {
        int last = attempt == 2 ? past_small_branches(work->tree, end->last) : end->last;
        for (int p = point; !end->is_cut && (last - p) * end->inward >= 0; p += end->inward) {
            const ost_point *at = &work->tree->points[p];
            end->is_cut = !at->in_parent && (attempt == 1 || !at->in_junction) &&
                          cut_at(work, end, p, attempt == 1 ? 1.6 : 1.15);
        }
    }
    set_owner(work, end, (int)(end - work->ends) + 1);
}

static void add_end(clipper *work, int point) {
    const ost_point *points = work->tree->points;
    closure end = {.cap = {.end = point, .point = point, .is_inlet = points[point].parent < 0},
                   .last = point};
    end.inward = end.cap.is_inlet ? 1 : -1;
    while (end.cap.is_inlet ? points[end.last].child_count == 1
                            : end.last > 0 && points[end.last].parent == end.last - 1 &&
                                  points[end.last - 1].child_count == 1) {
        end.last += end.inward;
    }
    ost_vec3 outward = v3_scale(points[point].tangent, -end.inward);
    double radius = ost_point_diameter(&points[point]) / 2;
    end.flat = ost_wall_flat_end(work->scratch, &work->index,
                                 v3_step(points[point].position, outward, -0.2 * radius), outward, radius);
    if (v3_distance(end.flat.centre, points[point].position) > 0.3 * radius ||
        end.flat.area < 0.7 * points[point].area_mm2) {
        end.flat = (ost_flat){0};
    }
    end.cap.centre = end.flat.centre;
    end.cap.normal = end.flat.normal;
    end.cap.area_mm2 = end.flat.area;
    end.section = OST_NEW(work->scratch, ost_section, 1);
    OST_APPEND(work->scratch, work->ends, work->count, end);
    for (int t = 0; t < end.flat.triangle_count; t++) {
        work->owner[end.flat.triangles[t]] = work->count;
    }
}

static int part_beside(const clipper *work, const closure *end, bool is_outside) {
    int edge = end->is_cut ? end->section->edge[0] : 3 * end->flat.triangles[0];
    return ost_group_of(work->part,
                        is_outside ? ost_edge_to(work->wall, edge) : ost_edge_from(work->wall, edge));
}

static bool is_closed(const closure *end) {
    return end->is_cut || end->flat.area > 0;
}

// Keeps what the inlets lead to, and returns an end whose cut that gets around, or NULL.
static closure *find_leak(clipper *work) {
    const ost_mesh *wall = work->wall;
    for (int v = 0; v < wall->vertex_count; v++) {
        work->part[v] = v;
        work->is_kept[v] = false;
    }
    for (int t = 0; t < wall->triangle_count; t++) {
        const ost_section *cut = work->owner[t] && work->ends[work->owner[t] - 1].is_cut
                                     ? work->ends[work->owner[t] - 1].section
                                     : NULL;
        for (int edge = 3 * t; edge < 3 * t + 3; edge++) {
            int a = ost_edge_from(wall, edge), b = ost_edge_to(wall, edge);
            if (!cut || (v3_dot(v3_sub(wall->vertices[a], cut->origin), cut->normal) > 0) ==
                            (v3_dot(v3_sub(wall->vertices[b], cut->origin), cut->normal) > 0)) {
                ost_groups_join(work->part, a, b);
            }
        }
    }
    for (closure *end = work->ends; end < work->ends + work->count; end++) {
        if (end->cap.is_inlet && is_closed(end)) {
            work->is_kept[part_beside(work, end, false)] = true;
        }
    }
    for (closure *end = work->ends; end < work->ends + work->count; end++) {
        if (end->is_cut && work->is_kept[part_beside(work, end, true)]) {
            return end;
        }
    }
    return NULL;
}

static void add_triangle(ost_domain *domain, int a, int b, int c, int face) {
    domain->face[domain->surface.triangle_count] = face;
    domain->surface.triangles[domain->surface.triangle_count++] = (ost_triangle){{a, b, c}};
}

// Adds the inner part of each triangle that the cut passes through, and a fan to close it.
static void add_cut(const clipper *work, const ost_section *section, int face, ost_domain *domain) {
    ost_mesh *surface = &domain->surface;
    int first = surface->vertex_count, centre = first + section->count;
    for (int i = 0, before = section->count - 1; i < section->count; before = i++) {
        surface->vertices[surface->vertex_count++] = ost_section_point(section, i);
        int entered = ost_edge_from(work->wall, section->edge[before]),
            left = ost_edge_from(work->wall, section->edge[i]);
        if (entered != left) {
            add_triangle(domain, first + before, entered, left, OST_WALL_FACE);
        }
        add_triangle(domain, first + before, left, first + i, OST_WALL_FACE);
        add_triangle(domain, first + before, first + i, centre, face);
    }
    surface->vertices[surface->vertex_count++] = section->centre;
}

static ost_status build_surface(ost_run *run, clipper *work, ost_domain *domain) {
    const ost_mesh *wall = work->wall;
    int added = 0, *face = OST_NEW(work->scratch, int, work->count);
    for (int e = 0; e < work->count; e++) {
        added += work->ends[e].is_cut ? work->ends[e].section->count + 1 : 0;
    }
    *domain = (ost_domain){
        .surface = {.vertex_count = wall->vertex_count,
                    .vertices = OST_NEW(run->arena, ost_vec3, wall->vertex_count + added),
                    .triangles = OST_NEW(run->arena, ost_triangle, wall->triangle_count + 3 * added)},
        .face = OST_NEW(run->arena, int, wall->triangle_count + 3 * added),
        .caps = OST_NEW(run->arena, ost_cap, work->count)};
    OST_CHECK_MEMORY(run->arena, run->error);
    OST_CHECK_MEMORY(work->scratch, run->error);
    memcpy(domain->surface.vertices, wall->vertices, wall->vertex_count * sizeof(ost_vec3));
    for (int e = 0; e < work->count; e++) {
        const closure *end = &work->ends[e];
        const ost_vessel *vessel = &work->tree->vessels[work->tree->points[end->cap.end].vessel];
        if (!is_closed(end) || !work->is_kept[part_beside(work, end, false)]) {
            if (end->cap.is_inlet) {
                return ost_fail(run->error, OST_BAD_INPUT,
                                "the %s has no whole section between its ostium and its first branch, so no "
                                "inlet can be cut there; "
                                "move --ostium, or include more of the vessel's origin",
                                vessel->name);
            }
            ost_remark_add(run, OST_WARNING, "end_not_cut",
                           "%s has no outlet in the clipped surface, because it leaves before the inlet or "
                           "has no whole section to cut at.",
                           vessel->name);
            continue;
        }
        face[e] = domain->cap_count;
        domain->caps[domain->cap_count++] = end->cap;
        if (end->is_cut) {
            add_cut(work, end->section, face[e], domain);
        }
    }
    for (int t = 0; t < wall->triangle_count; t++) {
        const int *vertex = wall->triangles[t].vertex, owner = work->owner[t] - 1;
        if ((owner >= 0 && work->ends[owner].is_cut) || !work->is_kept[ost_group_of(work->part, vertex[0])]) {
            continue;
        }
        add_triangle(domain, vertex[0], vertex[1], vertex[2], owner < 0 ? OST_WALL_FACE : face[owner]);
        for (int c = 0; c < 3 && owner >= 0; c++) { // a drawn cap may be only nearly flat
            const ost_cap *cap = &work->ends[owner].cap;
            ost_vec3 *corner = &domain->surface.vertices[vertex[c]];
            *corner = v3_step(*corner, cap->normal, -v3_dot(v3_sub(*corner, cap->centre), cap->normal));
        }
    }
    return ost_surface_compact(&domain->surface, run->error);
}

ost_status ost_domain_make(ost_run *run, const ost_anatomy *anatomy, ost_domain *domain) {
    OST_SCRATCH(scratch);
    const ost_tree *tree = &anatomy->tree;
    ost_mesh wall = anatomy->wall;
    if (anatomy->source == OST_SOURCE_LINES || anatomy->source == OST_SOURCE_TABLE) {
        OST_TRY(ost_tubes_check(run, tree, OST_TRIANGLES_TO_SOLVE));
        OST_TRY(ost_tubes_wall(run, scratch, tree, OST_TRIANGLES_TO_SOLVE, &wall));
    } else if (anatomy->voxel_mm > 0) {
        OST_TRY(ost_wall_polish(run, scratch, anatomy, &wall));
    }
    clipper work = {.scratch = scratch,
                    .tree = tree,
                    .wall = &wall,
                    .owner = OST_NEW(scratch, int, wall.triangle_count),
                    .part = OST_NEW(scratch, int, wall.vertex_count),
                    .is_kept = OST_NEW(scratch, bool, wall.vertex_count)};
    OST_TRY(ost_wall_index_make(run, scratch, &wall, &work.index));
    for (int p = 0; p < tree->point_count; p++) {
        if (tree->points[p].parent < 0 || tree->points[p].child_count == 0) {
            add_end(&work, p);
        }
    }
    OST_CHECK_MEMORY(scratch, run->error);
    for (closure *end = work.ends; end < work.ends + work.count; end++) {
        if (!is_closed(end)) {
            place_cut(&work, end, end->cap.end);
        }
    }
    // A cut through one side of a tunnel leaves the other open, so it moves further in.
    for (closure *leak; (leak = find_leak(&work));) {
        bool has_room = abs(leak->cap.point - leak->cap.end) < 3 * MAX_RETREATS;
        place_cut(&work, leak,
                  has_room ? leak->cap.point + 3 * leak->inward : leak->inward * work.tree->point_count);
    }
    return build_surface(run, &work, domain);
}
