// The heads' arithmetic between matrix products, one value at a time. C and CUDA both compile this; a back
// end owns only the loop over rows and columns.
#ifndef OST_LEARN_NETS_POINTWISE_H
#define OST_LEARN_NETS_POINTWISE_H

#include "learn/training/descent.h"

#include <stddef.h>

enum { OST_WINDOW = 10 }; // points in a sequence that the BiLSTM reads

typedef struct ost_matrix {
    float *at;
    int pitch; // floats from one row to the next
} ost_matrix;

// clang-format off
#define OST_POINTWISE_KINDS(X) \
    X(add_bias) X(bias_gradient) X(lstm_cell) X(lstm_cell_gradient) X(attend) X(attend_gradient) X(sum_row) \
    X(chain_start) X(chain_step) X(adamw_step)
// clang-format on

#define OST_POINTWISE_NAME(name) OST_DO_##name,
typedef enum ost_pointwise_kind { OST_POINTWISE_KINDS(OST_POINTWISE_NAME) } ost_pointwise_kind;

// Each function below says what it takes in `m`, in order.
typedef struct ost_pointwise {
    ost_pointwise_kind kind;
    int rows, columns; // of the loop
    int length;        // of a loop inside the function
    ost_matrix m[6];
    float factor[3];
} ost_pointwise;

#define OST_AT(operand, r, c) w->m[operand].at[(ptrdiff_t)(r)*w->m[operand].pitch + (c)]

OST_POINTWISE float ost_at_least(float value, float least) {
    return value < least ? least : value; // NaN passes
}

OST_POINTWISE float ost_sigmoid(float value) {
    return 1 / (1 + expf(-value));
}

// Values, bias. The first factor is a floor: 0 for ReLU, or minus infinity.
OST_POINTWISE void ost_add_bias(const ost_pointwise *w, int row, int column) {
    OST_AT(0, row, column) = ost_at_least(OST_AT(0, row, column) + OST_AT(1, 0, column), w->factor[0]);
}

// Values, their gradient, the bias's gradient; one row, which stands for `length`.
OST_POINTWISE void ost_bias_gradient(const ost_pointwise *w, int row, int column) {
    float sum = 0;
    for (; row < w->length; row++) {
        OST_AT(1, row, column) = OST_AT(0, row, column) > w->factor[0] ? OST_AT(1, row, column) : 0;
        sum += OST_AT(1, row, column);
    }
    OST_AT(2, 0, column) = sum;
}

// Gates (input, forget, cell and output, as in PyTorch), which it activates; the cell before; the cell;
// hidden.
OST_POINTWISE void ost_lstm_cell(const ost_pointwise *w, int row, int column) {
    float *gates = &OST_AT(0, row, column);
    const ptrdiff_t n = w->columns;
    const float in = ost_sigmoid(gates[0]), forget = ost_sigmoid(gates[n]), fresh = tanhf(gates[2 * n]);
    const float out = ost_sigmoid(gates[3 * n]), cell = forget * OST_AT(1, row, column) + in * fresh;
    gates[0] = in, gates[n] = forget, gates[2 * n] = fresh, gates[3 * n] = out;
    OST_AT(2, row, column) = cell;
    OST_AT(3, row, column) = out * tanhf(cell);
}

// Gates, which become their gradient; the cell before; the cell; the hidden state's gradient; the cell's
// gradient from the step after; and that for the step before.
OST_POINTWISE void ost_lstm_cell_gradient(const ost_pointwise *w, int row, int column) {
    float *gates = &OST_AT(0, row, column);
    const ptrdiff_t n = w->columns;
    const float in = gates[0], forget = gates[n], fresh = gates[2 * n], out = gates[3 * n];
    const float squashed = tanhf(OST_AT(2, row, column)), pull = OST_AT(3, row, column);
    const float cell_pull = OST_AT(4, row, column) + pull * out * (1 - squashed * squashed);
    gates[0] = cell_pull * fresh * in * (1 - in);
    gates[n] = cell_pull * OST_AT(1, row, column) * forget * (1 - forget);
    gates[2 * n] = cell_pull * in * (1 - fresh * fresh);
    gates[3 * n] = pull * squashed * out * (1 - out);
    OST_AT(5, row, column) = cell_pull * forget;
}

// A window's softmax of its scores (operand 1), and the mean of its hidden states (operand 0) by those
// shares. Point t of window `row` is at row t * rows + row.
OST_POINTWISE float ost_attention(const ost_pointwise *w, int row, int column, float *shares) {
    float top = -INFINITY, sum = 0, context = 0;
    for (int t = 0; t < OST_WINDOW; t++) {
        top = ost_at_least(top, OST_AT(1, t * w->rows + row, 0));
    }
    for (int t = 0; t < OST_WINDOW; t++) {
        shares[t] = expf(OST_AT(1, t * w->rows + row, 0) - top);
        sum += shares[t];
    }
    for (int t = 0; t < OST_WINDOW; t++) {
        shares[t] /= sum;
        context += shares[t] * OST_AT(0, t * w->rows + row, column);
    }
    return context;
}

// Hidden states, scores, and the result: each state plus its window's context.
OST_POINTWISE void ost_attend(const ost_pointwise *w, int row, int column) {
    float shares[OST_WINDOW];
    const float context = ost_attention(w, row, column, shares);
    for (int t = 0; t < OST_WINDOW; t++) {
        OST_AT(2, t * w->rows + row, column) = OST_AT(0, t * w->rows + row, column) + context;
    }
}

// Hidden states, scores, the result's gradient (it becomes the states'), and each column's part of the
// scores'.
OST_POINTWISE void ost_attend_gradient(const ost_pointwise *w, int row, int column) {
    float shares[OST_WINDOW], pull = 0;
    const float context = ost_attention(w, row, column, shares);
    for (int t = 0; t < OST_WINDOW; t++) {
        pull += OST_AT(2, t * w->rows + row, column);
    }
    for (int t = 0; t < OST_WINDOW; t++) {
        const int at = t * w->rows + row;
        OST_AT(2, at, column) += shares[t] * pull;
        OST_AT(3, at, column) = shares[t] * pull * (OST_AT(0, at, column) - context);
    }
}

// Rows of `length` values, and their sums; one column.
OST_POINTWISE void ost_sum_row(const ost_pointwise *w, int row, int column) {
    float sum = 0;
    for (; column < w->length; column++) {
        sum += OST_AT(0, row, column);
    }
    OST_AT(1, row, 0) = sum;
}

// The denoiser's first layer, from the parts that it is the sum of: the result; the condition's part; the
// noisy label; that label's weights; and the time step's part.
OST_POINTWISE void ost_chain_start(const ost_pointwise *w, int row, int column) {
    OST_AT(0, row, column) = ost_at_least(
        OST_AT(1, row, column) + OST_AT(2, row, 0) * OST_AT(3, 0, column) + OST_AT(4, 0, column), 0);
}

// The rest of the denoiser, and one reverse step: the second layer's `length` products; its bias; the last
// layer's weights; its bias; the noisy label; fresh noise. One column. The factors multiply the label and
// both noises.
OST_POINTWISE void ost_chain_step(const ost_pointwise *w, int row, int column) {
    float noise = 0;
#ifndef __CUDACC__
#pragma omp simd reduction(+ : noise)
#endif
    for (int c = 0; c < w->length; c++) {
        noise += OST_AT(2, 0, c) * ost_at_least(OST_AT(0, row, c) + OST_AT(1, 0, c), 0);
    }
    OST_AT(4, row, column) = w->factor[0] * OST_AT(4, row, column) +
                             w->factor[1] * (noise + OST_AT(3, 0, 0)) + w->factor[2] * OST_AT(5, row, column);
}

// Gradients, values, and the two moments. The factors are those of ost_adamw.
OST_POINTWISE void ost_adamw_step(const ost_pointwise *w, int row, int column) {
    const ost_adamw adamw = {w->factor[0], w->factor[1], w->factor[2]};
    ost_adamw_update(adamw, OST_AT(0, row, column), &OST_AT(1, row, column), &OST_AT(2, row, column),
                     &OST_AT(3, row, column));
}

#endif
