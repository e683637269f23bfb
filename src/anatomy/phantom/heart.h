// The shape that a phantom's arteries lie on: an egg with its apex forward, to the left and down.
#ifndef OST_ANATOMY_HEART_H
#define OST_ANATOMY_HEART_H

#include "anatomy/centerline/track.h"
#include "base/random.h"

#define OST_PHANTOM_STEP_MM 0.3
#define OST_AORTA_MM 32.0        // of ascending aorta
#define OST_ASCENDING_SHARE 0.85 // of the sinuses' radius

typedef struct ost_heart {
    ost_vec3 centre;            // of the groove between atria and ventricles
    ost_vec3 apex, up, left;    // axes, each as long as the heart is that way
    ost_vec3 aorta, aorta_axis; // the middle of the sinuses, and a unit vector up the ascending aorta
    double aorta_radius;
} ost_heart;

// A place on the heart. The angle is 0 at the top, 90 on the obtuse margin, 180 at the crux and -90 on the
// acute margin. The level is 0 in the groove and 1 at the apex.
typedef struct ost_landmark {
    double degrees, level;
} ost_landmark;

typedef struct ost_route {
    ost_vec3 start, heading;
    int count;
    ost_landmark via[8];
    double longest_mm;
    double depth_mm;   // below the surface, for a septal branch
    double tortuosity; // the largest angle of its meander, in radians
} ost_route;

ost_heart ost_heart_draw(ost_random *random);
ost_vec3 ost_heart_place(const ost_heart *heart, ost_landmark landmark);

// Roughly the height above the surface, and the direction in which it grows.
double ost_heart_height(const ost_heart *heart, ost_vec3 position, ost_vec3 *normal);
double ost_ellipsoid_height(ost_vec3 offset, const ost_vec3 axes[3], ost_vec3 *normal);

// Positive inside the aorta.
double ost_heart_aorta_depth(const ost_heart *heart, ost_vec3 position);

// A smooth track over the heart, with stations OST_PHANTOM_STEP_MM apart and no radii.
ost_track ost_heart_walk(ost_arena *arena, const ost_heart *heart, const ost_route *route,
                         ost_random *random);

#endif
