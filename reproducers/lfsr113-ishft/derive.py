"""Derives the shifts and the generator's stream in unbounded integers, with no shift operator.

The generator is LFSR113, from P. L'Ecuyer, "Tables of maximally equidistributed combined LFSR
generators", Mathematics of Computation 68 (1999), 261-269.
"""

import json

WORD = 2**32
# Each register's length k, and its parameters q and s.
REGISTERS = [(31, 6, 18), (29, 2, 2), (28, 13, 7), (25, 3, 13)]
SEED = 987654321
DRAWS = 1000


def advanced(z: int, k: int, q: int, s: int) -> int:
    feedback: int = (z * 2**q % WORD ^ z) // 2 ** (k - s)
    kept: int = z - z % 2 ** (32 - k)
    shifted: int = kept * 2**s % WORD
    return shifted ^ feedback


def main() -> None:
    state = [SEED] * len(REGISTERS)
    number = digest = 0
    for _ in range(DRAWS):
        state = [advanced(z, *register) for z, register in zip(state, REGISTERS)]
        number = (state[0] ^ state[1] ^ state[2] ^ state[3]) // 2
        digest ^= number

    logical = -4 % WORD // 2
    checks = dict.fromkeys(["literal", "parameter", "local", "memory", "ibits"], logical)
    checks.update({"last-draw": number, "xor-of-draws": digest, "negative-draws": 0})
    known = {"logical-shift": logical, "arithmetic-shift": -4 // 2 % WORD}
    print(json.dumps({"checks": as_bits(checks), "known": as_bits(known)}, indent=2))


def as_bits(values: dict[str, int]) -> dict[str, str]:
    return {name: f"{value:#010x}" for name, value in values.items()}


main()
