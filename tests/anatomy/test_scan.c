// The simulated CT shows what its settings and its truth say.
#include "anatomy/phantom/scan.h"
#include "support/check.h"

enum { CONTRAST = 500, NOISE = 30 };

static ost_image scan(ost_run *run, double noise, ost_phantom *phantom, ost_mask *mask) {
    ost_image image = {0};
    run->options.pixel_mm = 1;
    run->options.slice_mm = 0.5;
    run->options.blur_mm = 1.6;
    run->options.contrast_hu = CONTRAST;
    run->options.noise_hu = noise;
    run->options.step_mm = run->options.calcium = 0;
    assert_ok(ost_phantom_make(run, phantom), run->error);
    assert_ok(ost_phantom_mask(run, run->arena, phantom, mask), run->error);
    assert_ok(ost_phantom_scan(run, phantom, mask, &image), run->error);
    return image;
}

static double value_at(const ost_image *image, ost_vec3 position) {
    ost_affine to_index = ost_affine_inverse(&image->to_patient);
    ost_vec3 index = ost_affine_apply(&to_index, position.x, position.y, position.z);
    return ost_image_at(image, (float)index.x, (float)index.y, (float)index.z);
}

TEST(contrast_and_noise_are_as_asked_and_the_mask_lies_on_the_arteries) {
    OST_SCRATCH(arena);
    ost_error error;
    ost_run run = default_run(arena, &error);
    ost_phantom phantom;
    ost_mask mask;
    const ost_image noisy = scan(&run, NOISE, &phantom, &mask), clean = scan(&run, 0, &phantom, &mask);
    assert_near(value_at(&clean, phantom.heart.aorta), CONTRAST, 1);

    double squares = 0;
    for (size_t n = 0; n < ost_image_voxel_count(&clean); n++) {
        squares += ost_square(noisy.values[n] - clean.values[n]);
    }
    assert_near(sqrt(squares / (double)ost_image_voxel_count(&clean)), NOISE, 1);

    // Moved by a voxel in any direction, the mask covers less iodine.
    double sums[7] = {0};
    assert_memory_equal(mask.size, clean.size, sizeof mask.size);
    for (const ost_voxel *voxel = mask.voxels; voxel < mask.voxels + mask.voxel_count; voxel++) {
        for (int move = 0; move < 7; move++) {
            ost_vec3 index = v3(voxel->index[0], voxel->index[1], voxel->index[2]);
            index.axis[move % 3] += move == 6 ? 0 : move < 3 ? 1 : -1;
            sums[move] += value_at(&clean, ost_affine_apply(&mask.to_patient, index.x, index.y, index.z));
        }
    }
    for (int move = 0; move < 6; move++) {
        assert_true(sums[move] < sums[6]);
    }
    assert_true(sums[6] / mask.voxel_count > 0.5 * CONTRAST);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contrast_and_noise_are_as_asked_and_the_mask_lies_on_the_arteries)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
