#include "io/mask.h"

#include "io/dicom/segmentation.h"
#include "io/format.h"
#include "io/mask_values.h"

static ost_voxel voxel_of(const ost_volume *volume, const ost_layout *layout, ost_sample sample) {
    uint32_t width = (uint32_t)volume->size[0], height = (uint32_t)volume->size[1],
             row = sample.voxel / width;
    int stored[3] = {(int)(sample.voxel % width), (int)(row % height), (int)(row / height)};
    ost_voxel voxel = {.share = (uint16_t)lrintf(sample.value * OST_FULL_SHARE)};
    for (int axis = 0; axis < 3; axis++) {
        int source = ost_layout_source(layout, axis);
        voxel.index[axis] =
            (int16_t)(layout->flipped[axis] ? volume->size[source] - 1 - stored[source] : stored[source]);
    }
    return voxel;
}

// A stable counting sort. `starts` has room for the axis's size.
static void sort_along(const ost_mask *mask, int axis, const ost_voxel *from, ost_voxel *to, int *starts) {
    for (int i = 0; i < mask->size[axis]; i++) {
        starts[i] = 0;
    }
    for (int i = 0; i < mask->voxel_count; i++) {
        starts[from[i].index[axis]]++;
    }
    for (int i = 0, total = 0; i < mask->size[axis]; i++) {
        total += starts[i];
        starts[i] = total - starts[i];
    }
    for (int i = 0; i < mask->voxel_count; i++) {
        to[starts[from[i].index[axis]]++] = from[i];
    }
}

// How far along the row `b` lies after `a`, or -1 if it is in another row.
static int gap(ost_voxel a, ost_voxel b) {
    return a.index[1] == b.index[1] && a.index[2] == b.index[2] ? b.index[0] - a.index[0] : -1;
}

// Segments in different layers may share voxels. Their shares add up.
static void merge_repeats(ost_mask *mask) {
    int kept = 0;
    for (int i = 0; i < mask->voxel_count; i++) {
        if (kept == 0 || gap(mask->voxels[kept - 1], mask->voxels[i]) != 0) {
            mask->voxels[kept++] = mask->voxels[i];
        } else {
            uint16_t *share = &mask->voxels[kept - 1].share;
            *share = (uint16_t)ost_min_int(*share + mask->voxels[i].share, OST_FULL_SHARE);
        }
    }
    mask->voxel_count = kept;
}

// A coronary tree crosses the rows some 15,000 times, for about 7 voxels each time.
static ost_status check_not_noise(const ost_mask *mask, const char *path, ost_error *error) {
    int inside = 0, crossings = 0;
    for (int i = 0; i < mask->voxel_count; i++) {
        const ost_voxel *voxel = &mask->voxels[i];
        if (voxel->share > OST_FULL_SHARE / 2) {
            inside++;
            crossings += i == 0 || voxel[-1].share <= OST_FULL_SHARE / 2 || gap(voxel[-1], *voxel) != 1;
        }
    }
    if (crossings > 50000 && inside < 2.5 * crossings) {
        return ost_bad_file(error, path,
                            "it looks like noise, not vessels: its %d voxels lie scattered in %d short runs; "
                            "check the segmentation",
                            inside, crossings);
    }
    return OST_OK;
}

ost_status ost_mask_read(ost_run *run, ost_arena *arena, const char *path, ost_mask *mask) {
    OST_SCRATCH(scratch);
    ost_volume volume;
    ost_scan *scan = OST_NEW(scratch, ost_scan, 1);
    int *starts = OST_NEW(scratch, int, OST_MAX_MASK_SIDE);
    OST_CHECK_MEMORY(scratch, run->error);
    if (ost_is_dicom(path)) {
        OST_TRY(ost_dicom_find_lumen(run, scratch, path, &volume, scan));
    } else {
        OST_TRY(ost_volume_read_header(run, scratch, path, &volume));
        OST_TRY(ost_mask_find_lumen(run, scratch, &volume, scan));
    }

    *mask = (ost_mask){.size = {volume.size[0], volume.size[1], volume.size[2]},
                       .to_patient = volume.to_patient,
                       .units = volume.units,
                       .has_orientation = volume.has_orientation,
                       .is_binary = true,
                       .voxel_count = scan->sample_count};
    ost_layout layout = ost_layout_adopt(mask->size, &mask->to_patient);
    mask->voxels = OST_NEW(arena, ost_voxel, mask->voxel_count);
    OST_CHECK_MEMORY(arena, run->error);

    // Voxels take the place of the samples, so that the sort needs no third array.
    _Static_assert(sizeof(ost_voxel) == sizeof(ost_sample), "converted in place");
    union {
        ost_sample sample;
        ost_voxel voxel;
    } *cells = (void *)scan->samples;
    for (int i = 0; i < mask->voxel_count; i++) {
        ost_voxel voxel = voxel_of(&volume, &layout, cells[i].sample);
        cells[i].voxel = voxel;
        mask->is_binary &= voxel.share == OST_FULL_SHARE;
    }
    sort_along(mask, 0, &cells->voxel, mask->voxels, starts);
    sort_along(mask, 1, mask->voxels, &cells->voxel, starts);
    sort_along(mask, 2, &cells->voxel, mask->voxels, starts);
    merge_repeats(mask);
    return check_not_noise(mask, volume.path, run->error);
}
