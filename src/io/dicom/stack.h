// Where DICOM frames lie, and the grid that a stack of them makes.
#ifndef OST_IO_DICOM_STACK_H
#define OST_IO_DICOM_STACK_H

#include "base/vec3.h"
#include "io/dicom/frames.h"

#define OST_SAME_HEIGHT_MM 0.01

typedef struct ost_slice {
    ost_dicom_frame frame;
    ost_affine plane; // from a column and a row to LPS mm; its third step is the unit normal
    double height_mm; // along the normal of the stack's first slice
    int place;        // in the grid
} ost_slice;

// False if the file does not give the frame's position, orientation and pixel spacing.
bool ost_slice_of(const ost_dicom *file, int frame, ost_slice *slice);

// Whether two slices have one size, orientation and pixel spacing.
bool ost_slices_match(const ost_slice *a, const ost_slice *b);

// By height, and then by instance and frame number.
void ost_slices_sort(ost_slice *slices, int count);

static inline bool ost_same_height(const ost_slice *a, const ost_slice *b) {
    return fabs(a->height_mm - b->height_mm) < OST_SAME_HEIGHT_MM;
}

// The even grid from the first of the sorted slices to the last, at their places. Returns how far the worst
// of them lies from it, in mm.
double ost_stack_grid(const ost_slice *slices, int count, ost_affine *to_patient);

// How far that may be: positions are stored as rounded text.
double ost_stack_tolerance(const ost_affine *to_patient);

#endif
