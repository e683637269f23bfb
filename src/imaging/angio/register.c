// Places a further view by shifting its camera, as a moved table would, until the tree lies on its ridges.
#include "imaging/angio/angio.h"

#define MOST_SHIFT_MM 60.0
#define FAR_MM 10.0 // distances count up to this
#define NEAR_MM 3.0 // and up to this in the search, so that vessels that the view lacks do not pull

// To the nearest ridge that is surely a vessel, in mm.
static ost_plane map_distances(ost_arena *arena, const ost_ridges *ridges) {
    ost_plane map = ost_plane_new(arena, ridges->darkness.width, ridges->darkness.height);
    for (int i = 0; i < ost_plane_size(&map) && !arena->failed; i++) {
        map.values[i] = FAR_MM;
    }
    for (const ost_ridge_point *point = ridges->points;
         point < ridges->points + ridges->count && !arena->failed; point++) {
        double reach = FAR_MM / ridges->pixel_mm, half = 0.6 * OST_RIDGE_STEP_MM / ridges->pixel_mm;
        ost_vec3 from = v3_step(point->place, point->along, -half),
                 to = v3_step(point->place, point->along, half);
        for (int y = (int)ost_max(point->place.y - reach, 0);
             point->worth > 0.3 && y < ost_min(point->place.y + reach, map.height); y++) {
            for (int x = (int)ost_max(point->place.x - reach, 0);
                 x < ost_min(point->place.x + reach, map.width); x++) {
                ost_vec3 place = v3(x, y, 0);
                float *value = &map.values[y * map.width + x];
                *value = (float)ost_min(
                    *value, ridges->pixel_mm *
                                v3_distance(place, v3_lerp(from, to, v3_along_segment(place, from, to))));
            }
        }
    }
    return map;
}

// `shift` is along the camera's own axes. What falls outside the frame counts only in the search.
static double mean_distance(const ost_model_tree *model, const ost_view *view, const ost_plane *map,
                            ost_vec3 shift, double most, int stride) {
    const ost_camera *stated = &view->stated;
    ost_camera camera = ost_camera_moved(stated, ost_camera_offset(stated, shift), 0);
    double sum = most, count = 1;
    for (const ost_limb *limb = model->limbs; limb < model->limbs + model->limb_count; limb++) {
        for (int k = 0; k < limb->count; k += stride) {
            ost_vec3 place = ost_project(&camera, limb->at[k].position);
            bool is_seen = ost_plane_holds(map, place),
                 counts = !limb->at[k].is_catheter && (is_seen || most < FAR_MM);
            sum += !counts ? 0 : is_seen ? ost_min(ost_plane_at(map, place), most) : 0.7 * most;
            count += counts;
        }
    }
    return sum / count;
}

double ost_view_register(ost_arena *scratch, const ost_model_tree *model, ost_view *view) {
    enum { STEPS = 30 };
    ost_plane map = map_distances(scratch, &view->ridges);
    if (scratch->failed) {
        return NAN;
    }
    ost_vec3 best = {0};
    double least = INFINITY;
    for (int down = -STEPS; down <= STEPS; down++) {
        for (int right = -STEPS; right <= STEPS; right++) {
            ost_vec3 shift = v3_scale(v3(right, down, 0), MOST_SHIFT_MM / STEPS);
            double distance = mean_distance(model, view, &map, shift, 2 * NEAR_MM, 10);
            best = distance < least ? shift : best;
            least = ost_min(least, distance);
        }
    }
    for (int round = 0; round < 40; round++) {
        least = mean_distance(model, view, &map, best, NEAR_MM, 2);
        for (int way = 0; way < 6; way++) {
            ost_vec3 shift = best;
            shift.axis[way / 2] += (way & 1 ? 1 : -1) * (way / 2 == 2 ? 10 : 1) * pow(0.9, round);
            double distance = mean_distance(model, view, &map, shift, NEAR_MM, 2);
            best = distance < least ? shift : best;
            least = ost_min(least, distance);
        }
    }
    view->camera = ost_camera_moved(&view->stated, ost_camera_offset(&view->stated, best), 0);
    return mean_distance(model, view, &map, best, FAR_MM, 1);
}
