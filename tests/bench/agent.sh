#!/usr/bin/env bash
set -euo pipefail
echo "== The agent against ctest =="
exec node "$(dirname "$0")/agent.mjs" "$@"
