#include "learn/nets/cpu/normalise.h"

#include <string.h>

typedef int wide_int __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

// Cells that are summed in single precision before their sum joins the total in double.
enum { BLOCK = 16 };

#define WIDE(address) (*(wide *)(address))

CPU_INLINE wide_int choose(wide_int is_first, wide_int first, wide_int second) {
    return (first & is_first) | (second & ~is_first);
}

CPU_INLINE wide zero_where(wide_int is_zero, wide value) {
    return (wide)((wide_int)value & ~is_zero);
}

static ptrdiff_t raw_cells(const ost_unit *unit) {
    return (ptrdiff_t)ost_map_size(ost_unit_convolved_side(unit), 1);
}

static ptrdiff_t output_size(const ost_unit *unit) {
    return (ptrdiff_t)ost_map_size(ost_unit_output_side(unit), unit->out_channels);
}

void cpu_norm_plan(cpu_backend *cpu, const ost_unit *unit, int capacity, bool trains, cpu_norm *norm) {
    const size_t channels = unit->out_channels,
                 winner_count = trains && unit->pool ? capacity * output_size(unit) : 0;
    *norm = (cpu_norm){.gain = cpu_allocate(cpu, channels, sizeof(float)),
                       .offset = cpu_allocate(cpu, channels, sizeof(float)),
                       .slope = cpu_allocate(cpu, channels, sizeof(float)),
                       .lift = cpu_allocate(cpu, channels, sizeof(float)),
                       .mean = cpu_allocate(cpu, channels, sizeof(double)),
                       .inverse_deviation = cpu_allocate(cpu, channels, sizeof(double)),
                       .sums = cpu_allocate(cpu, trains ? 2 * channels * capacity : 0, sizeof(double)),
                       .winners = cpu_allocate(cpu, winner_count, sizeof(int)),
                       .winning_raw = cpu_allocate(cpu, winner_count, sizeof(float))};
}

static void use_statistics(const cpu_norm *norm, const ost_unit *unit, int c, double mean, double variance) {
    norm->mean[c] = mean;
    norm->inverse_deviation[c] = 1 / sqrt(variance + OST_NORM_EPSILON);
    norm->gain[c] = (float)(unit->scale[c] * norm->inverse_deviation[c]);
    norm->offset[c] = (float)(unit->shift[c] - norm->gain[c] * mean);
}

void cpu_norm_use_running(const cpu_norm *norm, const ost_unit *unit) {
    for (int c = 0; c < unit->out_channels; c++) {
        use_statistics(norm, unit, c, unit->running_mean[c], unit->running_variance[c]);
    }
}

static double *cleared_sums(const cpu_norm *norm, const ost_unit *unit, int sample) {
    const size_t count = 2 * (size_t)unit->out_channels;
    return memset(norm->sums + sample * count, 0, count * sizeof(double));
}

// Into the first sample's.
static const double *total_sums(const cpu_norm *norm, const ost_unit *unit, int count) {
    const ptrdiff_t length = 2 * (ptrdiff_t)unit->out_channels;
    for (int sample = 1; sample < count; sample++) {
        for (ptrdiff_t i = 0; i < length; i++) {
            norm->sums[i] += norm->sums[sample * length + i];
        }
    }
    return norm->sums;
}

// The values and their squares. A block is summed about its first value, so that a large mean costs no
// digits.
CPU_KERNEL void sum_values(const float *raw, ptrdiff_t cells, ptrdiff_t channels, double *restrict sums) {
    for (ptrdiff_t first = 0; first < cells; first += BLOCK) {
        const int count = ost_min_int(BLOCK, (int)(cells - first));
        for (ptrdiff_t c = 0; c < channels; c += LANES) {
            const float *at = raw + first * channels + c;
            wide sum = {0}, squares = {0};
            for (int cell = 1; cell < count; cell++) {
                const wide rise = WIDE(at + cell * channels) - WIDE(at);
                sum += rise;
                squares += rise * rise;
            }
            for (int l = 0; l < LANES; l++) {
                const double total = sum[l] + (double)count * at[l];
                sums[c + l] += total;
                sums[channels + c + l] += squares[l] + at[l] * (total + sum[l]);
            }
        }
    }
}

void cpu_norm_sum(const cpu_norm *norm, const ost_unit *unit, int sample, const float *raw) {
    sum_values(raw, raw_cells(unit), unit->out_channels, cleared_sums(norm, unit, sample));
}

void cpu_norm_use_batch(const cpu_norm *norm, const ost_unit *unit, int count) {
    const double *sums = total_sums(norm, unit, count), n = (double)count * (double)raw_cells(unit);
    for (int c = 0; c < unit->out_channels; c++) {
        const double mean = sums[c] / n,
                     variance = ost_max(0, sums[unit->out_channels + c] / n - mean * mean);
        use_statistics(norm, unit, c, mean, variance);
        unit->running_mean[c] += (float)(OST_NORM_MOMENTUM * (mean - unit->running_mean[c]));
        unit->running_variance[c] +=
            (float)(OST_NORM_MOMENTUM * (variance * n / (n - 1) - unit->running_variance[c]));
    }
}

CPU_KERNEL void finish_cells(const cpu_norm *norm, const ost_unit *unit, ptrdiff_t start, const float *raw) {
    const ptrdiff_t channels = unit->out_channels, size = output_size(unit);
    const float *gain = norm->gain, *offset = norm->offset,
                *residual = unit->residual ? unit->residual + start : NULL;
    const float least = unit->has_relu ? 0 : -INFINITY;
    float *output = unit->output + start;
    for (ptrdiff_t cell = 0; cell < size; cell += channels) {
        for (ptrdiff_t c = 0; c < channels; c += LANES) {
            wide value = WIDE(gain + c) * WIDE(raw + cell + c) + WIDE(offset + c);
            if (residual) {
                value += WIDE(residual + cell + c);
            }
            WIDE(output + cell + c) = zero_where(value < least, value);
        }
    }
}

// The cells of the window for one output, and how many there are.
CPU_INLINE int list_window(const ost_unit *unit, int side, const int output[3], int *cells) {
    int low[3], high[3], count = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int first = 2 * output[axis] - (unit->pool - 1) / 2;
        low[axis] = ost_max_int(first, 0);
        high[axis] = ost_min_int(first + unit->pool, side);
    }
    for (int z = low[0]; z < high[0]; z++) {
        for (int y = low[1]; y < high[1]; y++) {
            for (int x = low[2]; x < high[2]; x++) {
                cells[count++] = (z * side + y) * side + x;
            }
        }
    }
    return count;
}

// The largest normalised value is that of the largest raw one, or of the least where the gain is negative.
CPU_KERNEL void finish_pooled(const cpu_norm *norm, const ost_unit *unit, ptrdiff_t at, const float *raw,
                              bool is_training) {
    const ptrdiff_t channels = unit->out_channels;
    const int side = ost_unit_convolved_side(unit), n = ost_unit_output_side(unit);
    for (int z = 0; z < n; z++) {
        for (int y = 0; y < n; y++) {
            for (int x = 0; x < n; x++) {
                int cells[27] = {0};
                const int count = list_window(unit, side, (int[]){z, y, x}, cells);
                for (ptrdiff_t c = 0; c < channels; c += LANES, at += LANES) {
                    const wide gain = WIDE(norm->gain + c);
                    const wide_int sign = (wide_int)gain & (wide_int)(-(wide){0});
                    wide best = (wide)((wide_int)WIDE(raw + cells[0] * channels + c) ^ sign);
                    wide_int winner = (wide_int){0} + cells[0];
                    for (int w = 1; w < count; w++) {
                        const wide rival = (wide)((wide_int)WIDE(raw + cells[w] * channels + c) ^ sign);
                        const wide_int wins = rival > best;
                        best = (wide)choose(wins, (wide_int)rival, (wide_int)best);
                        winner = choose(wins, (wide_int){0} + cells[w], winner);
                    }
                    best = (wide)((wide_int)best ^ sign);
                    const wide value = gain * best + WIDE(norm->offset + c);
                    WIDE(unit->output + at) = zero_where(value < 0, value);
                    if (is_training) {
                        WIDE(norm->winning_raw + at) = best;
                        *(wide_int *)(norm->winners + at) = winner;
                    }
                }
            }
        }
    }
}

void cpu_norm_finish(const cpu_norm *norm, const ost_unit *unit, int sample, const float *raw,
                     bool is_training) {
    if (unit->pool) {
        finish_pooled(norm, unit, sample * output_size(unit), raw, is_training);
    } else {
        finish_cells(norm, unit, sample * output_size(unit), raw);
    }
}

// Takes the output's gradient g back through the ReLU, and sums g and g (raw - mean).
CPU_KERNEL void sum_gradients(const cpu_norm *norm, const ost_unit *unit, ptrdiff_t start, const float *raw,
                              double *restrict sums) {
    const ptrdiff_t channels = unit->out_channels, size = output_size(unit);
    const float *output = unit->has_relu ? unit->output + start : NULL;
    float *gradient = unit->output_gradient + start;
    for (ptrdiff_t first = 0; first < size; first += BLOCK * channels) {
        const ptrdiff_t end = first + BLOCK * channels < size ? first + BLOCK * channels : size;
        for (ptrdiff_t i = first; output && i < end; i += LANES) {
            WIDE(gradient + i) = zero_where(WIDE(output + i) <= 0, WIDE(gradient + i));
        }
        for (ptrdiff_t c = 0; c < channels; c += LANES) {
            wide mean, sum = {0}, moment = {0};
            for (int l = 0; l < LANES; l++) {
                mean[l] = (float)norm->mean[c + l];
            }
            for (ptrdiff_t i = first + c; i < end; i += channels) {
                sum += WIDE(gradient + i);
                moment += WIDE(gradient + i) * (WIDE(raw + i) - mean);
            }
            for (int l = 0; l < LANES; l++) {
                sums[c + l] += sum[l];
                sums[channels + c + l] += moment[l];
            }
        }
    }
}

void cpu_norm_sum_back(const cpu_norm *norm, const ost_unit *unit, int sample, const float *raw) {
    const ptrdiff_t start = sample * output_size(unit);
    sum_gradients(norm, unit, start, unit->pool ? norm->winning_raw + start : raw,
                  cleared_sums(norm, unit, sample));
}

// With u = (raw - mean) / deviation, raw's gradient is gain (g - mean(g) - u mean(g u)).
void cpu_norm_use_batch_back(const cpu_norm *norm, const ost_unit *unit, int count) {
    const double *sums = total_sums(norm, unit, count), n = (double)count * (double)raw_cells(unit);
    for (int c = 0; c < unit->out_channels; c++) {
        const double moment = sums[unit->out_channels + c] * norm->inverse_deviation[c];
        unit->shift_gradient[c] = (float)sums[c];
        unit->scale_gradient[c] = (float)moment;
        norm->slope[c] = (float)(-norm->gain[c] * norm->inverse_deviation[c] * moment / n);
        norm->lift[c] = (float)(-norm->gain[c] * sums[c] / n - norm->slope[c] * norm->mean[c]);
    }
}

CPU_KERNEL void spread_gradients(const cpu_norm *norm, const ost_unit *unit, ptrdiff_t start,
                                 const float *raw, float *gradient) {
    const ptrdiff_t channels = unit->out_channels, size = raw_cells(unit) * channels;
    const float *gain = norm->gain, *slope = norm->slope, *lift = norm->lift,
                *given = unit->output_gradient + start;
    const ptrdiff_t pooled_size = unit->pool ? output_size(unit) : 0;
    for (ptrdiff_t cell = 0; cell < size; cell += channels) {
        for (ptrdiff_t c = 0; c < channels; c += LANES) {
            wide value = WIDE(slope + c) * WIDE(raw + cell + c) + WIDE(lift + c);
            if (!pooled_size) {
                value += WIDE(gain + c) * WIDE(given + cell + c);
            }
            WIDE(gradient + cell + c) = value;
        }
    }
    for (ptrdiff_t cell = 0; cell < pooled_size; cell += channels) {
        for (ptrdiff_t c = 0; c < channels; c++) {
            gradient[norm->winners[start + cell + c] * channels + c] += gain[c] * given[cell + c];
        }
    }
}

void cpu_norm_finish_back(const cpu_norm *norm, const ost_unit *unit, int sample, const float *raw,
                          float *gradient) {
    spread_gradients(norm, unit, sample * output_size(unit), raw, gradient);
}
