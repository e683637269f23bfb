// Paints the chest and its tubes brick by brick. An edge is a ramp one voxel wide, so partial volumes are
// kept.
#include "anatomy/phantom/scan.h"

#include "anatomy/lumen/tubes.h"

#define FIELD_MM 189.4  // 512 pixels of 0.37 mm
#define HEIGHT_MM 137.5 // 275 slices of 0.5 mm
#define ROOM_MM 14.0    // round the arteries
#define FINEST_MM 0.5   // slices are painted no further apart than this
#define MOST_VOXELS 4e8
enum { LUNG_HU = -850, STRUT_HU = 1500, BRICK_VOXELS = OST_BRICK * OST_BRICK * OST_BRICK };

typedef struct scene {
    ost_lattice lattice;
    double ramp_mm;
    ost_chest chest;
    ost_field fields[OST_LAYER_COUNT];
    double values[OST_LAYER_COUNT];
    double fading; // of the arteries' iodine, for each mm from the aorta
} scene;

static void draw_settings(ost_options *options, ost_random *random) {
    // All are drawn, so that giving one leaves the others as they were.
    double contrast = ost_random_uniform(random, 250, 700), noise = ost_random_uniform(random, 12, 45);
    double blur = ost_random_uniform(random, 0.7, 1.25), veins = ost_random_uniform(random, 0.2, 0.75);
    double calcium = ost_random_uniform(random, -3, 9), step = ost_random_uniform(random, -2.5, 1.5);
    options->contrast_hu = options->contrast_hu > 0 ? options->contrast_hu : round(contrast);
    options->noise_hu = options->noise_hu >= 0 ? options->noise_hu : round(noise);
    options->blur_mm = options->blur_mm > 0 ? options->blur_mm : round(100 * blur) / 100;
    options->vein_share = options->vein_share >= 0 ? options->vein_share : round(100 * veins) / 100;
    options->calcium = options->calcium >= 0 ? options->calcium : (int)ost_max(calcium, 0);
    options->step_mm = options->step_mm >= 0 ? options->step_mm : step > 0.5 ? round(10 * step) / 10 : 0;
}

// A usual field of view about the mask, grown if the arteries need more.
static void frame(const ost_options *options, const ost_heart *heart, ost_mask *mask, ost_image *image) {
    const double spacing[] = {options->pixel_mm, options->pixel_mm, options->slice_mm};
    int low[3] = {OST_MAX_MASK_SIDE, OST_MAX_MASK_SIDE, OST_MAX_MASK_SIDE}, high[3] = {0}, shift[3];
    for (int n = 0; n < 3 * mask->voxel_count; n++) {
        low[n % 3] = ost_min_int(low[n % 3], mask->voxels[n / 3].index[n % 3]);
        high[n % 3] = ost_max_int(high[n % 3], mask->voxels[n / 3].index[n % 3]);
    }
    high[2] = ost_max_int(
        high[2], (int)((heart->aorta.z + heart->aorta_radius - mask->to_patient.origin.z) / spacing[2]));
    for (int a = 0; a < 3; a++) {
        int usual = (int)round((a < 2 ? FIELD_MM : HEIGHT_MM) / spacing[a]), extent = high[a] - low[a] + 1;
        image->size[a] = mask->size[a] = ost_max_int(usual, extent + (int)(ROOM_MM / spacing[a]));
        shift[a] = (image->size[a] - extent) / 2 - low[a];
    }
    for (int n = 0; n < 3 * mask->voxel_count; n++) {
        mask->voxels[n / 3].index[n % 3] += shift[n % 3];
    }
    mask->to_patient.origin = ost_affine_apply(&mask->to_patient, -shift[0], -shift[1], -shift[2]);
    image->to_patient = mask->to_patient;
    image->has_orientation = true;
}

static float cover(const scene *view, double depth) {
    return (float)ost_clamp(0.5 + depth / view->ramp_mm, 0, 1);
}

static ost_vec3 voxel_position(const scene *view, const int origin[3], int n) {
    int i = n % OST_BRICK, j = n / OST_BRICK % OST_BRICK, k = n / OST_BRICK / OST_BRICK;
    return ost_affine_apply(&view->lattice.to_patient, origin[0] + i, origin[1] + j, origin[2] + k);
}

// Organs `first` to `end` - 1. Those under one that fills the brick are skipped.
static void paint_organs(const scene *view, const int origin[3], int first, int end, float *values) {
    ost_vec3 corner = voxel_position(view, origin, 0),
             opposite = voxel_position(view, origin, BRICK_VOXELS - 1);
    ost_vec3 centre = v3_lerp(corner, opposite, 0.5);
    double reach = 1.15 * v3_distance(corner, centre) + view->ramp_mm; // depths are not exact distances
    int crossing[OST_MAX_ORGANS], count = 0;
    for (int o = end - 1; o >= first; o--) {
        double depth = ost_organ_depth(&view->chest, &view->chest.organs[o], centre);
        if (depth > reach) {
            for (int n = 0; n < BRICK_VOXELS; n++) {
                values[n] = (float)view->chest.organs[o].value;
            }
            break;
        }
        crossing[count] = o;
        count += depth > -reach;
    }
    while (count > 0) {
        const ost_organ *organ = &view->chest.organs[crossing[--count]];
        for (int n = 0; n < BRICK_VOXELS; n++) {
            double depth = ost_organ_depth(&view->chest, organ, voxel_position(view, origin, n));
            values[n] += cover(view, depth) * ((float)organ->value - values[n]);
        }
    }
}

static void paint_layer(const scene *view, ost_layer layer, const int origin[3], float *values) {
    const ost_field *field = &view->fields[layer];
    const int *size = field->brick_size;
    if (!field->brick[origin[0] / OST_BRICK +
                      size[0] * (origin[1] / OST_BRICK + size[1] * (origin[2] / OST_BRICK))]) {
        return;
    }
    ost_brick_values depths;
    field->sample(field->source, origin, depths);
    for (int n = 0; n < BRICK_VOXELS; n++) {
        double value = view->values[layer];
        if (layer == OST_LAYER_CLEARANCE) {
            value = ost_min(value, values[n]);
        } else if (layer == OST_LAYER_LUMEN) {
            double from_aorta = -ost_heart_aorta_depth(view->chest.heart, voxel_position(view, origin, n));
            value -= (value - OST_BLOOD_HU) * view->fading * ost_max(from_aorta, 0);
        }
        float depth = depths[n / OST_BRICK / OST_BRICK][n / OST_BRICK % OST_BRICK][n % OST_BRICK];
        values[n] += cover(view, depth) * ((float)value - values[n]);
    }
}

static void paint_brick(const scene *view, const int origin[3], float *sharp) {
    float values[BRICK_VOXELS];
    for (int n = 0; n < BRICK_VOXELS; n++) {
        values[n] = LUNG_HU;
    }
    paint_organs(view, origin, 0, view->chest.count - 1, values);
    for (ost_layer layer = 0; layer < OST_LAYER_COUNT; layer++) {
        paint_layer(view, layer, origin, values);
    }
    paint_organs(view, origin, view->chest.count - 1, view->chest.count, values);
    const int *size = view->lattice.size;
    for (int row = 0; row < OST_BRICK * OST_BRICK; row++) {
        int j = origin[1] + row % OST_BRICK, k = origin[2] + row / OST_BRICK;
        for (int i = 0; j < size[1] && k < size[2] && i < OST_BRICK && origin[0] + i < size[0]; i++) {
            sharp[((size_t)k * size[1] + j) * size[0] + origin[0] + i] = values[row * OST_BRICK + i];
        }
    }
}

static ost_status set_scene(const ost_run *run, ost_arena *arena, const ost_phantom *phantom,
                            ost_random *random, scene *view) {
    const ost_options *options = &run->options;
    ost_chest_draw(phantom, options->contrast_hu, random, &view->chest);
    view->fading = ost_random_uniform(random, 0, 0.002);
    view->values[OST_LAYER_VEINS] =
        OST_BLOOD_HU + options->vein_share * (options->contrast_hu - OST_BLOOD_HU);
    view->values[OST_LAYER_CLEARANCE] = view->chest.myocardium;
    view->values[OST_LAYER_WALL] = ost_random_uniform(random, 20, 90);
    view->values[OST_LAYER_CALCIUM] = options->contrast_hu + ost_random_uniform(random, 250, 1000);
    view->values[OST_LAYER_STRUTS] = STRUT_HU;
    view->values[OST_LAYER_LUMEN] = options->contrast_hu;
    ost_tree *layers = OST_NEW(arena, ost_tree, OST_LAYER_COUNT);
    OST_CHECK_MEMORY(arena, run->error);
    ost_layers_draw(arena, options, phantom, random, layers);
    OST_CHECK_MEMORY(arena, run->error);
    // A ramp of width h adds pi h^2 / 12 to a disc's area.
    for (int p = 0; p < layers[OST_LAYER_LUMEN].point_count; p++) {
        double *area = &layers[OST_LAYER_LUMEN].points[p].area_mm2;
        *area = ost_max(*area - M_PI * ost_square(view->ramp_mm) / 12, *area / 4);
    }
    for (int layer = 0; layer < OST_LAYER_COUNT; layer++) {
        view->fields[layer].lattice = view->lattice;
        OST_TRY(ost_tubes_field(arena, &layers[layer], false, &view->fields[layer], run->error));
    }
    return OST_OK;
}

ost_status ost_phantom_scan(ost_run *run, const ost_phantom *phantom, ost_mask *mask, ost_image *image) {
    OST_SCRATCH(scratch);
    ost_options *options = &run->options;
    ost_random random = {~(uint64_t)options->seed};
    random.state = ost_random_bits(&random);
    draw_settings(options, &random);
    frame(options, &phantom->heart, mask, image);
    const int parts = (int)ceil(options->slice_mm / FINEST_MM);
    if ((double)ost_image_voxel_count(image) * parts > MOST_VOXELS) {
        return ost_fail(run->error, OST_BAD_OPTION,
                        "a CT with --pixel %g and --slice %g is too large; raise either", options->pixel_mm,
                        options->slice_mm);
    }
    scene *view = OST_NEW(scratch, scene, 1);
    float *sharp = OST_NEW(scratch, float, ost_image_voxel_count(image) * parts);
    image->values = OST_NEW(run->arena, int16_t, ost_image_voxel_count(image));
    OST_CHECK_MEMORY(scratch, run->error);
    OST_CHECK_MEMORY(run->arena, run->error);
    view->lattice =
        (ost_lattice){{image->size[0], image->size[1], image->size[2] * parts}, image->to_patient};
    view->lattice.to_patient.step[2].z /= parts;
    view->ramp_mm = ost_lattice_spacing(&view->lattice);
    OST_TRY(set_scene(run, scratch, phantom, &random, view));
    OST_TRY(ost_run_progress(run, "CT", 0));
    const int *size = view->lattice.size;
#pragma omp parallel for schedule(dynamic) num_threads(ost_run_threads(run))
    for (int k = 0; k < size[2]; k += OST_BRICK) {
        for (int j = 0; j < size[1]; j += OST_BRICK) {
            for (int i = 0; i < size[0]; i += OST_BRICK) {
                paint_brick(view, (int[]){i, j, k}, sharp);
            }
        }
    }
    return ost_scanner_acquire(run, &random, sharp, parts, view->ramp_mm / sqrt(12), image);
}
