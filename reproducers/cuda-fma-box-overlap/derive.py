"""Derives the union's area. Binary64 holds each step exactly, which is then rounded to binary32."""

import json
import struct


def rounded(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


def bits(value: float) -> str:
    return "0x" + struct.pack(">f", value).hex()


def main() -> None:
    wide = rounded(1.2) * rounded(1.1)
    tall = rounded(1.1) * rounded(1.9)
    both = rounded(1.1) * rounded(1.1)
    unfused = bits(rounded(rounded(wide) + rounded(tall)) - rounded(both))
    checks = {"union": unfused, "union-by-intrinsics": unfused}
    known = {"unfused": unfused, "fused": bits(rounded(wide + rounded(tall)) - both)}
    print(json.dumps({"checks": checks, "known": known}, indent=2))


main()
