"""Derives each evaluation of a*b - c*d in exact fractions, rounding where the hardware does."""

import json
import struct
from fractions import Fraction


def rounded(exact: Fraction) -> Fraction:
    """The nearest binary64, ties to even, which is how Python converts a fraction."""
    return Fraction(float(exact))


def bits(exact: Fraction) -> str:
    return "0x" + struct.pack(">d", float(exact)).hex()


def main() -> None:
    a = rounded(Fraction("35187.4264233882131521"))
    b = rounded(Fraction("-329572.6309625260764733"))
    c = rounded(Fraction("-95746.0777556623070268"))
    d = rounded(Fraction("120868.6083184806921054"))
    unfused = bits(rounded(a * b) - rounded(c * d))
    kahan = bits(rounded(a * b - rounded(c * d)) + rounded(rounded(c * d) - c * d))
    checks = {
        "from-locals": unfused,
        "from-memory": unfused,
        "locals-times-loaded-one": unfused,
        "memory-times-loaded-one": unfused,
        "memory-times-literal-one": unfused,
        "kahan": kahan,
    }
    known = {
        "unfused": unfused,
        "fused": bits(a * b - rounded(c * d)),
        "other-product-fused": bits(rounded(a * b) - c * d),
        "correctly-rounded": bits(a * b - c * d),
    }
    print(json.dumps({"checks": checks, "known": known}, indent=2))


main()
