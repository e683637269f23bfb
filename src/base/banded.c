#include "base/banded.h"

#include "base/vec3.h"

void ost_banded_factor(const ost_banded *matrix) {
    for (int row = 0; row < matrix->size; row++) {
        int first = ost_max_int(row - matrix->reach, 0);
        for (int column = first; column <= row; column++) {
            double *entry = ost_banded_at(matrix, row, column), least = 1e-12 * *entry + 1e-30;
            for (int k = first; k < column; k++) {
                *entry -= *ost_banded_at(matrix, row, k) * *ost_banded_at(matrix, column, k);
            }
            *entry =
                column < row ? *entry / *ost_banded_at(matrix, column, column) : sqrt(ost_max(*entry, least));
        }
    }
}

void ost_banded_solve(const ost_banded *factor, double *x) {
    for (int row = 0; row < factor->size; row++) {
        for (int k = ost_max_int(row - factor->reach, 0); k < row; k++) {
            x[row] -= *ost_banded_at(factor, row, k) * x[k];
        }
        x[row] /= *ost_banded_at(factor, row, row);
    }
    for (int row = factor->size - 1; row >= 0; row--) {
        x[row] /= *ost_banded_at(factor, row, row);
        for (int k = ost_max_int(row - factor->reach, 0); k < row; k++) {
            x[k] -= *ost_banded_at(factor, row, k) * x[row];
        }
    }
}
