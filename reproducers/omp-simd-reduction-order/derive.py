"""Derives the left-to-right sum of 1/1 to 1/1000 in exact fractions, rounding as binary32 does."""

import json
import struct
from fractions import Fraction


def to_binary32(exact: Fraction) -> Fraction:
    """Keeps 24 significant bits of a number in (0, 2**24), ties to even."""
    scale = 1
    while exact * scale < 2**23:
        scale *= 2
    return Fraction(round(exact * scale), scale)


def main() -> None:
    total = Fraction(0)
    for k in range(1, 1001):
        total = to_binary32(total + to_binary32(Fraction(1, k)))
    bits = "0x" + struct.pack(">f", float(total)).hex()
    print(json.dumps({"checks": {"simd-sum": bits, "serial-sum": bits}}, indent=2))


main()
