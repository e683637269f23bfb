// Surfaces and centerlines in VTK's XML polydata.
#include "io/vtk_xml.h"

#include <string.h>

// `corner_total` runs over the pieces, so that many of them cannot pass the limit together.
static ost_status read_piece(const ost_vtk_document *d, const ost_vtk_outline *o, bool as_surface,
                             double *corner_total) {
    OST_SCRATCH(scratch);
    ost_piece piece = {.point_count = (int)o->counts[OST_VTK_POINTS]};
    size_t point_count = (size_t)piece.point_count;
    if (point_count > 0) {
        OST_TRY(ost_vtk_named_read(d, scratch, o, OST_VTK_POINTS, NULL, 3 * point_count, &piece.coordinates));
    }
    for (int kind = 0; kind < OST_CELL_KIND_COUNT; kind++) {
        ost_cells *cells = &piece.cells[kind];
        cells->count = (int)o->counts[kind];
        if (cells->count > 0) {
            OST_TRY(ost_vtk_named_read(d, scratch, o, kind, "offsets", (size_t)cells->count, &cells->ends));
            double corner_count = cells->ends[cells->count - 1];
            OST_TRY(ost_geometry_check_count(d->reader, corner_count, OST_MAX_POINTS, "corners"));
            OST_TRY(ost_geometry_check_count(d->reader, *corner_total += corner_count, OST_MAX_POINTS,
                                             "corners"));
            cells->corner_count = (int)corner_count;
            OST_TRY(ost_vtk_named_read(d, scratch, o, kind, "connectivity", (size_t)corner_count,
                                       &cells->corners));
        }
    }
    for (int i = o->first_entry; i < o->end_entry && !as_surface; i++) {
        const ost_vtk_entry *e = &d->entries[i];
        double **values =
            e->section == OST_VTK_POINT_DATA ? ost_piece_array(&piece, e->array.name, e->components) : NULL;
        if (values) {
            OST_TRY(ost_vtk_entry_read(d, scratch, e, point_count, values));
        }
    }
    return ost_piece_add(d->reader, &piece, as_surface);
}

// Slicer's mark is a string array: three letters and a NUL.
static ost_status read_frame(const ost_vtk_document *d) {
    for (int i = 0; i < d->entry_count; i++) {
        if (d->entries[i].section == OST_VTK_FIELD_DATA && strcmp(d->entries[i].array.name, "SPACE") == 0) {
            double *codes;
            OST_TRY(ost_vtk_entry_read(d, d->arena, &d->entries[i], 4, &codes));
            char name[4] = "";
            for (int k = 0; k < 3; k++) {
                name[k] = (char)ost_clamp(codes[k], 0, 127);
            }
            ost_geometry_set_frame(d->reader->geometry, name);
            break;
        }
    }
    return OST_OK;
}

ost_status ost_vtp_read(ost_geometry_reader *reader) {
    OST_SCRATCH(scratch);
    ost_vtk_document d = {.reader = reader, .arena = scratch, .section = -1};
    OST_TRY(ost_vtk_parse(&d));
    OST_TRY(read_frame(&d));
    double totals[OST_VTK_POINTS + 1] = {0}, corner_total = 0;
    for (int i = 0; i < d.piece_count; i++) {
        for (int kind = 0; kind <= OST_VTK_POINTS; kind++) {
            const char *what = kind == OST_VTK_POINTS ? "points" : "cells";
            OST_TRY(ost_geometry_check_count(reader, d.pieces[i].counts[kind], OST_MAX_POINTS, what));
            OST_TRY(ost_geometry_check_count(reader, totals[kind] += d.pieces[i].counts[kind], OST_MAX_POINTS,
                                             what));
        }
    }
    for (int i = 0; i < d.piece_count; i++) {
        OST_TRY(read_piece(&d, &d.pieces[i], totals[OST_POLYGONS] + totals[OST_STRIPS] > 0, &corner_total));
    }
    return OST_OK;
}
