#!/usr/bin/env bash
# Builds and runs directed.c. The inference was tuned on seeds below 1000; SEED picks others.
set -euo pipefail
exec "$(dirname "$0")/support/run-program" directed "${SEED:-100000}"
