// waveforms.csv of the pulsatile model.
#include "io/file.h"
#include "report/findings.h"

// A number with six decimals, as integers, which print several times faster.
typedef struct decimal {
    const char *sign;
    long long whole, fraction;
} decimal;

static decimal decimal_of(double value) {
    double size = fmin(fabs(value), 1e18);
    long long fraction = llround(1e6 * (size - floor(size)));
    return (decimal){value < 0 ? "-" : "", (long long)size + fraction / 1000000, fraction % 1000000};
}

// `state` is a first column with its comma, or nothing.
static void print_traces(ost_output *output, const char *state, const ost_traces *traces) {
    for (const ost_site *site = traces->sites; site < traces->sites + traces->site_count; site++) {
        for (int k = 0; k < traces->sample_count; k++) {
            decimal time = decimal_of((k + 1) * traces->period_s / traces->sample_count);
            decimal pressure = decimal_of(site->pressure_mmhg[k]), flow = decimal_of(site->flow_ml_s[k]);
            ost_output_print(output, "%s%s,%lld.%06lld,%s%lld.%06lld,%s%lld.%06lld\n", state, site->name,
                             time.whole, time.fraction, pressure.sign, pressure.whole, pressure.fraction,
                             flow.sign, flow.whole, flow.fraction);
        }
    }
}

ost_status ost_traces_write(const void *subject, const char *path, ost_error *error) {
    const ost_findings *findings = subject;
    bool has_states = !findings->network;
    ost_output output;
    OST_TRY(ost_output_open(&output, path, error));
    ost_output_print(&output, "%ssite,time_s,pressure_mmhg,flow_ml_s\n", has_states ? "state," : "");
    print_traces(&output, has_states ? "hyperaemia," : "", &findings->pulsatile->traces);
    if (findings->resting_pulsatile) {
        print_traces(&output, "rest,", &findings->resting_pulsatile->traces);
    }
    return ost_output_close(&output, error);
}
