// From paths to one frame of each view, with all of its geometry or a request for what is missing.
#include "imaging/angio/view.h"
#include "io/file.h"
#include "io/format.h"
#include "io/picture.h"
#include "io/table.h"
#include "io/text.h"

#include <string.h>
#include <sys/stat.h>

enum { SHORTEST_SIDE = 128 };
enum { PRIMARY, SECONDARY, TO_DETECTOR, TO_PATIENT, SPACING, QUANTITIES };

static const struct {
    const char *column, *tag;
    double low, high;
} quantities[] = {{"primary_angle_deg", "PositionerPrimaryAngle", -185, 185},
                  {"secondary_angle_deg", "PositionerSecondaryAngle", -90, 90},
                  {"source_to_detector_mm", "DistanceSourceToDetector", 500, 2000},
                  {"source_to_patient_mm", "DistanceSourceToPatient", 300, 1500},
                  {"pixel_spacing_mm", "ImagerPixelSpacing", 0.04, 1.5}};

static const char *base_name(const char *path) {
    for (const char *c = path; *c; c++) {
        path = *c == '/' || *c == '\\' ? c + 1 : path;
    }
    return path;
}

// The geometry file's row for a view names its file, or gives its number. -1 if there is none.
static ost_status find_row(const ost_table *table, const ost_views *views, const ost_view *view, int *found,
                           ost_error *error) {
    *found = -1;
    for (int row = 0; table && row < ost_table_row_count(table); row++) {
        const char *file = ost_table_text(table, row, ost_table_column(table, "file"));
        bool is_named = ost_same_text(base_name(file), base_name(view->path));
        if (!is_named && strcmp(file, view->name + strlen("view ")) != 0) {
            continue;
        }
        bool is_shared = *found >= 0;
        for (const ost_view *other = views->at; other < views->at + views->count; other++) {
            is_shared |= is_named && other != view && ost_same_text(base_name(other->path), base_name(file));
        }
        if (is_shared) {
            return ost_bad_file(error, views->geometry_path,
                                "line %d is not the only match for %s; give each view one row, with its "
                                "number under \"file\"",
                                ost_table_line(table, row), view->name);
        }
        *found = row;
    }
    return OST_OK;
}

static ost_status complete_geometry(ost_run *run, const ost_table *table, const ost_views *views,
                                    ost_view *view) {
    ost_xa *xa = &view->xa;
    double *values[] = {&xa->frames->primary_deg, &xa->frames->secondary_deg, &xa->source_detector_mm,
                        &xa->source_patient_mm, xa->pixel_mm};
    char missing[400] = "";
    int row;
    OST_TRY(find_row(table, views, view, &row, run->error));
    if (isnan(xa->pixel_mm[0]) && run->options.pixel_spacing_mm > 0) {
        xa->pixel_mm[0] = xa->pixel_mm[1] = run->options.pixel_spacing_mm;
    }
    for (int q = 0; q < QUANTITIES; q++) {
        int column = row < 0 ? -1 : ost_table_column(table, quantities[q].column);
        if (column >= 0 && ost_table_text(table, row, column)[0]) {
            OST_TRY(ost_table_number(table, row, column, values[q], run->error));
            xa->pixel_mm[1] = q == SPACING ? xa->pixel_mm[0] : xa->pixel_mm[1];
        }
        if (*values[q] < quantities[q].low || *values[q] > quantities[q].high) {
            return ost_bad_file(run->error, view->name,
                                "its %s is %g, and must be from %g to %g; give %s in a --geometry file",
                                quantities[q].tag, *values[q], quantities[q].low, quantities[q].high,
                                quantities[q].column);
        }
        if (isnan(*values[q]) && (q != SPACING || run->options.catheter_french == 0)) {
            ost_text_append(missing, sizeof missing, "%s%s (%s)", missing[0] ? ", " : "", quantities[q].tag,
                            quantities[q].column);
        }
    }
    if (missing[0]) {
        return ost_bad_file(
            run->error, view->name, "it lacks %s; give that in its row of a --geometry file%s", missing,
            isnan(xa->pixel_mm[0])
                ? ". The pixel spacing can also come from --pixel-spacing MM, or from --catheter FRENCH"
                : "");
    }
    if (xa->source_patient_mm >= xa->source_detector_mm) {
        return ost_bad_file(run->error, view->name,
                            "its DistanceSourceToPatient of %g mm is not less than its "
                            "DistanceSourceToDetector of %g mm; correct them in a --geometry file",
                            xa->source_patient_mm, xa->source_detector_mm);
    }
    return OST_OK;
}

static ost_status load(ost_run *run, const ost_table *table, ost_views *views, int index) {
    OST_SCRATCH(scratch);
    ost_view *view = &views->at[index];
    ost_xa xa;
    OST_TRY(view->is_dicom ? ost_xa_read(run, scratch, view->path, view->name, &xa)
                           : ost_picture_read(scratch, view->path, view->name, &xa, run->error));
    if (xa.width < SHORTEST_SIDE || xa.height < SHORTEST_SIDE) {
        return ost_bad_file(run->error, view->name,
                            "it has %d by %d pixels, and a frame needs at least %d each way", xa.width,
                            xa.height, SHORTEST_SIDE);
    }
    if (xa.is_flipped) {
        return ost_bad_file(
            run->error, view->name,
            "its picture was mirrored or turned, so its angles do not hold; export the run as it was taken");
    }
    int hinted = views->hints.frame[index];
    if (hinted > xa.frame_count) {
        return ost_bad_file(run->error, view->name, "the hints ask for frame %d, and it has %d", hinted,
                            xa.frame_count);
    }
    OST_TRY(ost_frame_choose(run, &xa, view));
    view->frame = hinted ? hinted - 1 : view->frame;
    view->grey = ost_frame_plane(run->arena, &xa, view->frame);
    view->shown = ost_plane_new(run->arena, xa.width, xa.height);
    view->xa = xa;
    view->xa.frames = ost_arena_copy(run->arena, &xa.frames[view->frame], sizeof *xa.frames);
    view->xa.path = view->path;
    view->xa.values = NULL, view->xa.is_shown = NULL, view->xa.r_wave_ms = NULL;
    OST_CHECK_MEMORY(run->arena, run->error);
    for (int i = 0; i < xa.width * xa.height; i++) {
        view->shown.values[i] = !xa.is_shown || xa.is_shown[i] ? 1 : 0;
    }
    return complete_geometry(run, table, views, view);
}

static ost_status add_view(ost_run *run, ost_views *views, const char *path) {
    if (views->count == OST_MOST_VIEWS) {
        return ost_fail(run->error, OST_BAD_INPUT,
                        "there are over %d runs; name those of the artery to study", OST_MOST_VIEWS);
    }
    ost_view *view = &views->at[views->count++];
    snprintf(view->name, sizeof view->name, "view %d", views->count);
    view->path = path;
    view->is_dicom = ost_is_dicom(path);
    return ost_input_checksum(run->arena, path, &view->checksum, run->error);
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static ost_status add_folder(ost_run *run, ost_views *views, const char *folder) {
    ost_xa *runs;
    int count;
    OST_TRY(ost_xa_list(run, run->arena, folder, &runs, &count));
    if (count == 0) {
        return ost_fail(run->error, OST_BAD_INPUT,
                        "the folder has no XA DICOM runs; PNG and JPEG frames are named one by one");
    }
    for (int r = 0; r < count; r++) {
        if (runs[r].study != runs[0].study) {
            return ost_fail(
                run->error, OST_BAD_INPUT,
                "the folder has runs of more than one study; give one study's folder, or name the runs");
        }
        OST_TRY(add_view(run, views, runs[r].path));
    }
    return OST_OK;
}

// Without --geometry, a geometry.csv beside the first frame or in the folder serves.
static ost_status read_geometry(ost_run *run, const char *first, ost_views *views, ost_table **table) {
    const char *beside = is_folder(first) ? ost_arena_format(run->arena, "%s/geometry.csv", first)
                                          : ost_arena_format(run->arena, "%.*sgeometry.csv",
                                                             (int)(base_name(first) - first), first);
    OST_CHECK_MEMORY(run->arena, run->error);
    struct stat status;
    views->geometry_path = run->options.geometry[0]     ? run->options.geometry
                           : stat(beside, &status) == 0 ? beside
                                                        : NULL;
    return views->geometry_path ? ost_table_read(run->arena, views->geometry_path,
                                                 (const char *const[]){"file", NULL}, table, run->error)
                                : OST_OK;
}

static ost_status check_hints(ost_run *run, const ost_views *views, int index) {
    const ost_view *view = &views->at[index];
    const ost_hints *hints = &views->hints;
    if (hints->checksum[index][0] && strcmp(hints->checksum[index], view->checksum) != 0) {
        return ost_bad_file(run->error, run->options.hints,
                            "it was made on another file than %s; give the same views in the same order",
                            view->name);
    }
    for (int p = 0; p < hints->point_count && !view->unused; p++) {
        ost_vec3 pixel = hints->points[p].pixel[index];
        if (!ost_plane_holds(&view->grey, pixel)) {
            return ost_bad_file(run->error, run->options.hints,
                                "points, entry %d: (%g, %g) is outside the %d by %d pixels of %s", p + 1,
                                pixel.x, pixel.y, view->xa.width, view->xa.height, view->name);
        }
    }
    return OST_OK;
}

// A study's folder may hold runs that are of no use, so long as two are left.
static ost_status load_all(ost_run *run, const ost_table *table, bool may_pass_over, ost_views *views) {
    int usable = 0;
    const char *complaint = NULL;
    for (int v = 0; v < views->count; v++) {
        ost_error problem, *error = run->error;
        OST_TRY(ost_run_progress(run, "frames", (double)v / views->count));
        run->error = &problem;
        ost_status status = load(run, table, views, v);
        run->error = error;
        if (status != OST_OK &&
            (status != OST_BAD_INPUT || !may_pass_over || views->hints.frame[v] ||
             strncmp(problem.message, views->at[v].name, strlen(views->at[v].name)) != 0)) {
            return ost_fail(error, status, "%s", problem.message);
        }
        if (status != OST_OK) {
            complaint = views->at[v].unused = ost_arena_format(run->arena, "%s", problem.message);
            OST_CHECK_MEMORY(run->arena, error);
        }
        usable += status == OST_OK;
        OST_TRY(check_hints(run, views, v));
    }
    return usable >= 2 ? OST_OK : ost_fail(run->error, OST_BAD_INPUT, "%s", complaint);
}

ost_status ost_views_read(ost_run *run, const char *const *paths, int path_count, ost_views *views) {
    ost_table *table = NULL;
    for (int p = 0; p < path_count; p++) {
        OST_TRY((is_folder(paths[p]) ? add_folder : add_view)(run, views, paths[p]));
    }
    if (views->count < 2) {
        return ost_fail(
            run->error, OST_BAD_INPUT,
            "there is only one view, and a tree needs two of the same artery from different angles");
    }
    if (run->options.hints[0]) {
        OST_TRY(ost_hints_read(run->options.hints, views->count, &views->hints, run->error));
    }
    OST_TRY(read_geometry(run, paths[0], views, &table));
    return load_all(run, table, is_folder(paths[0]), views);
}
