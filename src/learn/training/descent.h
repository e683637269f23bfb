// Huber's loss and AdamW for one value at a time. C and CUDA both compile this.
#ifndef OST_LEARN_TRAINING_DESCENT_H
#define OST_LEARN_TRAINING_DESCENT_H

#include <math.h>

#ifdef __CUDACC__
#define OST_POINTWISE static __host__ __device__ __forceinline__
#else
#define OST_POINTWISE static inline __attribute__((always_inline))
#endif

// The derivative of ost_huber.
OST_POINTWISE float ost_huber_slope(float error, float delta) {
    return error > delta ? delta : error < -delta ? -delta : error;
}

// error^2 / 2 up to `delta`, and straight beyond.
OST_POINTWISE float ost_huber(float error, float delta) {
    float slope = ost_huber_slope(error, delta);
    return slope * (error - slope / 2);
}

// AdamW (Loshchilov and Hutter), with PyTorch's constants.
#define OST_ADAMW_BETA1 0.9
#define OST_ADAMW_BETA2 0.999
#define OST_ADAMW_EPSILON 1e-8F

typedef struct ost_adamw {
    float kept;       // 1 - rate * decay
    float step;       // rate / (1 - beta1^t)
    float correction; // 1 / sqrt(1 - beta2^t)
} ost_adamw;

// `number` counts from 1.
static inline ost_adamw ost_adamw_at(double rate, double decay, int number) {
    ost_adamw adamw = {(float)(1 - rate * decay), (float)(rate / (1 - pow(OST_ADAMW_BETA1, number))),
                       (float)(1 / sqrt(1 - pow(OST_ADAMW_BETA2, number)))};
    return adamw;
}

OST_POINTWISE void ost_adamw_update(ost_adamw adamw, float gradient, float *value, float *mean,
                                    float *square) {
    float first = *mean + (float)(1 - OST_ADAMW_BETA1) * (gradient - *mean);
    float second = (float)OST_ADAMW_BETA2 * *square + (float)(1 - OST_ADAMW_BETA2) * gradient * gradient;
    *value =
        *value * adamw.kept - adamw.step * first / (sqrtf(second) * adamw.correction + OST_ADAMW_EPSILON);
    *mean = first;
    *square = second;
}

#endif
