"""Derives the correctly rounded sines from the Taylor series and the double-angle formulas."""

import json
import struct
from decimal import Decimal, getcontext
from math import factorial

HALVINGS = 24


def sine(phase: int) -> Decimal:
    x = Decimal(phase) / 2**HALVINGS
    sin = sum(((-1) ** n * x ** (2 * n + 1) / factorial(2 * n + 1) for n in range(30)), Decimal())
    cos = (1 - sin * sin).sqrt()
    for _ in range(HALVINGS):
        sin, cos = 2 * sin * cos, cos * cos - sin * sin
    return sin


def main() -> None:
    getcontext().prec = 60
    sines = {f"sin-{phase}": float(sine(phase)) for phase in (1, 1000, 1000000)}
    checks = {name: "0x" + struct.pack(">f", value).hex() for name, value in sines.items()}
    print(json.dumps({"checks": checks}, indent=2))


main()
