#include "anatomy/phantom/heart.h"

#define ATRIAL_SHARE 0.5 // of the ventricles' length
#define TURN_MM 5.0      // over which a vessel takes up a new heading

static ost_vec3 jitter(ost_random *random, ost_vec3 mean, double deviation) {
    for (int a = 0; a < 3; a++) {
        mean.axis[a] += ost_random_normal(random, 0, deviation);
    }
    return mean;
}

ost_heart ost_heart_draw(ost_random *random) {
    double size = ost_random_uniform(random, 0.88, 1.12);
    ost_vec3 apex = v3_unit(jitter(random, v3(0.6, -0.64, -0.48), 0.13)),
             upward = jitter(random, v3(0, 0, 1), 0.15);
    ost_vec3 left = v3_unit(v3_cross(upward, apex)), up = v3_cross(apex, left);
    ost_heart heart = {.centre = jitter(random, v3(15, -150, 120), 10)};
    heart.apex = v3_scale(apex, size * ost_random_uniform(random, 78, 96));
    heart.up = v3_scale(up, size * ost_random_uniform(random, 37, 44));
    heart.left = v3_scale(left, size * ost_random_uniform(random, 46, 54));
    heart.aorta_radius = size * ost_random_uniform(random, 14, 17);
    heart.aorta =
        v3_step(v3_step(v3_step(heart.centre, heart.up, 0.68), heart.apex, -0.2), heart.left, -0.12);
    heart.aorta_axis = v3_unit(v3_step(v3_step(up, apex, -0.45), left, -0.3));
    return heart;
}

ost_vec3 ost_heart_place(const ost_heart *heart, ost_landmark landmark) {
    double angle = landmark.degrees * M_PI / 180,
           height = landmark.level / (landmark.level < 0 ? ATRIAL_SHARE : 1);
    double girth = sqrt(ost_max(1 - height * height, 0));
    return v3_step(
        v3_step(v3_step(heart->centre, heart->apex, landmark.level), heart->up, girth * cos(angle)),
        heart->left, girth * sin(angle));
}

double ost_heart_aorta_depth(const ost_heart *heart, ost_vec3 position) {
    ost_vec3 offset = v3_sub(position, heart->aorta);
    double along = v3_dot(offset, heart->aorta_axis),
           across = v3_length(v3_step(offset, heart->aorta_axis, -along));
    double tube =
        ost_min(OST_ASCENDING_SHARE * heart->aorta_radius - across, ost_min(along, OST_AORTA_MM - along));
    return ost_max(heart->aorta_radius - v3_length(offset), tube);
}

double ost_ellipsoid_height(ost_vec3 offset, const ost_vec3 axes[3], ost_vec3 *normal) {
    ost_vec3 gradient = v3(0, 0, 0);
    double square = 0;
    for (int a = 0; a < 3; a++) {
        double share = v3_dot(offset, axes[a]) / v3_dot(axes[a], axes[a]);
        square += share * share;
        gradient = v3_step(gradient, axes[a], share / v3_dot(axes[a], axes[a]));
    }
    *normal = v3_unit(gradient);
    return square > 0 ? (sqrt(square) - 1) * sqrt(square) / v3_length(gradient) : -v3_length(axes[0]);
}

double ost_heart_height(const ost_heart *heart, ost_vec3 position, ost_vec3 *normal) {
    ost_vec3 offset = v3_sub(position, heart->centre);
    const ost_vec3 axes[] = {v3_scale(heart->apex, v3_dot(offset, heart->apex) < 0 ? ATRIAL_SHARE : 1),
                             heart->up, heart->left};
    return ost_ellipsoid_height(offset, axes, normal);
}

ost_track ost_heart_walk(ost_arena *arena, const ost_heart *heart, const ost_route *route,
                         ost_random *random) {
    ost_track track = {0};
    ost_vec3 at = route->start, heading = route->heading, normal;
    double wavelength = ost_random_uniform(random, 20, 40), phase = ost_random_uniform(random, 0, 2 * M_PI);
    for (int step = 0, via = 0; via < route->count && step * OST_PHANTOM_STEP_MM < route->longest_mm;
         step++) {
        double along = step * OST_PHANTOM_STEP_MM,
               height = ost_heart_height(heart, at, &normal) + route->depth_mm;
        OST_APPEND(arena, track.at, track.count,
                   (ost_station){.position = at, .tangent = heading, .along = along});
        ost_vec3 toward = v3_sub(ost_heart_place(heart, route->via[via]), at);
        toward = v3_step(toward, normal, -v3_dot(toward, normal));
        via += v3_length(toward) < (via + 1 < route->count ? 12 : 5);
        toward = v3_unit(toward);
        // Vessels meander more as they thin.
        double swing = route->tortuosity * ost_min(along / 70, 1),
               wave = 2 * M_PI * along / wavelength + phase;
        ost_vec3 wanted = v3_step(toward, v3_cross(normal, toward), 1.6 * swing * sin(wave));
        wanted = v3_step(wanted, normal, ost_clamp(-height / 9, -0.9, 0.9) + 0.3 * swing * sin(0.7 * wave));
        if (ost_heart_aorta_depth(heart, at) > -6) {
            wanted = v3_step(wanted, v3_unit(v3_sub(at, heart->aorta)),
                             (6 + ost_heart_aorta_depth(heart, at)) / 3);
        }
        heading = v3_unit(v3_lerp(heading, v3_unit(wanted), OST_PHANTOM_STEP_MM / TURN_MM));
        at = v3_step(at, heading, OST_PHANTOM_STEP_MM);
    }
    return track;
}
