// probe_image IN [OUT.nii [MASK.nii [OPTION VALUE]...]]: reads an image and writes it again, with a mask of
// its positive voxels. Exit status 3 is a refusal.
#include "io/image.h"
#include "io/input.h"
#include "io/json.h"

#include <stdio.h>

static ost_status write_positive(ost_run *run, const ost_image *image, const char *path) {
    ost_mask mask = ost_mask_on(image);
    mask.is_binary = true;
    const int16_t *value = image->values;
    for (int k = 0; k < image->size[2]; k++) {
        for (int at = 0; at < image->size[0] * image->size[1]; at++) {
            if (*value++ > 0) {
                ost_voxel voxel = {
                    {(int16_t)(at % image->size[0]), (int16_t)(at / image->size[0]), (int16_t)k},
                    OST_FULL_SHARE};
                OST_APPEND(run->arena, mask.voxels, mask.voxel_count, voxel);
            }
        }
    }
    return ost_mask_write(&mask, path, run->error);
}

static ost_status work(ost_run *run, int count, char **words) {
    for (int i = 4; i + 1 < count; i += 2) {
        OST_TRY(ost_options_set(&run->options, words[i], words[i + 1], run->error));
    }
    ost_image image;
    OST_TRY(ost_image_read(run, run->arena, words[1], &image));
    json_t *steps = json_array(), *remarks = json_object();
    for (int axis = 0; axis < 4; axis++) {
        ost_vec3 v = axis < 3 ? image.to_patient.step[axis] : image.to_patient.origin;
        json_array_append_new(steps, json_pack("[fff]", v.x, v.y, v.z));
    }
    for (int r = 0; r < run->remark_count; r++) {
        json_object_set_new(remarks, run->remarks[r].code, ost_json_text(run->remarks[r].message));
    }
    json_t *result = json_pack("{s[iii] so so si sb}", "size", image.size[0], image.size[1], image.size[2],
                               "columns", steps, "remarks", remarks, "first", image.values[0], "is_image",
                               ost_input_is_image(run, words[1]));
    json_dumpf(result, stdout, 0);
    json_decref(result);
    if (count > 2) {
        OST_TRY(ost_image_write(&image, words[2], run->error));
    }
    return count > 3 ? write_positive(run, &image, words[3]) : OST_OK;
}

int main(int count, char **words) {
    OST_SCRATCH(arena);
    ost_error error;
    ost_run run = {.arena = arena, .error = &error};
    ost_options_init(&run.options);
    if (count < 2 || work(&run, count, words) != OST_OK) {
        fprintf(stderr, "%s\n", count < 2 ? "name an image" : error.message);
        return 3;
    }
    return 0;
}
