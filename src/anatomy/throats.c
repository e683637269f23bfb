#include "anatomy/throats.h"

#include "anatomy/lumen/section.h"
#include "anatomy/polish.h"

enum { CUTS = 3 };

// Sections count fully below the first share of the reference diameter, and not at all above the second.
static const double narrow_share = 0.7, wide_share = 0.85;
static const double margin_mm = 2.5;   // of wall around them, so that polishing it gives what the whole would
static const double most_misfit = 1.2; // of an area's logarithm; beyond it the cut met another vessel

typedef struct box {
    ost_vec3 low, high;
} box;

static double share_measured(const ost_point *point) {
    double calibre = ost_point_diameter(point) / point->reference_diameter_mm;
    return point->in_junction || point->in_parent || point->parent < 0 || point->child_count != 1
               ? 0
               : ost_clamp((wide_share - calibre) / (wide_share - narrow_share), 0, 1);
}

// One box for each run of narrow points.
static box *enclose_throats(ost_arena *arena, const ost_tree *tree, int *count) {
    box *boxes = NULL;
    for (int p = 1, last = -1; p < tree->point_count; p++) {
        const ost_point *point = &tree->points[p];
        if (share_measured(point) == 0) {
            continue;
        }
        double reach = ost_point_diameter(point) / 2 + margin_mm;
        box own = {v3_step(point->position, v3(1, 1, 1), -reach),
                   v3_step(point->position, v3(1, 1, 1), reach)};
        if (*count > 0 && point->parent == last) {
            boxes[*count - 1] =
                (box){v3_min(boxes[*count - 1].low, own.low), v3_max(boxes[*count - 1].high, own.high)};
        } else {
            OST_APPEND(arena, boxes, *count, own);
        }
        last = p;
    }
    return boxes;
}

static bool is_enclosed(const box *boxes, int count, ost_vec3 at) {
    for (const box *b = boxes; b < boxes + count; b++) {
        if (at.x > b->low.x && at.x < b->high.x && at.y > b->low.y && at.y < b->high.y && at.z > b->low.z &&
            at.z < b->high.z) {
            return true;
        }
    }
    return false;
}

// The triangles with a corner in a box. Polishing and indexing the whole wall would take most of a run's
// time.
static ost_status crop_wall(ost_arena *arena, const ost_mesh *wall, const box *boxes, int box_count,
                            ost_mesh *part, ost_error *error) {
    bool *is_inside = OST_NEW(arena, bool, wall->vertex_count);
    int *number = OST_NEW(arena, int, wall->vertex_count); // in `part`, from 1
    OST_CHECK_MEMORY(arena, error);
    for (int v = 0; v < wall->vertex_count; v++) {
        is_inside[v] = is_enclosed(boxes, box_count, wall->vertices[v]);
    }
    *part = (ost_mesh){0};
    for (int t = 0; t < wall->triangle_count; t++) {
        ost_triangle kept = wall->triangles[t];
        if (!is_inside[kept.vertex[0]] && !is_inside[kept.vertex[1]] && !is_inside[kept.vertex[2]]) {
            continue;
        }
        for (int *corner = kept.vertex; corner < kept.vertex + 3; corner++) {
            if (number[*corner] == 0) {
                OST_APPEND(arena, part->vertices, part->vertex_count, wall->vertices[*corner]);
                number[*corner] = part->vertex_count;
            }
            *corner = number[*corner] - 1;
        }
        OST_APPEND(arena, part->triangles, part->triangle_count, kept);
    }
    OST_CHECK_MEMORY(arena, error);
    return OST_OK;
}

// The cuts are spread from half way to the parent to half way to the child, which is the next point.
static ost_passage measure(const ost_wall_index *index, const ost_tree *tree, const ost_point *point) {
    const double radius = ost_point_diameter(point) / 2, share = share_measured(point);
    ost_passage sum = {.least = INFINITY};
    for (int cut = 0; cut < CUTS; cut++) {
        const double along = (cut + 0.5) / CUTS - 0.5;
        const ost_point *other = along < 0 ? &tree->points[point->parent] : point + 1;
        const ost_vec3 place = v3_lerp(point->position, other->position, fabs(along));
        ost_section section;
        if (!ost_section_cut(index, place, point->tangent, 2 * radius + 0.5, &section) ||
            fabs(log(section.area / point->area_mm2)) > most_misfit) {
            return (ost_passage){0};
        }
        sum.mean += log(section.area / point->area_mm2);
        sum.least = ost_min(sum.least, log(section.area / point->area_mm2));
        sum.outline += log(section.perimeter / sqrt(4 * M_PI * section.area));
        sum.wobble += v3_distance(section.centre, place) / radius;
    }
    return (ost_passage){share * sum.mean / CUTS, share * sum.least, share * sum.outline / CUTS,
                         share * sum.wobble / CUTS};
}

ost_status ost_throats_measure(const ost_run *run, const ost_anatomy *anatomy, ost_throats *throats) {
    OST_SCRATCH(scratch);
    const ost_tree *tree = &anatomy->tree;
    *throats = (ost_throats){anatomy->voxel_mm, OST_NEW(run->arena, ost_passage, tree->point_count)};
    OST_CHECK_MEMORY(run->arena, run->error);
    int box_count = 0;
    const box *boxes = enclose_throats(scratch, tree, &box_count);
    OST_CHECK_MEMORY(scratch, run->error);
    if (box_count == 0 || (anatomy->source != OST_SOURCE_MASK && anatomy->source != OST_SOURCE_SURFACE)) {
        return OST_OK;
    }
    ost_anatomy part = *anatomy;
    OST_TRY(crop_wall(scratch, &anatomy->wall, boxes, box_count, &part.wall, run->error));
    ost_mesh wall = part.wall;
    if (wall.triangle_count == 0) {
        return OST_OK;
    }
    OST_TRY(anatomy->voxel_mm > 0 ? ost_wall_polish(run, scratch, &part, &wall) : OST_OK);
    ost_wall_index index;
    OST_TRY(ost_wall_index_make(run, scratch, &wall, &index));
    for (int p = 0; p < tree->point_count; p++) {
        if (share_measured(&tree->points[p]) > 0) {
            throats->passages[p] = measure(&index, tree, &tree->points[p]);
        }
    }
    return OST_OK;
}
