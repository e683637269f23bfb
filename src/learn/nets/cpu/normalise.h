// The rest of a unit, after its convolution, for one sample at a time. `raw` is the convolution's result.
#ifndef OST_LEARN_NETS_CPU_NORMALISE_H
#define OST_LEARN_NETS_CPU_NORMALISE_H

#include "learn/nets/cpu/cpu.h"

typedef struct cpu_norm {
    // [channel]: the normalised value is gain raw + offset, and raw's gradient is gain g + slope raw + lift.
    float *gain, *offset, *slope, *lift;
    double *mean, *inverse_deviation; // [channel]: of the batch
    double *sums;                     // [sample][2][channel]

    // While training with pooling, for each output: the cell that won, and its raw value.
    int *winners;
    float *winning_raw;
} cpu_norm;

void cpu_norm_plan(cpu_backend *cpu, const ost_unit *unit, int capacity, bool trains, cpu_norm *norm);

// Forward: either the running statistics, or every sample's sums and then the batch's; and then the outputs.
void cpu_norm_use_running(const cpu_norm *norm, const ost_unit *unit);
void cpu_norm_sum(const cpu_norm *norm, const ost_unit *unit, int sample, const float *raw);
void cpu_norm_use_batch(const cpu_norm *norm, const ost_unit *unit, int count);
void cpu_norm_finish(const cpu_norm *norm, const ost_unit *unit, int sample, const float *raw,
                     bool is_training);

// Backward: every sample's sums, then the gradients of the scale and shift, and then those of `raw`.
void cpu_norm_sum_back(const cpu_norm *norm, const ost_unit *unit, int sample, const float *raw);
void cpu_norm_use_batch_back(const cpu_norm *norm, const ost_unit *unit, int count);
void cpu_norm_finish_back(const cpu_norm *norm, const ost_unit *unit, int sample, const float *raw,
                          float *gradient);

#endif
