// What the CT paper's networks see at a centerline point: a cube of voxels, and where it lies.
#ifndef OST_LEARN_PATCHES_H
#define OST_LEARN_PATCHES_H

#include "anatomy/tree.h"
#include "io/image.h"

enum { OST_PATCH_SIDE = 28, OST_PATCH_VOXELS = OST_PATCH_SIDE * OST_PATCH_SIDE * OST_PATCH_SIDE };

// Fails if the centerlines leave the image, as they do when it is another patient's or in another frame.
ost_status ost_patches_check(const ost_image *image, const char *path, const ost_tree *tree,
                             ost_error *error);

// Copies the 28³ voxels whose middle is nearest to `position` into patch[z][y][x], as they are in the image.
// Outside it, the nearest voxel's value holds.
void ost_patch_cut(const ost_image *image, ost_vec3 position, int16_t *patch);

// The voxels' size along x, y and z, in mm.
static inline ost_vec3 ost_patch_spacing(const ost_image *image) {
    const ost_vec3 *step = image->to_patient.step;
    return v3(v3_length(step[0]), v3_length(step[1]), v3_length(step[2]));
}

// A point's position from its own ostium, in mm.
static inline ost_vec3 ost_patch_offset(const ost_tree *tree, int point) {
    const ost_artery *artery = &tree->arteries[tree->vessels[tree->points[point].vessel].artery];
    return v3_sub(tree->points[point].position, tree->points[artery->first].position);
}

#endif
