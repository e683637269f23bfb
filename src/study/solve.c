// Which solver each --model means.
#include "flow/steady/steady.h"
#include "study/learned.h"

static ost_status solve_steady(ost_study *study, ost_state state, const ost_solution **result) {
    ost_run *run = &study->run;
    ost_physiology physiology;
    ost_solution *solution = OST_NEW(run->arena, ost_solution, 1);
    OST_CHECK_MEMORY(run->arena, run->error);
    *result = solution;
    OST_TRY(ost_physiology_make(run, &study->untreated.tree, state, &physiology));
    return ost_steady_solve(run, &study->findings.anatomy.tree, &physiology, solution);
}

static ost_status solve_three_d(ost_study *study) {
    ost_run *run = &study->run;
    ost_findings *findings = &study->findings;
    ost_domain *domain = OST_NEW(run->arena, ost_domain, 1);
    ost_three_d_case *solved = OST_NEW(run->arena, ost_three_d_case, 1);
    OST_CHECK_MEMORY(run->arena, run->error);
    findings->domain = domain;
    findings->three_d = solved;
    findings->hyperaemia = &solved->result.solution;
    OST_TRY(ost_domain_make(run, &findings->anatomy, domain));
    return ost_three_d_case_solve(run, &study->untreated.tree, &findings->anatomy.tree, domain, solved);
}

ost_status ost_study_solve(ost_study *study) {
    ost_run *run = &study->run;
    ost_findings *findings = &study->findings;
    if (run->options.weights[0] && run->options.model != OST_MODEL_LEARNED) {
        return ost_fail(run->error, OST_BAD_OPTION, "--weights needs --model learned");
    }
    if (run->options.model == OST_MODEL_PULSATILE && study->command == OST_COMMAND_FFR) {
        return ost_study_solve_pulsatile(study);
    }
    if (run->options.scheme != OST_SCHEME_IMPLICIT) {
        return ost_fail(run->error, OST_BAD_OPTION, "--scheme needs --model pulsatile");
    }
    if ((run->options.waveform[0] || run->options.outlet != OST_OUTLET_AUTO) && run->options.cycles == 0) {
        return ost_fail(run->error, OST_BAD_OPTION,
                        "--waveform and --outlet need --model pulsatile, or --model 3d with --cycles");
    }
    if (run->options.model == OST_MODEL_3D && study->command == OST_COMMAND_FFR) {
        OST_TRY(solve_three_d(study));
    } else if (run->options.cycles > 0) {
        return ost_fail(run->error, OST_BAD_OPTION, "--cycles needs --model 3d or --model pulsatile");
    } else if (run->options.model == OST_MODEL_LEARNED && study->command != OST_COMMAND_PHANTOM) {
        OST_TRY(ost_study_solve_learned(study));
    } else {
        OST_TRY(solve_steady(study, OST_HYPERAEMIA, &findings->hyperaemia));
    }
    // Prescribed flows have no second state, and neither has the CT paper's set-up.
    if (run->options.ends[0] || (findings->three_d && run->options.method == OST_METHOD_PUBLISHED)) {
        return OST_OK;
    }
    if (findings->three_d || findings->learned) {
        ost_remark_add(run, OST_NOTE, "rest_from_1d", "Resting values come from the steady 1D model.");
    }
    return solve_steady(study, OST_REST, &findings->rest);
}
