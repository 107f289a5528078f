"""Derives the correctly rounded exp of the argument, in 50-digit decimal arithmetic."""

import json
import struct
from decimal import Decimal, getcontext

getcontext().prec = 50
EXACT = Decimal(float.fromhex("-0x1.31000000000d0p-6")).exp()
BITS = "0x" + struct.pack(">d", float(EXACT)).hex()
print(json.dumps({"checks": {"middle": BITS, "last": BITS}}, indent=2))
