/* a*b - c*d on the CPU. Each form stays a function of its own, so that none shares a product with
 * another: a product with several uses is fused differently. */
#define FORM __attribute__((noinline))
#include "forms.h"

int main(void)
{
    double in[] = {OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_D, 1.0}, out[FORMS];
    const double *volatile hidden = in;

    evaluate(hidden, out);
    report(out);
    return 0;
}
