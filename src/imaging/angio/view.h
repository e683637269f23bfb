// One frame of each run, with its geometry and its vessels.
#ifndef OST_IMAGING_ANGIO_VIEW_H
#define OST_IMAGING_ANGIO_VIEW_H

#include "imaging/angio/camera.h"
#include "imaging/angio/hints.h"
#include "imaging/angio/ridges.h"
#include "io/xa.h"

enum { OST_THUMBNAIL = 96 }; // pixels across

typedef struct ost_view {
    char name[20]; // "view 1"
    const char *path, *checksum;
    const char *unused; // why it cannot be used, or NULL
    bool is_dicom, is_calibrated;
    ost_xa xa;             // with only the chosen frame's angles, and no values
    int frame;             // from 0
    ost_plane *thumbnails; // [xa.frame_count]

    ost_plane grey, shown; // as in the file
    ost_vec3 shrink;       // the file's pixels to one of those below
    ost_plane attenuation;
    ost_camera stated, camera; // before and after the correction
    ost_ridges ridges;
} ost_view;

typedef struct ost_views {
    int count;
    ost_view at[OST_MOST_VIEWS];
    ost_hints hints;
    const char *geometry_path; // or NULL
} ost_views;

// Reads runs, frames and folders of runs, with the run's geometry file and hints.
ost_status ost_views_read(ost_run *run, const char *const *paths, int path_count, ost_views *views);

// Sets the camera and finds the ridges of each view that can be used.
ost_status ost_views_trace(ost_run *run, ost_views *views);

// Of one frame.
ost_plane ost_frame_plane(ost_arena *arena, const ost_xa *xa, int frame);

// Minus the logarithm of the beam's intensity, up to a factor and a constant.
ost_plane ost_attenuation(ost_arena *arena, const ost_xa *xa, const ost_plane *grey);

// Sets the thumbnails, and as the frame a well-filled one at the end of diastole.
ost_status ost_frame_choose(ost_run *run, const ost_xa *xa, ost_view *view);

static inline ost_vec3 ost_view_place(const ost_view *view, ost_vec3 pixel) {
    return v3((pixel.x + 0.5) / view->shrink.x - 0.5, (pixel.y + 0.5) / view->shrink.y - 0.5, 0);
}

static inline ost_vec3 ost_view_pixel(const ost_view *view, ost_vec3 place) {
    return v3((place.x + 0.5) * view->shrink.x - 0.5, (place.y + 0.5) * view->shrink.y - 0.5, 0);
}

#endif
