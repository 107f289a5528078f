/* a*b - c*d in each of the reported forms, and in Kahan's. Both variants compile this same text,
 * after defining FORM to a function's attributes. `in` holds a, b, c, d and 1.0. */
#include <math.h>

#include "culprit.h"

/* The reported operands, exactly: 35187.4264233882131521, -329572.6309625260764733,
 * -95746.0777556623070268 and 120868.6083184806921054. */
#define OPERAND_A 0x1.12e6da542a954p+15
#define OPERAND_B -0x1.41d92861b0a5ap+18
#define OPERAND_C -0x1.760213e7cb8abp+16
#define OPERAND_D 0x1.d8249bbac28c2p+16

enum { FORMS = 6 };

/* The compiler can see these operands, and may do the arithmetic itself. */
FORM double from_locals(void)
{
    double a = OPERAND_A, b = OPERAND_B, c = OPERAND_C, d = OPERAND_D;

    return a * b - c * d;
}

FORM double from_memory(const double *in)
{
    return in[0] * in[1] - in[2] * in[3];
}

/* Only the last multiply of each term can be fused, and that one is exact. */
FORM double locals_times_loaded_one(const double *in)
{
    double a = OPERAND_A, b = OPERAND_B, c = OPERAND_C, d = OPERAND_D;

    return a * b * in[4] - c * d * in[4];
}

FORM double memory_times_loaded_one(const double *in)
{
    return in[0] * in[1] * in[4] - in[2] * in[3] * in[4];
}

/* A literal 1.0 is folded away before anything is fused. */
FORM double memory_times_literal_one(const double *in)
{
    return in[0] * in[1] * 1.0 - in[2] * in[3] * 1.0;
}

/* An explicit FMA recovers the rounding error of c*d. */
FORM double kahan(const double *in)
{
    double product = in[2] * in[3];
    double error = fma(-in[2], in[3], product);

    return fma(in[0], in[1], -product) + error;
}

FORM void evaluate(const double *in, double *out)
{
    out[0] = from_locals();
    out[1] = from_memory(in);
    out[2] = locals_times_loaded_one(in);
    out[3] = memory_times_loaded_one(in);
    out[4] = memory_times_literal_one(in);
    out[5] = kahan(in);
}

static void report(const double *out)
{
    culprit_check_f64("from-locals", out[0]);
    culprit_check_f64("from-memory", out[1]);
    culprit_check_f64("locals-times-loaded-one", out[2]);
    culprit_check_f64("memory-times-loaded-one", out[3]);
    culprit_check_f64("memory-times-literal-one", out[4]);
    culprit_check_f64("kahan", out[5]);
}
