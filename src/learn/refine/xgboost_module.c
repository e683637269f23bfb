// The loss sum of w (predicted - target)^2 is XGBoost's squared error with a weight for each row. That gives
// the trees that a custom objective would, without a prediction and two copies in every round.
#include "base/module.h"
#include "learn/refine/boost.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xgboost/c_api.h>

typedef struct handles {
    DMatrixHandle train, test;
    BoosterHandle booster;
} handles;

// These return XGBoost's status: 0 if all went well.
static int set(BoosterHandle booster, const char *name, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.9g", value);
    char *comma = strchr(text, ','); // a worker thread has the program's locale
    if (comma) {
        *comma = '.';
    }
    return XGBoosterSetParam(booster, name, text);
}

// grow_colmaker is the exact method without its pruning pass, which has nothing to prune while gamma is 0.
static int train(const ost_boost_task *task, handles *made) {
    const bst_ulong count = (bst_ulong)task->train_count;
    int failed =
        XGDMatrixCreateFromMat_omp(task->rows, count, (bst_ulong)task->width, NAN, &made->train, 1) ||
        XGDMatrixSetFloatInfo(made->train, "label", task->target, count) ||
        XGDMatrixSetFloatInfo(made->train, "weight", task->weight, count) ||
        XGBoosterCreate(&made->train, 1, &made->booster) || set(made->booster, "verbosity", 0) ||
        set(made->booster, "nthread", 1) || XGBoosterSetParam(made->booster, "updater", "grow_colmaker") ||
        set(made->booster, "max_depth", task->depth) || set(made->booster, "eta", task->learning_rate) ||
        set(made->booster, "base_score", task->start);
    for (int tree = 0; tree < task->trees && !failed; tree++) {
        failed = XGBoosterUpdateOneIter(made->booster, tree, made->train);
    }
    return failed;
}

static int predict(const ost_boost_task *task, handles *made) {
    bst_ulong count;
    const float *predicted;
    if (XGDMatrixCreateFromMat_omp(task->rows + (size_t)task->train_count * task->width,
                                   (bst_ulong)task->test_count, (bst_ulong)task->width, NAN, &made->test,
                                   1) ||
        XGBoosterPredict(made->booster, made->test, 0, 0, 0, &count, &predicted)) {
        return 1;
    }
    memcpy(task->predicted, predicted, (size_t)task->test_count * sizeof *predicted);
    return 0;
}

static int save(ost_boost_task *task, const handles *made) {
    bst_ulong size;
    const char *text;
    return XGBoosterSaveModelToBuffer(made->booster, "{\"format\": \"json\"}", &size, &text) ||
           !(task->model = strndup(text, size));
}

OST_MODULE_EXPORT ost_booster ost_xgboost;

ost_status ost_xgboost(ost_boost_task *task, ost_error *error) {
    handles made = {0};
    int failed = train(task, &made) || (task->test_count && predict(task, &made)) ||
                 (task->wants_model && save(task, &made));
    if (failed && error) {
        error->status = OST_NOT_SOLVED;
        snprintf(error->message, sizeof error->message, "XGBoost failed: %.400s", XGBGetLastError());
    }
    if (made.booster) {
        XGBoosterFree(made.booster);
    }
    if (made.train) {
        XGDMatrixFree(made.train);
    }
    if (made.test) {
        XGDMatrixFree(made.test);
    }
    return failed ? OST_NOT_SOLVED : OST_OK;
}
