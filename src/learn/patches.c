#include "learn/patches.h"

#include "io/file.h"

static const double margin_voxels = 2; // a centerline may end just past the last slice

ost_status ost_patches_check(const ost_image *image, const char *path, const ost_tree *tree,
                             ost_error *error) {
    const ost_affine to_index = ost_affine_inverse(&image->to_patient);
    for (int p = 0; p < tree->point_count; p++) {
        ost_vec3 at = tree->points[p].position, index = ost_affine_apply(&to_index, at.x, at.y, at.z);
        for (int a = 0; a < 3; a++) {
            if (!(index.axis[a] >= -margin_voxels && index.axis[a] <= image->size[a] - 1 + margin_voxels)) {
                return ost_bad_file(error, path,
                                    "the %s at (%.1f, %.1f, %.1f) mm lies outside this image; check that it "
                                    "is the one that the arteries were drawn on",
                                    tree->vessels[tree->points[p].vessel].name, at.x, at.y, at.z);
            }
        }
    }
    return OST_OK;
}

void ost_patch_cut(const ost_image *image, ost_vec3 position, int16_t *patch) {
    const ost_affine to_index = ost_affine_inverse(&image->to_patient);
    const ost_vec3 middle = ost_affine_apply(&to_index, position.x, position.y, position.z);
    size_t offset[3][OST_PATCH_SIDE], stride = 1;
    for (int a = 0; a < 3; stride *= (size_t)image->size[a++]) {
        double first = floor(middle.axis[a]) + 1 - OST_PATCH_SIDE / 2.0;
        for (int i = 0; i < OST_PATCH_SIDE; i++) {
            offset[a][i] = stride * (size_t)ost_clamp(first + i, 0, image->size[a] - 1);
        }
    }
    for (int k = 0; k < OST_PATCH_SIDE; k++) {
        for (int j = 0; j < OST_PATCH_SIDE; j++) {
            const int16_t *row = image->values + offset[2][k] + offset[1][j];
            for (int i = 0; i < OST_PATCH_SIDE; i++) {
                *patch++ = row[offset[0][i]];
            }
        }
    }
}
