#include "stats/distributions.h"

#include <math.h>

double ost_log_factorial(double n) {
    int sign;
    return lgamma_r(n + 1, &sign);
}

double ost_normal_below(double z) {
    return erfc(-z / M_SQRT2) / 2;
}

// The continued fraction DLMF 8.17.22, by Lentz's method. It converges fast left of the mean.
static double beta_below(double x, double a, double b) {
    if (x <= 0 || x >= 1) {
        return x >= 1;
    }
    if (x > (a + 1) / (a + b + 2) + 1e-15) {
        return 1 - beta_below(1 - x, b, a);
    }
    double fraction = 1, upper = 1, lower = 0;
    for (int term = 1; term < 10000; term++) {
        int m = term / 2;
        double d = x * (term % 2 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + term - 1) * (a + term));
        lower = 1 / (1 + d * lower + 1e-300);
        upper = 1 + d / upper + 1e-300;
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-15) {
            break;
        }
    }
    return exp(a * log(x) + b * log1p(-x) + ost_log_factorial(a + b - 1) - ost_log_factorial(a) -
               ost_log_factorial(b - 1)) /
           fraction;
}

double ost_beta_quantile(double share, double a, double b) {
    double low = 0, high = 1;
    for (int halving = 0; halving < 60; halving++) {
        double middle = (low + high) / 2;
        *(beta_below(middle, a, b) < share ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

double ost_student_tails(double t, double freedom) {
    return freedom > 0 && !isnan(t) ? beta_below(freedom / (freedom + t * t), freedom / 2, 0.5) : NAN;
}

double ost_student_95(double freedom) {
    return freedom > 0.5 ? sqrt(freedom / ost_beta_quantile(0.05, freedom / 2, 0.5) - freedom) : NAN;
}
