#!/usr/bin/env bash
# Builds and runs directed.c. The inference and the ranking were tuned on seeds below 1000; SEED
# picks others, and FLEETS how many.
set -euo pipefail
exec "$(dirname "$0")/support/run-program" directed "${SEED:-100000}" "${FLEETS:-300}"
