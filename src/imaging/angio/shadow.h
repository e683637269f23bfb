// The X-ray shadow of a lumen, as the union of balls along its centerlines.
#ifndef OST_IMAGING_ANGIO_SHADOW_H
#define OST_IMAGING_ANGIO_SHADOW_H

#include "imaging/angio/camera.h"
#include "imaging/angio/plane.h"

typedef struct ost_ball {
    ost_vec3 centre;
    double radius;
    double density; // attenuation per mm
    ost_vec3 slip;  // pixels by which its shadow is moved
} ost_ball;

typedef struct ost_balls {
    int count;
    ost_ball *at; // [count]
} ost_balls;

// Adds balls from `from` up to `to`, close enough to make a smooth tube.
void ost_balls_add_tube(ost_arena *arena, ost_balls *balls, const ost_ball *from, const ost_ball *to);

// The attenuation along the ray through each pixel's centre. Vessels that cross add up; where they join, the
// shared lumen counts once.
ost_plane ost_shadow_cast(ost_arena *arena, const ost_balls *balls, const ost_camera *camera, int width,
                          int height);

#endif
