// Brings each frame to a common scale, and finds its vessels.
#include "imaging/angio/view.h"

#define FINEST_PIXEL_MM 0.18 // at the isocentre; finer ones add time and no detail
#define MARGIN_MM 2.0        // beside a shutter
#define BLACK 1.25           // attenuation above the usual, over a wide area, that only a collimator has
#define USUAL_FIELD_MM 150.0
enum { LONGEST_SIDE = 1024, CALIBRATIONS = 3 };

static ost_plane hide_border(ost_arena *arena, const ost_view *view) {
    OST_SCRATCH(scratch);
    double mm = view->stated.pixel_mm;
    ost_plane border = ost_plane_shrink(scratch, &view->shown, view->shrink.x, view->shrink.y),
              calm = ost_plane_blur(scratch, &view->attenuation, 1),
              wide = ost_plane_open(scratch, &calm, (int)(6 / mm));
    for (int i = 0; i < ost_plane_size(&border) && !scratch->failed; i++) {
        int x = i % border.width, y = i / border.width,
            inside = ost_min_int(ost_min_int(x, border.width - 1 - x), ost_min_int(y, border.height - 1 - y));
        double attenuation = inside * mm < MARGIN_MM ? calm.values[i] : wide.values[i];
        border.values[i] =
            inside < 3 || border.values[i] < 0.9 || attenuation > (view->xa.is_logarithmic ? 0.9 : BLACK) ? 1
                                                                                                          : 0;
    }
    arena->failed |= scratch->failed;
    return ost_plane_dilate(arena, &border, (int)ceil(MARGIN_MM / mm));
}

static ost_status trace(ost_arena *arena, ost_view *view, ost_error *error) {
    const ost_xa *xa = &view->xa;
    double coarser = ost_max(xa->pixel_mm[0], xa->pixel_mm[1]),
           magnification = xa->source_detector_mm / xa->source_patient_mm;
    double pixel = coarser * ceil(ost_max(FINEST_PIXEL_MM * magnification / coarser,
                                          ost_max(xa->width, xa->height) / (double)LONGEST_SIDE));
    view->shrink = v3(pixel / xa->pixel_mm[0], pixel / xa->pixel_mm[1], 0);
    view->camera = view->stated = ost_camera_make(
        xa->frames->primary_deg, xa->frames->secondary_deg, xa->source_detector_mm, xa->source_patient_mm,
        pixel, ost_view_place(view, v3((xa->width - 1) / 2.0, (xa->height - 1) / 2.0, 0)));
    ost_plane grey = ost_plane_shrink(arena, &view->grey, view->shrink.x, view->shrink.y);
    view->attenuation = ost_attenuation(arena, xa, &grey);
    OST_CHECK_MEMORY(arena, error);
    ost_plane hidden = hide_border(arena, view);
    OST_CHECK_MEMORY(arena, error);
    return ost_ridges_find(arena, &view->attenuation, &hidden, view->stated.pixel_mm, &view->ridges, error);
}

// The filters need a scale to start from. Only the catheter's width in pixels is kept of that guess.
static ost_status calibrate(ost_arena *arena, double french, ost_view *view, ost_error *error) {
    ost_xa *xa = &view->xa;
    xa->pixel_mm[0] = xa->pixel_mm[1] =
        USUAL_FIELD_MM / xa->width * xa->source_detector_mm / xa->source_patient_mm;
    for (int round = 0; round < CALIBRATIONS; round++) {
        OST_SCRATCH(scratch);
        OST_TRY(trace(scratch, view, error));
        if (view->ridges.catheter_mm == 0) {
            return ost_fail(error, OST_BAD_INPUT,
                            "%s: it shows no catheter to calibrate from; give its ImagerPixelSpacing with "
                            "--pixel-spacing MM",
                            view->name);
        }
        xa->pixel_mm[1] = xa->pixel_mm[0] *= ost_clamp(french / 3 / view->ridges.catheter_mm, 0.6, 1.6);
    }
    view->is_calibrated = true;
    return trace(arena, view, error);
}

ost_status ost_views_trace(ost_run *run, ost_views *views) {
    ost_arena arenas[OST_MOST_VIEWS] = {0};
    ost_error errors[OST_MOST_VIEWS];
    ost_status statuses[OST_MOST_VIEWS] = {0};
#pragma omp parallel for schedule(dynamic) num_threads(ost_run_threads(run))
    for (int v = 0; v < views->count; v++) {
        ost_view *view = &views->at[v];
        statuses[v] = view->unused ? OST_OK
                      : isnan(view->xa.pixel_mm[0])
                          ? calibrate(&arenas[v], run->options.catheter_french, view, &errors[v])
                          : trace(&arenas[v], view, &errors[v]);
    }
    for (int v = 0; v < views->count; v++) {
        ost_arena_adopt(run->arena, &arenas[v]);
    }
    for (int v = 0; v < views->count; v++) {
        if (statuses[v] != OST_OK) {
            return ost_fail(run->error, statuses[v], "%s", errors[v].message);
        }
        for (const ost_hint *hint = views->hints.points;
             hint < views->hints.points + views->hints.point_count; hint++) {
            if (hint->is_in[v] && !views->at[v].unused) {
                ost_ridges_add_mark(run->arena, &views->at[v].ridges,
                                    ost_view_place(&views->at[v], hint->pixel[v]));
            }
        }
        if (views->at[v].is_calibrated) {
            ost_remark_add(run, OST_WARNING, "calibrated_from_catheter",
                           "The pixel spacing of %s, %.3f mm, comes from a catheter of %g French. Lengths "
                           "and diameters may be off by a tenth.",
                           views->at[v].name, views->at[v].xa.pixel_mm[0], run->options.catheter_french);
        }
    }
    OST_CHECK_MEMORY(run->arena, run->error);
    return OST_OK;
}
