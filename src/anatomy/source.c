#include "anatomy/source.h"

#include "anatomy/centerline/lines.h"
#include "anatomy/lumen/surface.h"
#include "anatomy/units.h"
#include "base/sort.h"
#include "io/input.h"

#include <string.h>

// Adds `count` items to an array of `total`, and returns the first of them; NULL without memory.
static void *extend(ost_arena *arena, void *array, int total, const void *items, int count, size_t size) {
    void *grown, *old;
    memcpy(&old, array, sizeof old);
    grown = ost_arena_resize(arena, old, (size_t)total + count + 1, size);
    memcpy(array, &grown, sizeof grown);
    return arena->failed || count == 0 ? NULL : memcpy((char *)grown + total * size, items, count * size);
}

static void append_mesh(ost_arena *arena, ost_mesh *whole, const ost_mesh *part) {
    extend(arena, &whole->vertices, whole->vertex_count, part->vertices, part->vertex_count,
           sizeof(ost_vec3));
    ost_triangle *added = extend(arena, &whole->triangles, whole->triangle_count, part->triangles,
                                 part->triangle_count, sizeof *added);
    for (int corner = 0; added && corner < 3 * part->triangle_count; corner++) {
        added[corner / 3].vertex[corner % 3] += whole->vertex_count;
    }
    whole->vertex_count += part->vertex_count;
    whole->triangle_count += part->triangle_count;
}

static void append_lines(ost_arena *arena, ost_lines *whole, const ost_lines *part) {
    int listed = whole->line_count ? whole->start[whole->line_count] : 0,
        adding = part->start[part->line_count];
    extend(arena, &whole->points, whole->point_count, part->points, part->point_count, sizeof(ost_vec3));
    extend(arena, &whole->radius, whole->point_count, part->radius, part->point_count, sizeof(double));
    extend(arena, &whole->has_no_ffr, whole->point_count, part->has_no_ffr, part->point_count, sizeof(bool));
    int *start =
        extend(arena, &whole->start, whole->line_count, part->start, part->line_count + 1, sizeof(int));
    int *index = extend(arena, &whole->index, listed, part->index, adding, sizeof(int));
    for (int line = 0; start && line <= part->line_count; line++) {
        start[line] += listed;
    }
    for (int i = 0; index && i < adding; i++) {
        index[i] += whole->point_count;
    }
    whole->point_count += part->point_count;
    whole->line_count += part->line_count;
    whole->is_inscribed |= part->is_inscribed;
}

static void scale_points(ost_vec3 *points, int count, double across, double up) {
    for (int p = 0; p < count; p++) {
        points[p] = v3(across * points[p].x, across * points[p].y, up * points[p].z);
    }
}

static ost_status read_geometry(ost_run *run, ost_arena *arena, const char *path, ost_input_kind kind,
                                ost_geometry *geometry) {
    if (kind == OST_INPUT_TABLE) {
        *geometry = (ost_geometry){.units = OST_UNITS_MM, .frame = OST_FRAME_LPS};
        OST_TRY(ost_lines_read_table(arena, path, &geometry->lines, run->error));
    } else {
        OST_TRY(ost_geometry_read(run, arena, path, geometry));
    }
    geometry->frame = run->options.frame ? run->options.frame : geometry->frame;
    if (geometry->frame == OST_FRAME_RAS) {
        scale_points(geometry->mesh.vertices, geometry->mesh.vertex_count, -1, 1);
        scale_points(geometry->lines.points, geometry->lines.point_count, -1, 1);
    }
    return OST_OK;
}

static ost_status read_geometries(ost_run *run, ost_arena *arena, const char *const *paths, int path_count,
                                  ost_source *source, ost_units *stated) {
    for (int p = 0; p < path_count; p++) {
        OST_SCRATCH(scratch);
        ost_input_kind kind;
        ost_geometry geometry = {0};
        OST_TRY(ost_input_kind_of(paths[p], &kind, run->error));
        if (kind != OST_INPUT_MASK) {
            OST_TRY(read_geometry(run, scratch, paths[p], kind, &geometry));
        }
        ost_source_kind found = kind == OST_INPUT_TABLE        ? OST_SOURCE_TABLE
                                : geometry.mesh.triangle_count ? OST_SOURCE_SURFACE
                                                               : OST_SOURCE_LINES;
        if (kind == OST_INPUT_MASK || (p > 0 && (found != source->kind || geometry.units != *stated))) {
            return ost_fail(run->error, OST_BAD_INPUT,
                            "%s cannot be combined with the other inputs: give one mask, or surfaces, or "
                            "centerlines of one kind and unit",
                            ost_input_name(paths[p]));
        }
        source->kind = found;

        *stated = geometry.units;
        if (found == OST_SOURCE_SURFACE) {
            append_mesh(arena, &source->surface, &geometry.mesh);
        } else {
            append_lines(arena, &source->lines, &geometry.lines);
        }
        OST_CHECK_MEMORY(arena, run->error);
    }
    return OST_OK;
}

static ost_status scale_mask(ost_run *run, ost_mask *mask) {
    OST_SCRATCH(scratch);
    ost_solid solid;
    double extent, diameter, mm;
    OST_TRY(ost_solid_from_mask(scratch, mask, OST_HALF_SHARE, &solid, run->error));
    ost_solid_measure(&solid, &extent, &diameter);
    OST_TRY(ost_units_resolve(run, mask->units,
                              (ost_size){extent, diameter,
                                         solid.voxel_count * fabs(ost_affine_volume(&mask->to_patient)) /
                                             (M_PI / 4 * diameter * diameter)},
                              &mm));
    double across = run->options.frame == OST_FRAME_RAS ? -mm : mm; // its header says LPS where it means RAS
    scale_points(&mask->to_patient.origin, 1, across, mm);
    scale_points(mask->to_patient.step, 3, across, mm);
    if (!mask->has_orientation) {
        ost_remark_add(run, OST_WARNING, "no_orientation",
                       "The file does not say how the patient lies, so check the ostia, the sides and the "
                       "vessels' names.");
    }
    return OST_OK;
}

static ost_status scale_surface(ost_run *run, ost_arena *arena, ost_units stated, ost_mesh *surface) {
    ost_mesh given = *surface;
    OST_TRY(ost_surface_repair(run, arena, &given, surface));
    ost_vec3 low, high;
    double volume, area, mm;
    v3_bounds(surface->vertices, surface->vertex_count, &low, &high);
    ost_surface_measure(surface, &volume, &area);
    OST_TRY(ost_units_resolve(
        run, stated, (ost_size){v3_distance(low, high), 4 * volume / area, area * area / (4 * M_PI * volume)},
        &mm));
    scale_points(surface->vertices, surface->vertex_count, mm, mm);
    return OST_OK;
}

static ost_status scale_lines(ost_run *run, ost_arena *arena, ost_units stated, ost_lines *lines) {
    double *radii = OST_NEW(arena, double, lines->point_count), mm;
    OST_CHECK_MEMORY(arena, run->error);
    memcpy(radii, lines->radius, lines->point_count * sizeof *radii);
    ost_vec3 low, high;
    v3_bounds(lines->points, lines->point_count, &low, &high);
    OST_TRY(ost_units_resolve(
        run, stated, (ost_size){v3_distance(low, high), 2 * ost_quantile(radii, lines->point_count, 0.5), 0},
        &mm));
    if (radii[lines->point_count - 1] * mm > 100) {
        return ost_fail(run->error, OST_BAD_INPUT, "one of its diameters is %.4g mm, which is no artery's",
                        2 * radii[lines->point_count - 1] * mm);
    }
    scale_points(lines->points, lines->point_count, mm, mm);
    for (int p = 0; p < lines->point_count; p++) {
        lines->radius[p] *= mm;
    }
    return OST_OK;
}

ost_status ost_source_read(ost_run *run, ost_arena *arena, const char *const *paths, int path_count,
                           ost_source *source) {
    *source = (ost_source){0};
    ost_input_kind kind = OST_INPUT_MASK;
    OST_TRY(ost_is_array(run, paths[0]) ? OST_OK : ost_input_kind_of(paths[0], &kind, run->error));
    if (kind == OST_INPUT_MASK && path_count == 1) {
        OST_TRY(ost_mask_read(run, arena, paths[0], &source->mask));
        return scale_mask(run, &source->mask);
    }
    ost_units stated = OST_UNITS_AUTO;
    OST_TRY(read_geometries(run, arena, paths, path_count, source, &stated));
    return source->kind == OST_SOURCE_SURFACE ? scale_surface(run, arena, stated, &source->surface)
                                              : scale_lines(run, arena, stated, &source->lines);
}
