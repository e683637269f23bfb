// The projection of a C-arm. A place in a frame is a vector of its column and row, with z = 0.
#ifndef OST_IMAGING_ANGIO_CAMERA_H
#define OST_IMAGING_ANGIO_CAMERA_H

#include "base/vec3.h"

typedef struct ost_camera {
    ost_vec3 source, axis, right, down; // LPS mm from the isocentre, and unit vectors
    ost_vec3 centre;                    // where the axis meets the frame
    double focal;                       // from the source to the detector, in pixels
    double pixel_mm;                    // at the isocentre
} ost_camera;

// LAO and cranial angles are positive (DICOM PS3.3, C.8.7.5.1.2). The frame is seen from the detector, with
// the head at the top.
ost_camera ost_camera_make(double primary_deg, double secondary_deg, double to_detector_mm,
                           double to_isocentre_mm, double detector_pixel_mm, ost_vec3 centre);

// Moved, and turned about its axis.
ost_camera ost_camera_moved(const ost_camera *camera, ost_vec3 shift, double roll);

// The angle between the axes as lines, from 0 to 90 degrees: opposite views show the same.
double ost_cameras_apart_deg(const ost_camera *a, const ost_camera *b);

// The point nearest to the rays through two places.
ost_vec3 ost_triangulate(const ost_camera *a, ost_vec3 in_a, const ost_camera *b, ost_vec3 in_b);

static inline double ost_pixels_per_mm(const ost_camera *camera, ost_vec3 point) {
    return camera->focal / ost_max(v3_dot(v3_sub(point, camera->source), camera->axis), 1);
}

static inline ost_vec3 ost_project(const ost_camera *camera, ost_vec3 point) {
    ost_vec3 ray = v3_sub(point, camera->source);
    return v3_step(camera->centre, v3(v3_dot(ray, camera->right), v3_dot(ray, camera->down), 0),
                   ost_pixels_per_mm(camera, point));
}

// A unit vector from the source.
static inline ost_vec3 ost_ray(const ost_camera *camera, ost_vec3 place) {
    ost_vec3 off = v3_sub(place, camera->centre);
    return v3_unit(
        v3_step(v3_step(v3_scale(camera->axis, camera->focal), camera->right, off.x), camera->down, off.y));
}

// From mm to the right, down and along the axis, to LPS.
static inline ost_vec3 ost_camera_offset(const ost_camera *camera, ost_vec3 own) {
    return v3_step(v3_step(v3_scale(camera->right, own.x), camera->down, own.y), camera->axis, own.z);
}

// A quarter turn in the frame.
static inline ost_vec3 ost_across(ost_vec3 along) {
    return v3(-along.y, along.x, 0);
}

// The planes through both sources. A point lies in the same one as seen from either view.
typedef struct ost_epipolar {
    ost_vec3 outward, up; // at right angles to the line between the sources
    double reach_mm;      // from that line to the isocentre
} ost_epipolar;

ost_epipolar ost_epipolar_make(const ost_camera *a, const ost_camera *b);

// Which plane a place lies in, as mm above the isocentre.
double ost_epipolar_height(const ost_epipolar *planes, const ost_camera *camera, ost_vec3 place);

// What two views can tell of the second one's true pose: a shift across the epipolar planes, one within them
// that changes its magnification, and a roll in degrees. A shift toward the other source only scales the
// whole scene, so it is taken as none.
enum { OST_POSE_RISE, OST_POSE_DEPTH, OST_POSE_ROLL, OST_POSE_COUNT };

ost_camera ost_camera_corrected(const ost_camera *first, const ost_camera *second,
                                const double pose[OST_POSE_COUNT]);

#endif
