// The physics network: its gradient, and what the shipped model must keep to on any tree.
#include "learn/dataset.h"
#include "learn/physics/learner.h"
#include "learn/physics/predict.h"
#include "support/check.h"
#include "support/sketch.h"

typedef struct subject {
    ost_tree tree;
    ost_throats throats;
    ost_physiology physiology;
} subject;

static subject fork_with(ost_run *run, sketch_narrowing narrowing, double curvature, double spacing_mm) {
    const sketch_vessel vessels[] = {
        {"a", OST_TERRITORY_LAD, .length_mm = 70, .diameter_mm = 3.5, .tip_diameter_mm = 2.6,
         .curvature = curvature, .spacing_mm = spacing_mm, .narrowings = {narrowing}},
        {"b", OST_TERRITORY_LAD, "a", 40, 25, 2, .turn = 0.9},
    };
    subject made = {.tree = sketch_tree(run->arena, vessels, OST_COUNT_OF(vessels))};
    made.throats.passages = OST_NEW(run->arena, ost_passage, made.tree.point_count);
    ost_physiology physiology;
    assert_ok(ost_physiology_make(run, &made.tree, OST_HYPERAEMIA, &physiology), run->error);
    made.physiology = physiology;
    return made;
}

static ost_solution predict(ost_run *run, const subject *s, ost_novelty *novelty) {
    ost_tensor_file model;
    ost_physics_net net;
    ost_solution solution;
    assert_ok(ost_physics_shipped(run->arena, &model, run->error), run->error);
    assert_ok(ost_physics_net_load(run->arena, &model, &net, run->error), run->error);
    assert_ok(ost_physics_solve(run->arena, &net, &s->tree, &s->throats, &s->physiology, OST_WALL_RIGID,
                                &solution, novelty, run->error),
              run->error);
    return solution;
}

static double tip_ffr(ost_run *run, const subject *s) {
    ost_novelty novelty;
    ost_solution solution = predict(run, s, &novelty);
    return ost_ratio_at(&s->tree, &solution, s->tree.vessels[0].last);
}

TEST(the_gradient_is_that_of_the_loss) {
    OST_SCRATCH(arena);
    ost_error error;
    ost_run run = default_run(arena, &error);
    run.options.batch = 1;
    run.options.huber_delta = 0.05; // small enough that the gradient is not cut down
    subject s = fork_with(&run, (sketch_narrowing){20, 10, 0.4}, 0.02, 0);
    ost_novelty novelty;
    ost_solution labels = predict(&run, &s, &novelty);
    ost_dataset_case data = {"a",
                             OST_SPLIT_TRAIN,
                             s.tree,
                             s.throats,
                             s.physiology,
                             .pressure_mmhg = labels.pressure_mmhg,
                             .flow_ml_s = labels.flow_ml_s,
                             .labelled = OST_NEW(arena, int, s.tree.point_count)};
    for (; data.labelled_count < s.tree.point_count; data.labelled_count++) {
        data.labelled[data.labelled_count] = data.labelled_count;
    }
    ost_learner learner;
    assert_ok(ost_physics_network.open(&run, &(ost_dataset){1, .cases = &data}, &learner), &error);
    const ost_weights *weights = learner.weights;
    ost_random random = {1};
    for (size_t i = 0; i < weights->trained_count; i++) {
        weights->values[i] += (float)ost_random_normal(&random, 0, 0.01);
    }
    double losses[2];
    assert_ok(learner.find_gradient(learner.self, (int[]){0}, 1, &random, losses), &error);
    const float *gradients =
        ost_arena_copy(arena, weights->gradients, weights->trained_count * sizeof(float));
    for (const ost_weight *weight = weights->tensors; weight->is_trained; weight++) {
        // The steepest of three drawn at random, so that rounding does not swamp the difference.
        size_t at = weight->offset;
        for (int draw = 0; draw < 3; draw++) {
            size_t other = weight->offset + ost_random_bits(&random) % ost_tensor_count(&weight->tensor);
            at = fabsf(gradients[other]) > fabsf(gradients[at]) ? other : at;
        }
        const float value = weights->values[at], step = 2e-3F;
        for (int side = 0; side < 2; side++) {
            weights->values[at] = side ? value + step : value - step;
            assert_ok(learner.find_gradient(learner.self, (int[]){0}, 1, &random, &losses[side]), &error);
        }
        weights->values[at] = value;
        assert_true(gradients[at] != 0);
        assert_near((losses[1] - losses[0]) / (2 * step) / gradients[at], 1, 0.02);
    }
}

TEST(pressure_stays_below_the_aortas_and_drives_the_outlets) {
    ost_random random = {6};
    for (int trial = 0; trial < 30; trial++) {
        OST_SCRATCH(arena);
        ost_error error;
        ost_run run = default_run(arena, &error);
        run.options.cardiac_output_l_min = ost_random_uniform(&random, 1, 15);
        sketch_narrowing narrowing = {ost_random_uniform(&random, 0, 60), ost_random_uniform(&random, 2, 20),
                                      ost_random_uniform(&random, 0.2, 0.97)};
        subject s = fork_with(&run, narrowing, ost_random_uniform(&random, 0, 0.08), 0);
        ost_novelty novelty;
        ost_solution solution = predict(&run, &s, &novelty);
        double outflow = 0;
        for (int p = 0; p < s.tree.point_count; p++) {
            assert_true(solution.pressure_mmhg[p] < s.physiology.aortic_pressure_mmhg);
            outflow += s.physiology.conductance_ml_s_mmhg[p] *
                       (solution.pressure_mmhg[p] - s.physiology.venous_pressure_mmhg);
        }
        assert_near(outflow / solution.flow_ml_s[0], 1, 1e-3);
    }
}

TEST(ffr_falls_as_a_lesion_tightens_and_as_flow_or_viscosity_rise) {
    OST_SCRATCH(arena);
    ost_error error;
    double before = 1;
    for (int percent = 10; percent <= 94; percent += 4) {
        ost_run run = default_run(arena, &error), busy = run, thick = run;
        busy.options.cardiac_output_l_min = 6;
        thick.options.haematocrit = 0.55;
        const sketch_narrowing narrowing = {20, 12, percent / 100.0};
        const subject usual = fork_with(&run, narrowing, 0.02, 0),
                      others[] = {fork_with(&busy, narrowing, 0.02, 0),
                                  fork_with(&thick, narrowing, 0.02, 0)};
        const double ffr = tip_ffr(&run, &usual);
        assert_true(ffr < before && tip_ffr(&busy, &others[0]) < ffr && tip_ffr(&thick, &others[1]) < ffr);
        before = ffr;
    }
}

TEST(the_spacing_of_the_points_hardly_matters) {
    OST_SCRATCH(arena);
    ost_error error;
    ost_run run = default_run(arena, &error);
    const sketch_narrowing narrowing = {20, 12, 0.6};
    const subject usual = fork_with(&run, narrowing, 0.02, 0), fine = fork_with(&run, narrowing, 0.02, 0.125);
    assert_near(tip_ffr(&run, &fine), tip_ffr(&run, &usual), 0.005);
}

TEST(what_was_never_trained_on_is_found) {
    OST_SCRATCH(arena);
    ost_error error;
    ost_run run = default_run(arena, &error);
    ost_novelty novelty;
    subject s = fork_with(&run, (sketch_narrowing){20, 12, 0.6}, 0.02, 0);
    predict(&run, &s, &novelty);
    assert_false(novelty.matters);
    s = fork_with(&run, (sketch_narrowing){20, 12, 0.92}, 0.02, 0);
    predict(&run, &s, &novelty);
    assert_true(novelty.matters && novelty.value < novelty.lowest);
    assert_near(s.tree.points[novelty.point].distance_mm, 20, 1.5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gradient_is_that_of_the_loss),
        cmocka_unit_test(pressure_stays_below_the_aortas_and_drives_the_outlets),
        cmocka_unit_test(ffr_falls_as_a_lesion_tightens_and_as_flow_or_viscosity_rise),
        cmocka_unit_test(the_spacing_of_the_points_hardly_matters),
        cmocka_unit_test(what_was_never_trained_on_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
