#!/usr/bin/env bash
# Measures the server at two sizes against its targets. server/main.mjs lists the settings.
set -euo pipefail
cd "$(dirname "$0")/../.."

scripts/install-packages build test
cmake -S . -B build/bench -G Ninja --log-level=WARNING -DCULPRIT_TESTS=ON >/dev/null
cmake --build build/bench --target bench-server culprit-server >&2
CULPRIT_BUILD=build/bench exec node tests/bench/server/main.mjs
