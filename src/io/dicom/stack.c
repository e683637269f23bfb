#include "io/dicom/stack.h"

#include <stdlib.h>

// Over 512 pixels this is half a pixel.
#define SAME_STEP 1e-3

bool ost_slice_of(const ost_dicom *file, int frame, ost_slice *slice) {
    *slice = (ost_slice){.frame = {file, frame}};
    ost_affine *plane = &slice->plane;
    double cosines[6], spacing[2];
    if (ost_dicom_numbers(file, OST_DCM_POSITION, frame, plane->origin.axis, 3) < 3 ||
        ost_dicom_numbers(file, OST_DCM_ORIENTATION, frame, cosines, 6) < 6 ||
        ost_dicom_numbers(file, OST_DCM_PIXEL_SPACING, frame, spacing, 2) < 2) {
        return false;
    }
    ost_vec3 across = v3(cosines[0], cosines[1], cosines[2]), down = v3(cosines[3], cosines[4], cosines[5]);
    ost_vec3 normal = v3_cross(across, down);
    plane->step[0] = v3_scale(v3_unit(across), spacing[1]); // the spacing of rows comes first
    plane->step[1] = v3_scale(v3_unit(down), spacing[0]);
    plane->step[2] = v3_unit(normal);
    return fabs(v3_length(normal) - 1) < 0.02 && v3_length(plane->origin) < 1e6 &&
           ost_min(spacing[0], spacing[1]) > 1e-4 && ost_max(spacing[0], spacing[1]) < 1e3;
}

bool ost_slices_match(const ost_slice *a, const ost_slice *b) {
    for (int axis = 0; axis < 2; axis++) {
        ost_dicom_field side = axis ? OST_DCM_ROWS : OST_DCM_COLUMNS;
        if (v3_distance(a->plane.step[axis], b->plane.step[axis]) >
                SAME_STEP * v3_length(a->plane.step[axis]) ||
            ost_dicom_count(a->frame.file, side, OST_WHOLE_FILE, 0) !=
                ost_dicom_count(b->frame.file, side, OST_WHOLE_FILE, 0)) {
            return false;
        }
    }
    return true;
}

static int compare_heights(const void *left, const void *right) {
    const ost_slice *a = left, *b = right;
    return (a->height_mm > b->height_mm) - (a->height_mm < b->height_mm);
}

// Of two copies the larger comes first, since the other may be cut short.
static int compare_numbers(const void *left, const void *right) {
    const ost_dicom_frame *a = &((const ost_slice *)left)->frame, *b = &((const ost_slice *)right)->frame;
    int order = ost_dicom_count(a->file, OST_DCM_INSTANCE_NUMBER, OST_WHOLE_FILE, 0) -
                ost_dicom_count(b->file, OST_DCM_INSTANCE_NUMBER, OST_WHOLE_FILE, 0);
    return order ? order
           : a->number != b->number
               ? a->number - b->number
               : (a->file->file_size < b->file->file_size) - (a->file->file_size > b->file->file_size);
}

void ost_slices_sort(ost_slice *slices, int count) {
    for (int s = 0; s < count; s++) {
        slices[s].height_mm = v3_dot(slices[s].plane.origin, slices[0].plane.step[2]);
    }
    qsort(slices, (size_t)count, sizeof *slices, compare_heights);
    for (int first = 0, end = 0; first < count; first = end) {
        for (end = first + 1; end < count && ost_same_height(&slices[end - 1], &slices[end]);) {
            end++;
        }
        qsort(slices + first, (size_t)(end - first), sizeof *slices, compare_numbers);
    }
}

double ost_stack_grid(const ost_slice *slices, int count, ost_affine *to_patient) {
    const ost_slice *last = &slices[count - 1];
    *to_patient = slices->plane;
    to_patient->step[2] = v3_scale(v3_sub(last->plane.origin, slices->plane.origin), 1.0 / last->place);
    double worst = 0;
    for (const ost_slice *slice = slices; slice <= last; slice++) {
        worst = ost_max(worst,
                        v3_distance(slice->plane.origin, ost_affine_apply(to_patient, 0, 0, slice->place)));
    }
    return worst;
}

double ost_stack_tolerance(const ost_affine *to_patient) {
    return ost_min(0.2 * v3_length(to_patient->step[2]), 0.1);
}
