/* The rank of small matrices, read off a Householder QR by counting the diagonal entries of R that
 * are not exactly zero. That test is too strict on purpose.
 *
 * Each matrix has rank 3: its last column is the sum of the first two. derive.py repeats these
 * operations in the same order, so change both together. */
#include <math.h>

#include "culprit.h"

enum { ROWS = 6, COLUMNS = 4 };

/* The first three columns, top to bottom. There are several matrices because each compiler and
 * tuning fuses different operations. */
static const volatile char patterns[][COLUMNS - 1][ROWS + 1] = {
    {"011111", "100000", "101111"},
    {"110111", "001000", "101000"},
    {"000111", "110000", "010111"},
    {"001110", "110000", "100000"},
    {"011100", "100000", "010000"},
    {"001101", "100000", "010000"},
};

static const char *const names[] = {"rank-1", "rank-2", "rank-3", "rank-4", "rank-5", "rank-6"};

static double dot(const double *x, const double *y, int n)
{
    double sum = 0;

    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

/* Overwrites the matrix, which is stored by columns, and gives the diagonal of R. */
__attribute__((noinline)) void factor(double *matrix, int rows, int columns, double *diagonal)
{
    for (int k = 0; k < columns; k++) {
        double *v = matrix + k * rows + k;
        int n = rows - k;
        double norm = sqrt(dot(v, v, n));

        diagonal[k] = v[0] > 0 ? -norm : norm;
        if (norm == 0)
            continue;
        v[0] -= diagonal[k];
        double scale = 2 / dot(v, v, n);
        for (int j = k + 1; j < columns; j++) {
            double *column = matrix + j * rows + k;
            double step = scale * dot(v, column, n);

            for (int i = 0; i < n; i++)
                column[i] -= step * v[i];
        }
    }
}

int main(void)
{
    volatile int rows = ROWS, columns = COLUMNS;

    for (unsigned m = 0; m < sizeof names / sizeof *names; m++) {
        double matrix[COLUMNS * ROWS], diagonal[COLUMNS];
        int rank = 0;

        for (int i = 0; i < ROWS; i++) {
            for (int j = 0; j < COLUMNS - 1; j++)
                matrix[j * ROWS + i] = patterns[m][j][i] == '1';
            matrix[(COLUMNS - 1) * ROWS + i] = matrix[i] + matrix[ROWS + i];
        }
        factor(matrix, rows, columns, diagonal);
        for (int k = 0; k < COLUMNS; k++)
            rank += diagonal[k] != 0;
        culprit_check_i32(names[m], rank);
    }
    return 0;
}
