#include "learn/nets/cpu/one_channel.h"

#include <string.h>

static ptrdiff_t padded_side(const ost_unit *unit) {
    return unit->side + unit->kernel - 1;
}

size_t cpu_padded_size(const ost_unit *unit) {
    return (ost_map_size((int)padded_side(unit), 1) / 16 + 2) * 16;
}

void cpu_pad(const ost_unit *unit, const float *sample, float *padded) {
    const ptrdiff_t side = unit->side, pitch = padded_side(unit), pad = unit->kernel / 2;
    memset(padded, 0, cpu_padded_size(unit) * sizeof(float));
    for (ptrdiff_t z = 0; z < side; z++) {
        for (ptrdiff_t y = 0; y < side; y++) {
            memcpy(padded + ((z + pad) * pitch + y + pad) * pitch + pad, sample + (z * side + y) * side,
                   side * sizeof(float));
        }
    }
}

// A line of three taps is copied as four, whose last the next line overwrites.
void cpu_unroll(const ost_unit *unit, const float *padded, int z, float *rows) {
    const ptrdiff_t side = unit->side, pitch = padded_side(unit);
    for (ptrdiff_t y = 0; y < side; y++) {
        for (ptrdiff_t x = 0; x < side; x++) {
            const float *corner = padded + (z * pitch + y) * pitch + x;
            for (int line = 0; line < 9; line++, rows += 3) {
                memcpy(rows, corner + (line / 3 * pitch + line % 3) * pitch, 4 * sizeof(float));
            }
        }
    }
}

void cpu_fold(const ost_unit *unit, const float *padded, float *folded) {
    const ptrdiff_t side = unit->side, pitch = padded_side(unit), pad = unit->kernel / 2;
    for (ptrdiff_t z = 0; z < side; z += 2) {
        for (ptrdiff_t y = 0; y < side; y += 2) {
            for (ptrdiff_t x = 0; x < side; x += 2) {
                const float *corner = padded + ((z + pad) * pitch + y + pad) * pitch + x;
                for (int line = 0; line < 4; line++, folded += LANES) {
                    memcpy(folded, corner + (line / 2 * pitch + line % 2) * pitch, LANES * sizeof(float));
                }
            }
        }
    }
}

// Tap k of output i reads 2 i + k - 3, which is 2 (i + (k + 1) / 2 - 2) + (k + 1) % 2.
void cpu_fold_filter(const ost_unit *unit, float *folded, bool is_backward) {
    const int kernel = unit->kernel, size = FOLDED_TAPS * FOLDED_TAPS * FOLDED_DEPTH;
    float *line = is_backward ? unit->filter_gradient : unit->filter;
    if (!is_backward) {
        memset(folded, 0, (size_t)unit->out_channels * size * sizeof(float));
    }
    for (int c = 0; c < unit->out_channels; c++, folded += size) {
        for (int z = 1; z <= kernel; z++) {
            for (int y = 1; y <= kernel; y++, line += kernel) {
                float *place =
                    folded + (z / 2 * FOLDED_TAPS + y / 2) * FOLDED_DEPTH + (z % 2 * 2 + y % 2) * LANES;
                memcpy(is_backward ? line : place, is_backward ? place : line, kernel * sizeof(float));
            }
        }
    }
}
