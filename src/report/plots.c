#include "report/plots.h"

#include "base/vec3.h"
#include "report/document.h"

#include <string.h>

const char *const ost_plot_files[OST_PLOTS] = {"scatter.svg", "bland_altman.svg", "roc.svg"};

// In pixels. The frame is square.
enum { LEFT = 62, TOP = 30, SIDE = 310, WIDTH = 390, HEIGHT = 430, LONGEST_NAME = 26 };

#define INK "#18212e"
#define FAINT "#5a6676"
#define DASHED " stroke-dasharray=\"5 4\""
static const char *const colours[] = {"#2456b3", "#c2570c"};

typedef struct axis {
    const char *title;
    double low, high, step;
} axis;

typedef struct plot {
    const ost_series *series;
    int count;
    bool is_simulated;       // the reference
    ost_agreement agreement; // of the first series
    FILE *out;
    axis x, y;
} plot;

static axis axis_over(const char *title, double low, double high) {
    double span = high - low, step = span > 1.3    ? 0.5
                                     : span > 0.75 ? 0.2
                                     : span > 0.35 ? 0.1
                                     : span > 0.12 ? 0.05
                                                   : 0.02;
    return (axis){title, step * floor(low / step + 1e-9), step * ceil(high / step - 1e-9), step};
}

static double across(const plot *p, double x) {
    return LEFT + SIDE * (x - p->x.low) / (p->x.high - p->x.low);
}

static double down(const plot *p, double y) {
    return TOP + SIDE * (p->y.high - y) / (p->y.high - p->y.low);
}

static void line(const plot *p, double x0, double y0, double x1, double y1, const char *colour,
                 const char *style) {
    fprintf(p->out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"%s/>\n", across(p, x0), down(p, y0),
            across(p, x1), down(p, y1), colour, style);
}

static void begin(plot *p, FILE *out, const char *title) {
    p->out = out;
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
            "role=\"img\" "
            "font-family=\"Helvetica,Arial,sans-serif\" font-size=\"12\" fill=\"" INK
            "\">\n<title>%s</title>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text x=\"%d\" y=\"19\" font-size=\"14\" font-weight=\"bold\">%s</text>\n",
            WIDTH, HEIGHT, WIDTH, HEIGHT, title, LEFT, title);
}

static void draw_axes(const plot *p) {
    for (int tick = 0; p->x.low + tick * p->x.step < p->x.high + 1e-9; tick++) {
        double x = p->x.low + tick * p->x.step;
        line(p, x, p->y.low, x, p->y.high, "#e6eaef", "");
        fprintf(p->out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.*f</text>\n", across(p, x),
                TOP + SIDE + 16, p->x.step < 0.1 ? 2 : 1, fabs(x));
    }
    for (int tick = 0; p->y.low + tick * p->y.step < p->y.high + 1e-9; tick++) {
        double y = p->y.low + tick * p->y.step;
        line(p, p->x.low, y, p->x.high, y, "#e6eaef", "");
        fprintf(p->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s%.*f</text>\n", LEFT - 6,
                down(p, y) + 4, y < -1e-9 ? "−" : "", p->y.step < 0.1 ? 2 : 1, fabs(y));
    }
    fprintf(p->out,
            "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"" FAINT "\"/>\n"
            "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\" font-size=\"13\">%s</text>\n"
            "<text transform=\"translate(16 %d) rotate(-90)\" text-anchor=\"middle\" "
            "font-size=\"13\">%s</text>\n",
            LEFT, TOP, SIDE, SIDE, LEFT + SIDE / 2, TOP + SIDE + 36, p->x.title, TOP + SIDE / 2, p->y.title);
}

// The second series has hollow squares, so that the two can be told apart without colour.
static void mark(const plot *p, int series, double x, double y) {
    if (series == 0) {
        fprintf(p->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\" opacity=\".65\"/>\n", x, y,
                colours[0]);
    } else {
        fprintf(p->out, "<path d=\"M%.1f %.1fh5v5h-5z\" fill=\"none\" stroke=\"%s\" opacity=\".8\"/>\n",
                x - 2.5, y - 2.5, colours[1]);
    }
}

static void explain(const plot *p, int series, const char *figure, double value) {
    char name[4 * LONGEST_NAME + 1] = "";
    const char *whole = p->series[series].name;
    size_t size = 0;
    for (int letters = 0; whole[size] && (letters += (whole[size] & 0xc0) != 0x80) <= LONGEST_NAME;) {
        size++;
    }
    memcpy(name, whole, size);
    int y = TOP + SIDE + 60 + 17 * series;
    mark(p, series, LEFT + 4, y - 4);
    fprintf(p->out, "<text x=\"%d\" y=\"%d\">", LEFT + 14, y);
    ost_markup_escape(p->out, name);
    fprintf(p->out, "%s (n = %d", whole[size] ? "…" : "", p->series[series].pairs.count);
    fprintf(p->out, isnan(value) ? ")</text>\n" : ", %s %.2f)</text>\n", figure, value);
}

static int ffr_series(const plot *p) {
    return p->count - p->series[p->count - 1].is_score;
}

static axis ffr_axis(const plot *p, const char *title) {
    double low = p->series->pairs.threshold - 0.1, high = 1;
    for (int s = 0; s < ffr_series(p); s++) {
        const ost_pairs *pairs = &p->series[s].pairs;
        for (int i = 0; i < pairs->count; i++) {
            low = ost_min(low, ost_min(pairs->predicted[i], pairs->measured[i]) - 0.005);
            high = ost_max(high, ost_max(pairs->predicted[i], pairs->measured[i]));
        }
    }
    axis result = axis_over(title, ost_max(low, 0), high);
    result.high = high > 1 ? high + 0.01 : 1;
    return result;
}

// The part of the least-squares line that lies in the frame.
static void draw_fit(const plot *p) {
    double slope = p->agreement.slope.value, intercept = p->agreement.intercept.value;
    double a = (p->y.low - intercept) / slope, b = (p->y.high - intercept) / slope;
    double from = fmax(p->x.low, fmin(a, b)), to = fmin(p->x.high, fmax(a, b));
    if (isfinite(slope) && from < to) {
        line(p, from, intercept + slope * from, to, intercept + slope * to, colours[0],
             " stroke-width=\"1.5\"");
    }
}

static void draw_scatter(ost_document *document, const void *subject) {
    plot p = *(const plot *)subject;
    const double threshold = p.series->pairs.threshold;
    p.x = ffr_axis(&p, p.is_simulated ? "Reference FFR (simulated)" : "Measured FFR");
    p.y = ffr_axis(&p, "Predicted FFR");
    begin(&p, document->out,
          p.is_simulated ? "Predicted against a simulated reference" : "Predicted against measured");
    double grey = across(&p, ost_max(OST_GREY_FROM, p.x.low));
    fprintf(p.out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"#f2f3f5\"/>\n", grey, TOP,
            across(&p, OST_GREY_TO) - grey, SIDE);
    draw_axes(&p);
    line(&p, p.x.low, p.x.low, p.x.high, p.x.high, FAINT, "");
    line(&p, threshold, p.y.low, threshold, p.y.high, FAINT, DASHED);
    line(&p, p.x.low, threshold, p.x.high, threshold, FAINT, DASHED);
    draw_fit(&p);
    for (int s = ffr_series(&p) - 1; s >= 0; s--) {
        const ost_pairs *pairs = &p.series[s].pairs;
        for (int i = 0; i < pairs->count; i++) {
            mark(&p, s, across(&p, pairs->measured[i]), down(&p, pairs->predicted[i]));
        }
        explain(&p, s, "r =", ost_agreement_of(document->scratch, pairs).r.value);
    }
    fputs("</svg>\n", p.out);
}

static void draw_level(const plot *p, const char *name, double value, const char *style, int offset) {
    if (isfinite(value)) {
        line(p, p->x.low, value, p->x.high, value, colours[0], style);
        fprintf(p->out,
                "<text x=\"%d\" y=\"%.1f\" font-size=\"11\" stroke=\"#fff\" stroke-width=\"3\" "
                "paint-order=\"stroke\">%s %s%.3f</text>\n",
                LEFT + 5, down(p, value) + offset, name, value < -5e-4 ? "−" : "", fabs(value));
    }
}

static void draw_differences(ost_document *document, const void *subject) {
    plot p = *(const plot *)subject;
    const ost_agreement *a = &p.agreement;
    double reach = fmax(0.03, fmax(fabs(a->lower_limit.value), fabs(a->upper_limit.value)));
    for (int s = 0; s < ffr_series(&p); s++) {
        for (int i = 0; i < p.series[s].pairs.count; i++) {
            reach = ost_max(reach, fabs(p.series[s].pairs.predicted[i] - p.series[s].pairs.measured[i]));
        }
    }
    p.x = ffr_axis(&p, "Mean of predicted and measured FFR");
    p.y = axis_over("Predicted − measured FFR", -1.12 * reach, 1.12 * reach);
    begin(&p, document->out, p.is_simulated ? "Bland-Altman, simulated reference" : "Bland-Altman");
    draw_axes(&p);
    line(&p, p.x.low, 0, p.x.high, 0, FAINT, "");
    for (int s = ffr_series(&p) - 1; s >= 0; s--) {
        const ost_pairs *pairs = &p.series[s].pairs;
        for (int i = 0; i < pairs->count; i++) {
            mark(&p, s, across(&p, (pairs->measured[i] + pairs->predicted[i]) / 2),
                 down(&p, pairs->predicted[i] - pairs->measured[i]));
        }
        explain(&p, s, "", NAN);
    }
    bool is_tight = down(&p, a->bias.value) - down(&p, a->upper_limit.value) < 16;
    draw_level(&p, "Bias", a->bias.value, " stroke-width=\"1.5\"", a->bias.value < 0 && !is_tight ? 13 : -4);
    draw_level(&p, "+1.96 SD", a->upper_limit.value, DASHED, is_tight ? -17 : -4);
    draw_level(&p, "−1.96 SD", a->lower_limit.value, DASHED, 13);
    fputs("</svg>\n", p.out);
}

static void draw_roc(ost_document *document, const void *subject) {
    plot p = *(const plot *)subject;
    p.x = (axis){"1 − specificity", 0, 1, 0.2};
    p.y = (axis){"Sensitivity", 0, 1, 0.2};
    begin(&p, document->out, p.is_simulated ? "ROC curve, simulated reference" : "ROC curve");
    draw_axes(&p);
    line(&p, 0, 0, 1, 1, FAINT, DASHED);
    for (int s = p.count - 1; s >= 0; s--) {
        int count;
        const ost_roc_point *curve = ost_roc_curve(document->scratch, &p.series[s].pairs, &count);
        ost_diagnosis diagnosis = ost_diagnosis_of(document->scratch, &p.series[s].pairs);
        fprintf(p.out, "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\"%s points=\"", colours[s],
                s ? " stroke-dasharray=\"4 2\"" : "");
        for (int i = 0; i < count; i++) {
            fprintf(p.out, "%.1f,%.1f ", across(&p, curve[i].false_positive_rate),
                    down(&p, curve[i].true_positive_rate));
        }
        fputs("\"/>\n", p.out);
        if (count && !p.series[s].is_score) {
            mark(&p, s, across(&p, 1 - diagnosis.specificity.value), down(&p, diagnosis.sensitivity.value));
        } else if (!count && s == 0) {
            fprintf(p.out, "<text x=\"%d\" y=\"%d\">No curve: all lesions are of one class</text>\n",
                    LEFT + 12, TOP + 24);
        }
        explain(&p, s, "AUC", diagnosis.auc.value);
    }
    fputs("</svg>\n", p.out);
}

ost_plots ost_plots_draw(ost_arena *arena, const ost_series *series, int count,
                         bool has_simulated_reference) {
    const plot p = {series, count, has_simulated_reference,
                    .agreement = ost_agreement_of(arena, &series->pairs)};
    return (ost_plots){{ost_document_text(arena, draw_scatter, &p),
                        ost_document_text(arena, draw_differences, &p),
                        ost_document_text(arena, draw_roc, &p)}};
}
