// On a tube's axis the image falls away in both directions across it. So the height is the lesser of those
// two curvatures, less the slope across the tube, which rules out the wall of a chamber and the rim of a
// bone.
#include "imaging/ct/ridges.h"

#include "base/random.h"
#include "base/sort.h"
#include "imaging/ct/resample.h"

#define SPACING_MM 0.6
#define REACH_MM 135.0   // from the heart's middle or an ostium, past the apex
#define FAT_HU (-140.0F) // anything darker counts as fat, so that lung makes no ridge of the tissue beside it
#define NOISE_MULTIPLE 2.6
#define LEAST_HEIGHT 0.025 // of the blood's level: a lumen of 0.6 mm
#define SLOPE_WEIGHT 0.5F

static int stride_of(const ost_image *image, int axis) {
    return axis == 0 ? 1 : axis == 1 ? image->size[0] : image->size[0] * image->size[1];
}

static bool is_inner(const ost_image *image, const int at[3]) {
    bool is = true;
    for (int a = 0; a < 3; a++) {
        is &= at[a] >= OST_CT_RIDGE_BORDER && at[a] < image->size[a] - OST_CT_RIDGE_BORDER;
    }
    return is;
}

int ost_ct_ridges_voxel(const ost_ct_ridges *ridges, ost_vec3 place) {
    ost_vec3 index = ost_affine_apply(&ridges->to_index, place.x, place.y, place.z);
    int at[3];
    for (int a = 0; a < 3; a++) {
        at[a] = (int)ost_clamp(index.axis[a] + 0.5, 0, 1e6);
    }
    const ost_image *grid = ridges->level;
    return is_inner(grid, at) ? at[0] + grid->size[0] * (at[1] + grid->size[1] * at[2]) : -1;
}

ost_vec3 ost_ct_ridges_place(const ost_ct_ridges *ridges, int voxel) {
    const int *size = ridges->level->size, row = voxel / size[0], slice = row / size[1];
    return ost_affine_apply(&ridges->level->to_patient, voxel % size[0], row % size[1], slice);
}

double ost_ct_ridges_brightness(const ost_ct_ridges *ridges, ost_vec3 place) {
    ost_vec3 index = ost_affine_apply(&ridges->to_index, place.x, place.y, place.z);
    return ost_image_at(ridges->level, (float)index.x, (float)index.y, (float)index.z) / ridges->blood;
}

// Half the second differences, which is how far the middle lies below its flanks, and the slope.
static float height_at(const ost_image *image, int voxel, int reach, float least, ost_vec3 *axis) {
    const int16_t *v = image->values + voxel;
    const int step[] = {reach, reach * stride_of(image, 1), reach * stride_of(image, 2)};
    ost_vec3 rows[3], slope;
    double mean = 0;
    for (int a = 0; a < 3; a++) {
        rows[a].axis[a] = 0.5 * (v[step[a]] + v[-step[a]]) - v[0];
        slope.axis[a] = 0.5 * (v[step[a]] - v[-step[a]]);
        mean += rows[a].axis[a] / 3;
    }
    if (mean > -0.2 * least) {
        return 0;
    }
    double spread = 1e-9;
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3, up = step[a] + step[b], down = step[a] - step[b];
        rows[a].axis[b] = rows[b].axis[a] = 0.125 * (v[up] + v[-up] - v[down] - v[-down]);
        rows[a].axis[a] -= mean;
        spread += (ost_square(rows[a].axis[a]) + 2 * ost_square(rows[a].axis[b])) / 6;
    }
    spread = sqrt(spread);
    double skew = v3_dot(rows[0], v3_cross(rows[1], rows[2])) / (2 * spread * spread * spread);
    float angle = acosf((float)ost_clamp(skew, -1, 1)) / 3;
    double along = 2 * spread * cosf(angle), across = mean + 2 * spread * cosf(angle - 2 * (float)M_PI / 3);
    if (across >= 0) {
        return 0;
    }
    *axis = v3(0, 0, 0);
    for (int a = 0; a < 3; a++) {
        rows[a].axis[a] -= along;
    }
    for (int a = 0; a < 3; a++) {
        ost_vec3 normal = v3_cross(rows[a], rows[(a + 1) % 3]);
        *axis = v3_dot(normal, normal) > v3_dot(*axis, *axis) ? normal : *axis;
    }
    *axis = v3_unit(*axis);
    return (float)(-across - SLOPE_WEIGHT * v3_length(v3_step(slope, *axis, -v3_dot(slope, *axis))));
}

// A coronary artery can have lung on one side, but never on most.
static bool is_in_lung(const ost_ct_ridges *ridges, int voxel, ost_vec3 axis, int level) {
    ost_vec3 place = ost_ct_ridges_place(ridges, voxel), u = v3_perpendicular(axis), v = v3_cross(axis, u);
    const ost_vec3 sides[] = {u, v, v3_scale(u, -1), v3_scale(v, -1)};
    int clear = 0;
    for (int s = 0; s < 4 && clear < 2; s++) {
        clear += ost_ct_scan_at(ridges->scan, v3_step(place, sides[s], 2.5 + level)) > OST_CT_LUNG_HU;
    }
    return clear < 2;
}

ost_ct_ridge ost_ct_ridge_at(const ost_ct_ridges *ridges, int voxel, ost_vec3 *axis) {
    ost_ct_ridge ridge = {.brightness = (float)ridges->level->values[voxel] / ridges->blood};
    ost_vec3 best = {0};
    int best_level = 0;
    for (int l = 0; l < OST_CT_RIDGE_LEVELS; l++) {
        ost_vec3 direction = {0};
        float height = height_at(&ridges->level[l], voxel, l + 1, ridges->least[l], &direction);
        ridge.evidence = fmaxf(ridge.evidence, height / ridges->least[l]);
        if (height / ridges->blood > ridge.height) {
            ridge.height = height / ridges->blood;
            best = direction;
            best_level = l;
        }
    }
    if (ridge.evidence > 0.5F) {
        const ost_affine *map = &ridges->level->to_patient;
        best = v3_unit(v3_sub(ost_affine_apply(map, best.x, best.y, best.z), map->origin));
        if (is_in_lung(ridges, voxel, best, best_level)) {
            return (ost_ct_ridge){0};
        }
        if (axis) {
            *axis = best;
        }
    }
    return ridge;
}

static ost_status measure_noise(ost_ct_ridges *ridges, ost_error *error) {
    enum { DRAWS = 6000 };
    OST_SCRATCH(scratch);
    double *heights = OST_NEW(scratch, double, DRAWS);
    OST_CHECK_MEMORY(scratch, error);
    for (int l = 0; l < OST_CT_RIDGE_LEVELS; l++) {
        const ost_image *level = &ridges->level[l];
        ost_random random = {1};
        int count = 0;
        for (int d = 0; d < DRAWS; d++) {
            int at[3], voxel = 0, step = (l + 1) * stride_of(level, d % 3);
            for (int a = 0; a < 3; a++) {
                at[a] = (int)(ost_random_bits(&random) % level->size[a]);
                voxel += at[a] * stride_of(level, a);
            }
            const int16_t *v = level->values + voxel;
            if (is_inner(level, at) && ridges->level[OST_CT_RIDGE_LEVELS - 1].values[voxel] > 0.8 * FAT_HU) {
                heights[count++] = fabs(0.5 * (v[step] + v[-step]) - v[0]);
            }
        }
        double noise = count ? ost_quantile(heights, count, 0.4) / 0.5244 : 0;
        ridges->least[l] = (float)ost_max(NOISE_MULTIPLE * noise, LEAST_HEIGHT * ridges->blood);
    }
    return OST_OK;
}

ost_status ost_ct_ridges_make(const ost_run *run, ost_arena *arena, const ost_ct_scan *scan, ost_vec3 centre,
                              ost_ct_ridges *ridges) {
    *ridges = (ost_ct_ridges){.scan = scan, .spacing = SPACING_MM * scan->scale};
    // Calcium and metal are cut down to the blood's level, so that they draw no path to themselves.
    ost_ct_resampling how = {centre, REACH_MM * scan->scale, ridges->spacing, FAT_HU,
                             (float)ost_min(1.1 * scan->blood + scan->noise, INT16_MAX)};
    OST_TRY(ost_ct_scan_resample(run, arena, scan, &how, ridges->level));
    int shift = 0;
    while ((int)how.ceiling >> shift > 2000) {
        shift++;
    }
    for (size_t v = 0; shift && v < ost_image_voxel_count(ridges->level); v++) {
        ridges->level->values[v] = (int16_t)(ridges->level->values[v] / (1 << shift));
    }
    ridges->blood = (float)ldexp(scan->blood, -shift);
    ridges->to_index = ost_affine_inverse(&ridges->level->to_patient);
    for (int l = 1; l < OST_CT_RIDGE_LEVELS; l++) {
        OST_TRY(ost_ct_smooth(run, arena, &ridges->level[l - 1], l, &ridges->level[l]));
    }
    return measure_noise(ridges, run->error);
}
