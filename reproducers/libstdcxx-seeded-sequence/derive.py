"""Derives the draws that the algorithms of libstdc++ 11 to 15 make from the standard's engines."""

import json
from fractions import Fraction


def first_of_mt19937() -> int:
    """Seeds the state with the standard's default, then twists and tempers its first word."""
    state = [5489]
    for index in range(1, 398):
        state.append((1812433253 * (state[-1] ^ state[-1] >> 30) + index) % 2**32)
    mixed = state[0] & 0x80000000 | state[1] & 0x7FFFFFFF
    word = state[397] ^ mixed >> 1 ^ (mixed & 1) * 0x9908B0DF
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18


def first_canonical_of_minstd() -> Fraction:
    """C++11's generate_canonical: two outputs as the digits of a fraction, low digit first."""
    modulus = 2**31 - 1
    low, high = 48271, 48271**2 % modulus
    return Fraction(low - 1 + (high - 1) * (modulus - 1), (modulus - 1) ** 2)


def main() -> None:
    values = {
        "engine": first_of_mt19937(),
        "uniform-int": first_of_mt19937() * 10**6 >> 32,
        "uniform-real": int(first_canonical_of_minstd() * 10**6),
    }
    checks = {name: f"0x{value:08x}" for name, value in values.items()}
    print(json.dumps({"checks": checks}, indent=2))


main()
