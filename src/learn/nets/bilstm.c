// The attention BiLSTM: an LSTM each way along a window of points, then a softmax over the window whose
// context is added to every point's state. Row t * windows + w is point t of window w.
#include "learn/nets/layers.h"

enum { HIDDEN = 64, GATES = 4 * HIDDEN, STATES = 2 * HIDDEN };

typedef struct direction {
    ost_dense gates; // their part from the features
    int recurrence;  // the tensor [GATES][HIDDEN]
    ost_signal hidden, cells;
    int first, step; // its course through a window
} direction;

typedef struct bilstm {
    direction directions[2];
    ost_signal states; // both directions' side by side
    ost_dense scores;
    ost_matrix attended, score_parts, zeros;
} bilstm;

static void make(ost_net *net) {
    bilstm *self = net->head_state = OST_NEW(&net->arena, bilstm, 1);
    if (!self) {
        return;
    }
    self->states = ost_signal_make(net, STATES);
    for (int d = 0; d < 2; d++) {
        const char *name = d ? "lstm.upstream" : "lstm.downstream";
        direction *way = &self->directions[d];
        way->gates = ost_dense_make(
            net, name, (ost_dense){OST_CONDITION_FEATURES, GATES, net->features, .adds_back = d > 0});
        way->gates.out.gradient = way->gates.out.value;
        way->recurrence = ost_net_declare(net, name, "recurrence", (ost_shape){{GATES, HIDDEN}},
                                          ost_start_for(HIDDEN), true);
        way->hidden = ost_signal_from(self->states, d * HIDDEN);
        way->cells = ost_signal_make(net, HIDDEN);
        way->first = d ? OST_WINDOW - 1 : 0;
        way->step = d ? -1 : 1;
    }
    self->scores = ost_dense_make(
        net, "attention", (ost_dense){STATES, 1, self->states, .lacks_bias = true, .adds_back = true});
    self->attended = ost_matrix_make(net, net->row_capacity, STATES);
    self->score_parts = ost_matrix_make(net, net->patch_capacity, STATES);
    self->zeros = (ost_matrix){ost_matrix_make(net, 1, HIDDEN).at, 0};
    ost_layers_make(net, (ost_signal){self->attended, self->states.gradient}, STATES, (const int[]){64, 0});
}

// The rows of a direction's step `number`, or zeros outside the window.
static ost_matrix at_step(const ost_net *net, const direction *way, ost_matrix whole, int number,
                          int windows) {
    const bilstm *self = net->head_state;
    return number < 0 || number >= OST_WINDOW
               ? self->zeros
               : ost_matrix_from(whole, (way->first + number * way->step) * windows, 0);
}

#define STEP(matrix, number) at_step(net, way, way->matrix, number, windows)

static void forward(ost_net *net, int rows) {
    const bilstm *self = net->head_state;
    const int windows = rows / OST_WINDOW;
    for (const direction *way = self->directions; way < self->directions + 2; way++) {
        ost_dense_forward(net, &way->gates, rows);
        for (int n = 0; n < OST_WINDOW; n++) {
            if (n > 0) {
                OST_MULTIPLY(net, windows, GATES, HIDDEN, STEP(hidden.value, n - 1),
                             ost_net_weight(net, way->recurrence), STEP(gates.out.value, n), .flips_b = true,
                             .adds = true);
            }
            OST_APPLY(net, lstm_cell, windows, HIDDEN,
                      .m = {STEP(gates.out.value, n), STEP(cells.value, n - 1), STEP(cells.value, n),
                            STEP(hidden.value, n)});
        }
    }
    ost_dense_forward(net, &self->scores, rows);
    OST_APPLY(net, attend, windows, STATES,
              .m = {self->states.value, self->scores.out.value, self->attended});
}

static void backward(ost_net *net, int rows) {
    const bilstm *self = net->head_state;
    const int windows = rows / OST_WINDOW;
    OST_APPLY(net, attend_gradient, windows, STATES,
              .m = {self->states.value, self->scores.out.value, self->states.gradient, self->score_parts});
    OST_APPLY(net, sum_row, rows, 1, .length = STATES, .m = {self->score_parts, self->scores.out.gradient});
    ost_dense_backward(net, &self->scores, rows);
    for (const direction *way = self->directions; way < self->directions + 2; way++) {
        for (int n = OST_WINDOW - 1; n >= 0; n--) {
            OST_APPLY(net, lstm_cell_gradient, windows, HIDDEN,
                      .m = {STEP(gates.out.value, n), STEP(cells.value, n - 1), STEP(cells.value, n),
                            STEP(hidden.gradient, n), STEP(cells.gradient, n + 1), STEP(cells.gradient, n)});
            if (n > 0) {
                OST_MULTIPLY(net, windows, HIDDEN, GATES, STEP(gates.out.gradient, n),
                             ost_net_weight(net, way->recurrence), STEP(hidden.gradient, n - 1),
                             .adds = true);
                OST_MULTIPLY(net, GATES, HIDDEN, windows, STEP(gates.out.gradient, n),
                             STEP(hidden.value, n - 1), ost_net_weight_gradient(net, way->recurrence),
                             .flips_a = true, .adds = n < OST_WINDOW - 1);
            }
        }
        ost_dense_backward(net, &way->gates, rows);
    }
}

const ost_head ost_bilstm_head = {.span = OST_WINDOW, .make = make, .forward = forward, .backward = backward};
