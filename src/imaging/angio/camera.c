#include "imaging/angio/camera.h"

#define RADIANS (M_PI / 180)

ost_camera ost_camera_make(double primary_deg, double secondary_deg, double to_detector_mm,
                           double to_isocentre_mm, double detector_pixel_mm, ost_vec3 centre) {
    double primary = primary_deg * RADIANS, secondary = secondary_deg * RADIANS;
    ost_vec3 axis = v3(sin(primary) * cos(secondary), -cos(primary) * cos(secondary), sin(secondary)),
             right = v3(cos(primary), sin(primary), 0);
    return (ost_camera){.source = v3_scale(axis, -to_isocentre_mm),
                        .axis = axis,
                        .right = right,
                        .down = v3_cross(right, axis),
                        .centre = centre,
                        .focal = to_detector_mm / detector_pixel_mm,
                        .pixel_mm = detector_pixel_mm * to_isocentre_mm / to_detector_mm};
}

ost_camera ost_camera_moved(const ost_camera *camera, ost_vec3 shift, double roll) {
    ost_camera moved = *camera;
    moved.source = v3_add(camera->source, shift);
    moved.right = v3_step(v3_scale(camera->right, cos(roll)), camera->down, sin(roll));
    moved.down = v3_step(v3_scale(camera->down, cos(roll)), camera->right, -sin(roll));
    return moved;
}

double ost_cameras_apart_deg(const ost_camera *a, const ost_camera *b) {
    return acos(ost_min(fabs(v3_dot(a->axis, b->axis)), 1)) / RADIANS;
}

ost_vec3 ost_triangulate(const ost_camera *a, ost_vec3 in_a, const ost_camera *b, ost_vec3 in_b) {
    ost_vec3 u = ost_ray(a, in_a), v = ost_ray(b, in_b), between = v3_sub(b->source, a->source);
    double cosine = v3_dot(u, v), sine2 = ost_max(1 - cosine * cosine, 1e-6);
    double along_u = (v3_dot(between, u) - cosine * v3_dot(between, v)) / sine2,
           along_v = (cosine * v3_dot(between, u) - v3_dot(between, v)) / sine2;
    return v3_lerp(v3_step(a->source, u, along_u), v3_step(b->source, v, along_v), 0.5);
}

ost_epipolar ost_epipolar_make(const ost_camera *a, const ost_camera *b) {
    ost_vec3 baseline = v3_unit(v3_sub(b->source, a->source)),
             outward = v3_step(v3_scale(a->source, -1), baseline, v3_dot(a->source, baseline));
    return (ost_epipolar){v3_unit(outward), v3_cross(baseline, v3_unit(outward)), v3_length(outward)};
}

double ost_epipolar_height(const ost_epipolar *planes, const ost_camera *camera, ost_vec3 place) {
    ost_vec3 ray = ost_ray(camera, place);
    return planes->reach_mm * atan2(v3_dot(ray, planes->up), v3_dot(ray, planes->outward));
}

ost_camera ost_camera_corrected(const ost_camera *first, const ost_camera *second,
                                const double pose[OST_POSE_COUNT]) {
    ost_epipolar planes = ost_epipolar_make(first, second);
    return ost_camera_moved(
        second, v3_step(v3_scale(planes.up, pose[OST_POSE_RISE]), planes.outward, pose[OST_POSE_DEPTH]),
        pose[OST_POSE_ROLL] * RADIANS);
}
