"""Derives the expected ranks: qr.c's operations in exact fractions, each rounded once to binary64."""

import json
import math
import re
from fractions import Fraction
from pathlib import Path

Vector = list[Fraction]


def rounded(exact: Fraction) -> Fraction:
    """The nearest binary64, ties to even, which is how Python converts a fraction."""
    return Fraction(float(exact))


def rounded_root(square: Fraction) -> Fraction:
    """A binary64's square root is never close enough to a tie for 400 bits to mislead."""
    return rounded(Fraction(math.isqrt(math.floor(square * 4**400)), 2**400))


def dot(xs: Vector, ys: Vector) -> Fraction:
    total = Fraction(0)
    for x, y in zip(xs, ys):
        total = rounded(total + rounded(x * y))
    return total


def computed_rank(columns: list[Vector]) -> int:
    """Counts R's non-zero diagonal entries, dropping a row and a column at each step."""
    if not columns:
        return 0
    v, *rest = columns
    norm = rounded_root(dot(v, v))
    if norm != 0:
        v = [rounded(v[0] + norm if v[0] > 0 else v[0] - norm), *v[1:]]
        scale = rounded(2 / dot(v, v))
        steps = [rounded(scale * dot(v, column)) for column in rest]
        rest = [
            [rounded(x - rounded(step * y)) for x, y in zip(column, v)]
            for column, step in zip(rest, steps)
        ]
    return (norm != 0) + computed_rank([column[1:] for column in rest])


def true_rank(columns: list[Vector]) -> int:
    """Gaussian elimination, with no rounding."""
    if not columns:
        return 0
    v, *rest = columns
    pivot = next((i for i, x in enumerate(v) if x != 0), None)
    if pivot is None:
        return true_rank(rest)
    return 1 + true_rank([[x - c[pivot] / v[pivot] * y for x, y in zip(c, v)] for c in rest])


def main() -> None:
    source = Path(__file__).with_name("qr.c").read_text()
    checks: dict[str, str] = {}
    for number, patterns in enumerate(re.findall(r'{"([01]+)", "([01]+)", "([01]+)"}', source), 1):
        columns = [[Fraction(digit) for digit in pattern] for pattern in patterns]
        columns.append([x + y for x, y in zip(columns[0], columns[1])])
        rank = computed_rank(columns)
        assert rank == true_rank(columns), f"matrix {number} leaves residue even without FMA"
        checks[f"rank-{number}"] = f"{rank:#010x}"
    print(json.dumps({"checks": checks}, indent=2))


main()
