#!/usr/bin/env bash
# What each level of the sandbox adds to starting a process.
set -euo pipefail
cd "$(dirname "$0")/../.."

read -ra libraries < <(pkg-config --libs jansson libsodium libseccomp)
cc -O2 -D_GNU_SOURCE -I. tests/bench/sandbox.c build/agent/libagent.a build/common/libcommon.a \
    "${libraries[@]}" -pthread -o build/bench-sandbox
echo "Starting an empty program (medians):"
for level in none seccomp landlock bubblewrap; do
    # A level that this system lacks says so, and the others go on.
    build/bench-sandbox measure --sandbox "$level" --nice 0 || true
done
