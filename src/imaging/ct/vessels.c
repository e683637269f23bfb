#include "imaging/ct/vessels.h"

#include "base/random.h"
#include "base/sort.h"

#include <string.h>

#define FOCAL_BLUR_MM 0.3 // of the tube and detector, which finer voxels do not remove

// Noise is correlated over a pixel or two, so it is read from differences across three. Most of those lie
// within one tissue, and the median ignores the rest.
ost_status ost_ct_scan_make(const ost_image *image, ost_ct_scan *scan, ost_error *error) {
    enum { DRAWS = 20000, LAG = 3 };
    OST_SCRATCH(scratch);
    double *differences = OST_NEW(scratch, double, DRAWS);
    OST_CHECK_MEMORY(scratch, error);
    const ost_vec3 *step = image->to_patient.step;
    int across = 2; // slices are axial, unless another axis is clearly the coarsest
    for (int a = 0; a < 2; a++) {
        across = v3_length(step[a]) > 1.3 * v3_length(step[across]) &&
                         v3_length(step[a]) > 1.3 * v3_length(step[1 - a])
                     ? a
                     : across;
    }
    *scan = (ost_ct_scan){
        .image = image,
        .to_index = ost_affine_inverse(&image->to_patient),
        .slice_normal = v3_unit(v3_cross(step[(across + 1) % 3], step[(across + 2) % 3])),
        .blur_mm = {hypot(FOCAL_BLUR_MM, 0.7 * v3_length(step[(across + 1) % 3])),
                    hypot(FOCAL_BLUR_MM, 0.65 * v3_length(step[across]))},
        .scale = 1,
    };
    ost_random random = {1};
    int count = 0, negative = 0, soft = 0;
    for (int d = 0; d < DRAWS && ost_image_voxel_count(image) > LAG; d++) {
        const int16_t *value =
            image->values + ost_random_bits(&random) % (ost_image_voxel_count(image) - LAG);
        negative += value[0] < -20;
        soft += value[0] > 0 && value[0] < 120;
        if (value[0] > OST_CT_LUNG_HU / 2 && (value[0] || value[LAG])) { // zeros are padding
            differences[count++] = fabs((double)value[0] - value[LAG]);
        }
    }
    // A CT has fat or air, unless it is cropped to little but soft tissue. MR has no negative values.
    scan->is_hounsfield = negative > DRAWS / 200 || soft > 0.6 * DRAWS;
    scan->noise = count ? ost_quantile(differences, count, 0.5) / (0.6745 * M_SQRT2) : 0;
    return OST_OK;
}

double ost_ct_scan_margin(const ost_ct_scan *scan, ost_vec3 place) {
    ost_vec3 index = ost_ct_scan_index(scan, place);
    double margin = INFINITY;
    for (int a = 0; a < 3; a++) {
        double voxels = 0.5 + ost_min(index.axis[a], scan->image->size[a] - 1 - index.axis[a]);
        margin = ost_min(margin, voxels * v3_length(scan->image->to_patient.step[a]));
    }
    return margin;
}

ost_vec3 ost_ct_around(ost_vec3 axis, double turn) {
    ost_vec3 u = v3_perpendicular(axis);
    return v3_step(v3_scale(u, cos(2 * M_PI * turn)), v3_cross(axis, u), sin(2 * M_PI * turn));
}

ost_ct_branch ost_ct_branch_along(ost_arena *arena, const ost_vec3 *points, int count, double spacing) {
    double length = 0;
    for (int p = 1; p < count; p++) {
        length += v3_distance(points[p - 1], points[p]);
    }
    ost_ct_branch branch = {.parent = -1, .joint = -1, .count = 2 + (int)(length / spacing)};
    branch.stations = OST_NEW(arena, ost_ct_station, branch.count);
    branch.count = branch.stations ? branch.count : 0;
    double passed = 0;
    for (int s = 0, p = 1; s < branch.count; s++) {
        double wanted = length * s / (branch.count - 1), span = v3_distance(points[p - 1], points[p]);
        while (p < count - 1 && passed + span < wanted) {
            passed += span;
            p++;
            span = v3_distance(points[p - 1], points[p]);
        }
        branch.stations[s].plaque = OST_CT_WALL_MM;
        branch.stations[s].centre =
            v3_lerp(points[p - 1], points[p], (wanted - passed) / ost_max(span, 1e-9));
    }
    ost_ct_branch_aim(&branch);
    return branch;
}

void ost_ct_branch_aim(ost_ct_branch *branch) {
    ost_ct_station *at = branch->stations;
    for (int s = 0; s < branch->count; s++) {
        ost_vec3 sum = v3(0, 0, 1e-9);
        for (int reach = 1; reach <= 3; reach++) {
            sum = v3_add(sum, v3_sub(at[ost_min_int(s + reach, branch->count - 1)].centre,
                                     at[ost_max_int(s - reach, 0)].centre));
        }
        at[s].tangent = v3_unit(sum);
    }
}

int ost_ct_branch_nearest(const ost_ct_branch *branch, ost_vec3 place) {
    int nearest = 0;
    double least = INFINITY;
    for (int s = 0; s < branch->count; s++) {
        ost_vec3 offset = v3_sub(branch->stations[s].centre, place);
        if (v3_dot(offset, offset) < least) {
            least = v3_dot(offset, offset);
            nearest = s;
        }
    }
    return nearest;
}

double ost_ct_branch_calibre(const ost_ct_branch *branch, int first, int end) {
    double radii[64] = {0};
    int count = 0;
    first = ost_max_int(first, 0);
    end = ost_min_int(end, branch->count);
    for (int s = first; s < end; s += 1 + (end - first) / OST_COUNT_OF(radii)) {
        radii[count++] = branch->stations[s].radius;
    }
    return ost_quantile(radii, ost_max_int(count, 1), 0.75);
}

void ost_ct_vessels_measure_distance(ost_ct_vessels *vessels) {
    for (ost_ct_branch *branch = vessels->branches; branch < vessels->branches + vessels->count; branch++) {
        ost_ct_station *at = branch->stations;
        at->distance =
            branch->parent < 0 ? 0 : vessels->branches[branch->parent].stations[branch->joint].distance;
        for (int s = 1; s < branch->count; s++) {
            at[s].distance = at[s - 1].distance + v3_distance(at[s - 1].centre, at[s].centre);
        }
    }
}

void ost_ct_vessels_list_ostia(const ost_ct_vessels *vessels, ost_positions *ostia) {
    ostia->count = 0;
    for (const ost_ct_branch *branch = vessels->branches; branch < vessels->branches + vessels->count;
         branch++) {
        if (branch->parent < 0 && ostia->count < OST_MAX_OSTIA) {
            memcpy(ostia->mm[ostia->count++], branch->stations->centre.axis, sizeof *ostia->mm);
        }
    }
}

void ost_ct_vessels_sweep(ost_ct_vessels *vessels) {
    ost_ct_branch *branches = vessels->branches;
    for (ost_ct_branch *branch = branches; branch < branches + vessels->count; branch++) {
        if (branch->parent >= 0 && branch->joint >= branches[branch->parent].count) {
            branch->count = 0;
        }
    }
    for (int b = vessels->count - 1; b >= 0; b--) {
        if (branches[b].count == 0) {
            vessels->count--;
            for (int later = b; later < vessels->count; later++) {
                branches[later] = branches[later + 1];
                branches[later].parent -= branches[later].parent > b;
            }
        }
    }
}
