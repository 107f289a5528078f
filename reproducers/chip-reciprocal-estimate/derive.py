"""Derives 1/x and 1/sqrt(x), and how many floats away the documented error bound reaches."""

import json
import math
import struct
import sys

RELATIVE_ERROR_MAX = 1.5 * 2.0**-12


def ordinal(value: float) -> int:
    """The bits of the nearest binary32. For positive values they count floats."""
    return int.from_bytes(struct.pack(">f", value), "big")


def reach(value: float) -> int:
    ends = (value * (1 - RELATIVE_ERROR_MAX), value * (1 + RELATIVE_ERROR_MAX))
    return max(abs(ordinal(end) - ordinal(value)) for end in ends)


def main() -> None:
    exact = {f"rcp-{x}": 1 / x for x in (1, 3, 7, 1000)}
    exact |= {f"rsqrt-{x}": 1 / math.sqrt(x) for x in (1, 2, 10, 1000)}
    checks = {name: f"0x{ordinal(value):08x}" for name, value in exact.items()}
    print(json.dumps({"checks": checks}, indent=2))
    for name, value in exact.items():
        print(f"{name} may be out by {reach(value)} ulp", file=sys.stderr)


main()
