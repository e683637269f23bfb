// A simulated contrast CT of a phantom: organs and tubes painted on a fine grid, then a scanner's blur and
// noise.
#ifndef OST_ANATOMY_SCAN_H
#define OST_ANATOMY_SCAN_H

#include "anatomy/phantom/phantom.h"
#include "io/image.h"

// Draws from the seed each setting of the scan that is left at "auto", and records it in the run's options.
// `mask` is the phantom's, and moves onto the image's grid.
ost_status ost_phantom_scan(ost_run *run, const ost_phantom *phantom, ost_mask *mask, ost_image *image);

// The rest is shared by the simulator's files. Values are in Hounsfield units.

enum { OST_BLOOD_HU = 45, OST_WALL_HU = 60, OST_MAX_ORGANS = 96 };

typedef enum ost_organ_shape {
    OST_ORGAN_CAPSULE,
    OST_ORGAN_ELLIPSOID,
    OST_ORGAN_HEART,
    OST_ORGAN_AORTA
} ost_organ_shape;

typedef struct ost_organ {
    ost_organ_shape shape;
    double value;
    ost_vec3 centre, axes[3]; // a capsule runs from `centre` to axes[0]
    double margin_mm;         // added all round: a capsule's radius
    double buried_mm;         // if not 0, only the part this far under the heart's surface
} ost_organ;

// In the order of painting, over lung. The last is the blood of the aorta.
typedef struct ost_chest {
    const ost_heart *heart;
    double myocardium;
    int count;
    ost_organ organs[OST_MAX_ORGANS];
} ost_chest;

void ost_chest_draw(const ost_phantom *phantom, double contrast, ost_random *random, ost_chest *chest);

// Roughly the distance inside its boundary.
double ost_organ_depth(const ost_chest *chest, const ost_organ *organ, ost_vec3 position);

// Tubes of one material, in the order of painting.
typedef enum ost_layer {
    OST_LAYER_VEINS,
    OST_LAYER_CLEARANCE, // takes the contrast out of whatever an artery would otherwise open into
    OST_LAYER_WALL,
    OST_LAYER_CALCIUM,
    OST_LAYER_STRUTS,
    OST_LAYER_LUMEN,
    OST_LAYER_COUNT
} ost_layer;

// By the run's calcium and struts. Only points and vessels are filled.
void ost_layers_draw(ost_arena *arena, const ost_options *options, const ost_phantom *phantom,
                     ost_random *random, ost_tree layers[OST_LAYER_COUNT]);

// The scanner: blurs `sharp`, whose slices are a whole number of times finer than the image's, and adds
// noise. `drawn_blur_mm` is the standard deviation of the blur that `sharp` has already. `sharp` is
// overwritten.
ost_status ost_scanner_acquire(ost_run *run, ost_random *random, float *sharp, int parts,
                               double drawn_blur_mm, ost_image *image);

#endif
