// Least squares whose unknowns are each tied only to their near neighbours.
#ifndef OST_IMAGING_ANGIO_BANDED_H
#define OST_IMAGING_ANGIO_BANDED_H

#include <stddef.h>

// The lower half of a symmetric, positive definite matrix.
typedef struct ost_banded {
    int size, reach; // entries further than `reach` from the diagonal are 0
    double *values;  // [size][reach + 1], starting at the diagonal
} ost_banded;

static inline double *ost_banded_at(const ost_banded *matrix, int row, int column) {
    return &matrix->values[(ptrdiff_t)row * (matrix->reach + 1) + row - column];
}

// Adds the normal equations of weight (terms . x)^2, where the terms multiply `count` unknowns that start at
// `first` and lie `stride` apart.
static inline void ost_banded_add(const ost_banded *matrix, int first, int stride, const double *terms,
                                  int count, double weight) {
    for (int i = 0; i < count; i++) {
        for (int j = 0; j <= i; j++) {
            *ost_banded_at(matrix, first + i * stride, first + j * stride) += weight * terms[i] * terms[j];
        }
    }
}

// Cholesky's factor, in place.
void ost_banded_factor(const ost_banded *matrix);

// Replaces a right-hand side by its solution.
void ost_banded_solve(const ost_banded *factor, double *x);

#endif
