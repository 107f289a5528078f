#!/usr/bin/env bash
set -euo pipefail
echo "== Diagnosis of the known bugs =="
exec node "$(dirname "$0")/diagnosis.mjs" "$@"
