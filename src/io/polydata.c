#include "io/polydata.h"

#include "io/text.h"

#include <string.h>

ost_status ost_cells_check(const ost_geometry_reader *reader, const ost_cells *cells, int point_count) {
    for (int i = 0; i < cells->count; i++) {
        if (!ost_is_count(cells->ends[i], cells->corner_count) ||
            (i > 0 && cells->ends[i] < cells->ends[i - 1])) {
            return ost_bad_geometry(reader, "it is corrupt: cell %d has the offset %.10g; save it again", i,
                                    cells->ends[i]);
        }
    }
    for (int i = 0; i < cells->corner_count; i++) {
        if (!ost_is_count(cells->corners[i], point_count - 1)) {
            return ost_bad_geometry(reader, "it is corrupt: a cell uses point %.10g of %d; save it again",
                                    cells->corners[i], point_count);
        }
    }
    return OST_OK;
}

static int start_of(const ost_cells *cells, int cell) {
    return cell > 0 ? (int)cells->ends[cell - 1] : 0;
}

static ost_status add_points(ost_geometry_reader *reader, const ost_piece *piece, ost_vec3 **points,
                             int *count) {
    int total = *count + piece->point_count;
    *points = ost_arena_resize(reader->arena, *points, (size_t)total, sizeof **points);
    OST_CHECK_MEMORY(reader->arena, reader->run->error);
    memcpy(*points + *count, piece->coordinates, (size_t)piece->point_count * sizeof **points);
    *count = total;
    return OST_OK;
}

// A fan over a concave polygon overlaps itself with opposite signs, and so still encloses the right volume.
static ost_status add_triangles(ost_geometry_reader *reader, const ost_cells *cells, bool are_strips) {
    ost_mesh *mesh = &reader->geometry->mesh;
    int total = mesh->triangle_count;
    for (int cell = 0; cell < cells->count; cell++) {
        total += ost_max_int((int)cells->ends[cell] - start_of(cells, cell) - 2, 0);
    }
    OST_TRY(ost_geometry_check_count(reader, total, OST_MAX_TRIANGLES, "triangles"));
    mesh->triangles =
        ost_arena_resize(reader->arena, mesh->triangles, (size_t)total, sizeof *mesh->triangles);
    OST_CHECK_MEMORY(reader->arena, reader->run->error);
    for (int cell = 0; cell < cells->count; cell++) {
        int start = start_of(cells, cell);
        for (int i = start; i + 2 < (int)cells->ends[cell]; i++) {
            int turned = are_strips && (i - start) % 2;
            int corners[3] = {are_strips ? i + turned : start, i + 1 - turned, i + 2};
            ost_triangle *triangle = &mesh->triangles[mesh->triangle_count++];
            for (int k = 0; k < 3; k++) {
                triangle->vertex[k] = mesh->vertex_count + (int)cells->corners[corners[k]];
            }
        }
    }
    return OST_OK;
}

static ost_status add_lines(ost_geometry_reader *reader, const ost_piece *piece) {
    ost_arena *arena = reader->arena;
    ost_lines *lines = &reader->geometry->lines;
    const ost_cells *cells = &piece->cells[OST_LINES];
    int used = lines->start ? lines->start[lines->line_count] : 0;
    lines->start =
        ost_arena_resize(arena, lines->start, (size_t)lines->line_count + cells->count + 1, sizeof(int));
    lines->index = ost_arena_resize(arena, lines->index, (size_t)used + cells->corner_count, sizeof(int));
    lines->radius = ost_arena_resize(arena, lines->radius, (size_t)lines->point_count + piece->point_count,
                                     sizeof(double));
    lines->has_no_ffr = ost_arena_resize(arena, lines->has_no_ffr,
                                         (size_t)lines->point_count + piece->point_count, sizeof(bool));
    OST_CHECK_MEMORY(arena, reader->run->error);
    for (int p = 0; p < piece->point_count; p++) {
        lines->has_no_ffr[lines->point_count + p] =
            piece->arrays[OST_ROLE_FFR] && isnan(piece->arrays[OST_ROLE_FFR][p]);
    }
    OST_TRY(ost_piece_radius(reader, piece, lines->radius + lines->point_count));
    lines->start[lines->line_count] = used;
    for (int cell = 0; cell < cells->count; cell++) {
        int start = start_of(cells, cell), end = (int)cells->ends[cell];
        if (end - start >= 2) {
            for (int i = start; i < end; i++) {
                lines->index[used++] = lines->point_count + (int)cells->corners[i];
            }
            lines->start[++lines->line_count] = used;
        }
    }
    return add_points(reader, piece, &lines->points, &lines->point_count);
}

ost_status ost_piece_add(ost_geometry_reader *reader, const ost_piece *piece, bool as_surface) {
    for (int kind = 0; kind < OST_CELL_KIND_COUNT; kind++) {
        OST_TRY(ost_cells_check(reader, &piece->cells[kind], piece->point_count));
    }
    if (piece->point_count == 0) {
        return OST_OK;
    }
    if (!as_surface) {
        return piece->cells[OST_LINES].count > 0 ? add_lines(reader, piece) : OST_OK;
    }
    ost_mesh *mesh = &reader->geometry->mesh;
    if (piece->cells[OST_LINES].count > 0 && mesh->vertex_count == 0) {
        ost_remark_add(reader->run, OST_NOTE, "lines_ignored",
                       "%s has both a surface and lines; the surface was used.", reader->path);
    }
    OST_TRY(add_triangles(reader, &piece->cells[OST_POLYGONS], false));
    OST_TRY(add_triangles(reader, &piece->cells[OST_STRIPS], true));
    return add_points(reader, piece, &mesh->vertices, &mesh->vertex_count);
}
