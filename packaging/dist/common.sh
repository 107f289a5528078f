#!/usr/bin/env bash
# What scripts/dist and scripts/test-dist share: where things are, and the compiler.
# shellcheck disable=SC2034 # the scripts use these

glibc=2.28
program=build/dist/culprit-agent
jobs=${JOBS:-$(nproc)}
cache=${CULPRIT_DIST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/culprit-dist}
prefix=$cache/libraries
target=$(uname -m)-conda-linux-gnu
tools=$cache/compiler/bin/$target
sysroot=$cache/compiler/$target/sysroot

fail() {
    echo "${0##*/}: $*" >&2
    exit 2
}

install_compiler() {
    local platform=linux-64
    [[ -x $tools-gcc ]] && return
    [[ $target == aarch64-* ]] && platform=linux-aarch64
    command -v micromamba >/dev/null || fail "micromamba is needed to install a compiler for glibc $glibc"
    micromamba create -q -y -p "$cache/compiler" --override-channels -c conda-forge \
        "gcc_impl_$platform=12" "sysroot_$platform=$glibc" >&2
}
