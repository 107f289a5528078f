"""Derives each sum. Every addition here is exact in binary64, and is then rounded to binary32."""

import json
import struct
from functools import reduce


def bits(value: float) -> str:
    return "0x" + struct.pack(">f", value).hex()


def add(a: float, b: float) -> float:
    return float(struct.unpack("f", struct.pack("f", a + b))[0])


def tree(parts: list[float]) -> float:
    half = len(parts) // 2
    return tree(list(map(add, parts[:half], parts[half:]))) if half else parts[0]


def main() -> None:
    terms = [1 + (index * index * 2654435761 % 2**32 >> 9) / 2**23 for index in range(1024)]
    sums = {"serial": reduce(add, terms), "tree": tree(terms), "atomic": sum(terms)}
    print(json.dumps({"checks": {name: bits(value) for name, value in sums.items()}}, indent=2))


main()
