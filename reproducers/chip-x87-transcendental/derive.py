"""Derives the correctly rounded 64-bit significands, in 60-digit decimal arithmetic."""

import json
from decimal import Decimal, getcontext
from math import factorial


def significand(value: Decimal) -> str:
    scaled = abs(value)
    while scaled < 2**63:
        scaled *= 2
    return f"0x{round(scaled):016x}"


def main() -> None:
    getcontext().prec = 60
    s, c, log, a = (Decimal(k) / 4096 for k in (2331, 2301, 2095, 2663))
    terms = range(200)
    exact = {
        "f2xm1": 2 ** (Decimal(0xB8AA3B295C17F0BC) / 2**64) - 1,
        "fsin": sum((-1) ** n * s ** (2 * n + 1) / factorial(2 * n + 1) for n in terms),
        "fcos": sum((-1) ** n * c ** (2 * n) / factorial(2 * n) for n in terms),
        "fyl2x": log.ln() / Decimal(2).ln(),
        "fpatan": sum((-1) ** n * a ** (2 * n + 1) / (2 * n + 1) for n in terms),
    }
    checks = {name: significand(Decimal(value)) for name, value in exact.items()}
    print(json.dumps({"checks": checks}, indent=2))


main()
