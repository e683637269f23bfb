// The distributions behind the intervals and p-values. CDFLIB, which has them, is not safe on threads.
#ifndef OST_STATS_DISTRIBUTIONS_H
#define OST_STATS_DISTRIBUTIONS_H

#define OST_Z_95 1.959963984540054 // the normal quantile of a two-sided 95% interval

double ost_log_factorial(double n);

double ost_normal_below(double z);

// The x at which the regularised incomplete beta function reaches `share`.
double ost_beta_quantile(double share, double a, double b);

// The chance that Student's t lies further from 0 than `t`.
double ost_student_tails(double t, double freedom);

// The t of a two-sided 95% interval. NaN without any degree of freedom.
double ost_student_95(double freedom);

#endif
