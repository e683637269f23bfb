// Finds dark lines with second derivatives of Gaussians that are drawn out along each of 16 directions, so
// that vessels keep their own direction where they cross. Chains follow the crests, strongest first.
#include "imaging/angio/ridges.h"

#include "base/sort.h"
#include "imaging/angio/camera.h"

#include <stdlib.h>

#define WIDEST_MM 11.0 // of vessels side by side; anything wider is background
#define FINEST_MM 0.42 // of the Gaussians, each 1.5 times the last
#define FLOOR 1.7      // deviations of the clutter that a chain must keep above
#define SEED 2.2       // deviations more, for one to start
#define RADIUS_PER_SCALE 1.35
enum { DIRECTIONS = 16, SCALES = 4, TILE = 8, LONGEST_ARM = 400, SHORTEST_CHAIN = 4 };

typedef struct crests {
    ost_ridges *ridges;
    ost_plane strength[DIRECTIONS]; // above the floor, at the best scale
    ost_plane best, scale_mm;       // over all directions
    ost_plane clutter;              // the local share of each scale's deviation
    double deviation[SCALES];
    uint8_t *taken; // [pixel count]: a sum of the two below
} crests;

enum { NO_SEED = 1, IN_LUMEN = 2 };

ost_plane ost_darkness(ost_arena *arena, const ost_plane *attenuation, double pixel_mm) {
    OST_SCRATCH(scratch);
    ost_plane calm = ost_plane_blur(scratch, attenuation, 0.6 / pixel_mm),
              under = ost_plane_open(scratch, &calm, (int)ceil(WIDEST_MM / 2 / pixel_mm));
    arena->failed |= scratch->failed;
    ost_plane darkness = ost_plane_blur(arena, &under, 0.8 / pixel_mm);
    if (!arena->failed) {
        for (int i = 0; i < ost_plane_size(&darkness); i++) {
            darkness.values[i] = attenuation->values[i] - darkness.values[i];
        }
        float level = (float)ost_plane_quantile(&darkness, 0.45);
        for (int i = 0; i < ost_plane_size(&darkness); i++) {
            darkness.values[i] -= level;
        }
    }
    return darkness;
}

static ost_vec3 direction(int index) {
    return v3(cos(index * M_PI / DIRECTIONS), sin(index * M_PI / DIRECTIONS), 0);
}

// Curvature across a direction, less some of the slope, which tells an edge from a line.
static void curve_across(const ost_plane *smooth, ost_vec3 across, double sigma, const ost_plane *out) {
    int w = smooth->width;
    float xx = (float)ost_square(sigma * across.x), yy = (float)ost_square(sigma * across.y),
          xy = (float)(sigma * sigma * across.x * across.y / 2), dx = (float)(sigma * across.x / 4),
          dy = (float)(sigma * across.y / 4), *restrict curve = out->values;
    const float *v = smooth->values;
    for (int i = w + 1, end = ost_plane_size(smooth) - w - 1; i < end; i++) {
        curve[i] = xx * (2 * v[i] - v[i - 1] - v[i + 1]) + yy * (2 * v[i] - v[i - w] - v[i + w]) -
                   xy * (v[i + w + 1] + v[i - w - 1] - v[i + w - 1] - v[i - w + 1]) -
                   fabsf(dx * (v[i + 1] - v[i - 1]) + dy * (v[i + w] - v[i - w]));
    }
}

static void draw_out(const ost_plane *curve, ost_vec3 step, const ost_plane *out) {
    int w = curve->width, near = (int)(lround(step.y) * w + lround(step.x)),
        far = (int)(lround(2 * step.y) * w + lround(2 * step.x));
    const float *v = curve->values;
    float *restrict mean = out->values;
    for (int i = ost_max_int(abs(near), abs(far)), end = ost_plane_size(curve) - i; i < end; i++) {
        mean[i] = 0.26F * v[i] + 0.22F * (v[i - near] + v[i + near]) + 0.15F * (v[i - far] + v[i + far]);
    }
}

// Noise is stronger where less of the beam arrives.
static void map_clutter(ost_arena *scratch, crests *work, const ost_plane *line) {
    double limit = ost_max(-ost_plane_quantile(line, 0.1), 1e-9);
    for (int i = 0; i < ost_plane_size(line); i++) {
        work->clutter.values[i] = (float)ost_min(fabsf(line->values[i]), limit);
    }
    ost_plane coarse = ost_plane_shrink(scratch, &work->clutter, TILE, TILE);
    coarse = ost_plane_blur(scratch, &coarse, 2);
    double usual = scratch->failed ? 1 : ost_max(ost_plane_quantile(&coarse, 0.5), 1e-12);
    for (int y = 0; y < line->height && !scratch->failed; y++) {
        const float *row = coarse.values + (ptrdiff_t)ost_min_int(y / TILE, coarse.height - 1) * coarse.width;
        for (int x = 0, i = y * line->width; x < line->width; x++, i++) {
            work->clutter.values[i] =
                (float)ost_clamp(row[ost_min_int(x / TILE, coarse.width - 1)] / usual, 0.8, 2) +
                1e6F * work->ridges->hidden.values[i];
        }
    }
}

static void keep_stronger(const crests *work, int d, const ost_plane *line, float floor, float scale_mm) {
    float *restrict strength = work->strength[d].values, *restrict best = work->best.values,
                    *restrict scale = work->scale_mm.values;
    const float *restrict value = line->values, *restrict clutter = work->clutter.values;
    for (int i = 0, end = ost_plane_size(line); i < end; i++) {
        float here = value[i] - floor * clutter[i], old = scale[i];
        strength[i] = here > strength[i] ? here : strength[i];
        scale[i] = here > best[i] ? scale_mm : old;
        best[i] = here > best[i] ? here : best[i];
    }
}

static void filter(ost_arena *scratch, crests *work) {
    const ost_plane *darkness = &work->ridges->darkness;
    ost_plane curve = ost_plane_new(scratch, darkness->width, darkness->height),
              line = ost_plane_new(scratch, darkness->width, darkness->height);
    for (int s = 0; s < SCALES; s++) {
        double mm = FINEST_MM * pow(1.5, s), sigma = mm / work->ridges->pixel_mm,
               gain = pow(1.5, -0.3 * s); // or two thin vessels would pass for a wide one
        ost_plane smooth = ost_plane_blur(scratch, darkness, sigma);
        for (int d = 0; d < DIRECTIONS && !scratch->failed; d++) {
            curve_across(&smooth, ost_across(direction(d)), sigma * sqrt(gain), &curve);
            draw_out(&curve, v3_scale(direction(d), (0.45 + 0.45 * mm) / work->ridges->pixel_mm), &line);
            if (d == 0) {
                double spread = (ost_plane_quantile(&line, 0.75) - ost_plane_quantile(&line, 0.25)) / 1.35;
                work->deviation[s] = ost_max(spread, 0.006 * ost_plane_quantile(darkness, 0.995));
            }
            if (d == 0 && s == 0) {
                map_clutter(scratch, work, &line);
            }
            keep_stronger(work, d, &line, (float)(FLOOR * work->deviation[s]), (float)mm);
        }
        ost_arena_drop(scratch, smooth.values);
    }
}

static int pixel_of(const ost_plane *plane, ost_vec3 place) {
    return (int)(place.y + 0.5) * plane->width + (int)(place.x + 0.5);
}

static double strength_at(const crests *work, int heading, ost_vec3 place) {
    return ost_plane_at(&work->strength[(heading % DIRECTIONS + DIRECTIONS) % DIRECTIONS], place);
}

// Moves one step along a crest. False where that ends, or enters another vessel.
static bool advance(const crests *work, ost_vec3 *place, int *heading) {
    double step = OST_RIDGE_STEP_MM / work->ridges->pixel_mm, best = 0;
    ost_vec3 from = *place;
    for (int old = *heading, turn = -2; turn <= 2; turn++) {
        ost_vec3 along = v3_unit(v3_add(direction(old), direction(old + turn)));
        for (int aside = -4; aside <= 4; aside++) {
            ost_vec3 to = v3_step(v3_step(from, along, step), ost_across(along), aside * 0.11 * step);
            double score =
                strength_at(work, old + turn, to) * (1 - 0.025 * turn * turn - 0.006 * aside * aside);
            if (score > best) {
                best = score;
                *place = to;
                *heading = old + turn;
            }
        }
    }
    return best > 0 && ost_plane_holds(&work->best, *place) &&
           !(work->taken[pixel_of(&work->best, *place)] & IN_LUMEN);
}

static bool has_looped(const ost_vec3 *places, int count, ost_vec3 place, double step) {
    for (int i = 0; i < count; i++) {
        if (v3_distance(places[i], place) < 0.8 * step) {
            return true;
        }
    }
    return false;
}

static void take_disc(const crests *work, ost_vec3 centre, double radius, uint8_t mark) {
    for (int y = (int)ost_max(centre.y - radius, 0); y <= ost_min(centre.y + radius, work->best.height - 1);
         y++) {
        for (int x = (int)ost_max(centre.x - radius, 0);
             x <= ost_min(centre.x + radius, work->best.width - 1); x++) {
            work->taken[y * work->best.width + x] |=
                ost_square(x - centre.x) + ost_square(y - centre.y) <= radius * radius ? mark : 0;
        }
    }
}

static void trace(ost_arena *arena, const crests *work, ost_vec3 seed) {
    ost_ridges *ridges = work->ridges;
    ost_vec3 places[2 * LONGEST_ARM + 1];
    int start = 0, ends[] = {LONGEST_ARM, LONGEST_ARM};
    for (int d = 1; d < DIRECTIONS; d++) {
        start = strength_at(work, d, seed) > strength_at(work, start, seed) ? d : start;
    }
    places[LONGEST_ARM] = seed;
    for (int arm = 0; arm < 2; arm++) {
        ost_vec3 place = seed;
        for (int heading = start + arm * DIRECTIONS, n = 0;
             n < LONGEST_ARM && advance(work, &place, &heading) &&
             !has_looped(places + ends[0], ends[1] - ends[0] + 1, place,
                         OST_RIDGE_STEP_MM / ridges->pixel_mm);
             n++) {
            places[ends[arm] += 2 * arm - 1] = place;
        }
    }
    bool is_kept = ends[1] - ends[0] + 1 >= SHORTEST_CHAIN;
    for (int i = ends[0]; i <= ends[1]; i++) {
        double radius =
            RADIUS_PER_SCALE * ost_max(work->scale_mm.values[pixel_of(&work->best, places[i])], FINEST_MM);
        take_disc(work, places[i], (1.1 * radius + 0.4) / ridges->pixel_mm, NO_SEED);
        if (is_kept) {
            ost_vec3 mean =
                v3_lerp(places[ost_max_int(i - 1, ends[0])], places[ost_min_int(i + 1, ends[1])], 0.5);
            take_disc(work, places[i], ost_max(0.75 * radius, 0.7) / ridges->pixel_mm, IN_LUMEN);
            OST_APPEND(arena, ridges->points, ridges->count,
                       (ost_ridge_point){.place = v3_lerp(places[i], mean, 0.5),
                                         .radius_mm = radius,
                                         .worth = ost_plane_at(&work->best, places[i]) / work->deviation[1],
                                         .chain = ridges->chain_count});
        }
    }
    if (is_kept) {
        OST_APPEND(arena, ridges->chains, ridges->chain_count,
                   (ost_chain){ridges->count - 1 - ends[1] + ends[0], ridges->count - 1});
    }
}

static void trace_all(ost_arena *arena, ost_arena *scratch, const crests *work) {
    const float *best = work->best.values;
    int w = work->best.width, count = 0, key_count = 0, *seeds = NULL;
    uint32_t *keys = NULL;
    for (int i = w + 1; i < ost_plane_size(&work->best) - w - 1; i++) {
        double excess = best[i] / (SEED * work->deviation[1] * work->clutter.values[i]);
        if (excess > 1 && best[i] >= best[i - 1] && best[i] > best[i + 1] && best[i] >= best[i - w] &&
            best[i] > best[i + w]) {
            OST_APPEND(scratch, seeds, count, i);
            OST_APPEND(scratch, keys, key_count, (uint32_t)(1e6 / excess));
        }
    }
    const int *order = scratch->failed || count == 0 ? NULL : ost_order_by_key(scratch, keys, count);
    for (int s = 0; order && s < count && work->ridges->count < OST_MOST_RIDGE_POINTS / 2 && !arena->failed;
         s++) {
        int pixel = seeds[order[s]], row = pixel / w;
        if (!work->taken[pixel]) {
            trace(arena, work, v3(pixel % w, row, 0));
        }
    }
}

ost_status ost_ridges_find(ost_arena *arena, const ost_plane *attenuation, const ost_plane *hidden,
                           double pixel_mm, ost_ridges *ridges, ost_error *error) {
    OST_SCRATCH(scratch);
    int width = attenuation->width, height = attenuation->height;
    *ridges = (ost_ridges){pixel_mm, ost_darkness(arena, attenuation, pixel_mm), .hidden = *hidden};
    crests work = {.ridges = ridges,
                   .best = ost_plane_new(scratch, width, height),
                   .scale_mm = ost_plane_new(scratch, width, height),
                   .clutter = ost_plane_new(scratch, width, height),
                   .taken = OST_NEW(scratch, uint8_t, ost_plane_size(attenuation))};
    for (int d = 0; d < DIRECTIONS; d++) {
        work.strength[d] = ost_plane_new(scratch, width, height);
    }
    OST_CHECK_MEMORY(arena, error);
    filter(scratch, &work);
    OST_CHECK_MEMORY(scratch, error);
    trace_all(arena, scratch, &work);
    OST_CHECK_MEMORY(scratch, error);
    OST_CHECK_MEMORY(arena, error);
    ost_ridges_link(arena, ridges);
    OST_CHECK_MEMORY(arena, error);
    return OST_OK;
}
