#!/usr/bin/env bash
# Builds the agent's libraries, static and cut down to what it uses, into $prefix.
# shellcheck disable=SC2154 # common.sh sets the variables

# apt with lists of its own, which needs no root and leaves the system's as they are.
source_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$cache/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$cache/apt/lists" -o Dir::Cache="$cache/apt" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

fetch_source_lists() {
    mkdir -p "$cache/apt/lists/partial"
    # shellcheck disable=SC2016 # apt fills these in
    apt-get indextargets --format '$(ORIGIN) $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
        sed -nE 's/^(Debian|Ubuntu) /deb-src /p' | uniq >"$cache/apt/sources.list"
    [[ -s $cache/apt/sources.list ]] || fail "apt knows no Debian or Ubuntu archive: run apt-get update"
    source_apt update
}

with_cmake() {
    cmake -S . -B out -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_INSTALL_PREFIX="$prefix" \
        -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_PREFIX_PATH="$prefix" -DBUILD_SHARED_LIBS=OFF "$@"
    cmake --build out -j "$jobs" --target install
}

with_configure() {
    autoreconf -fi
    ./configure --prefix="$prefix" --disable-shared --disable-dependency-tracking "$@"
    make -j "$jobs" install
}

build_jansson() {
    with_cmake -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON
}

build_libsodium() {
    with_configure --enable-minimal
}

build_libseccomp() {
    with_configure
}

build_mbedtls() {
    with_cmake -DENABLE_TESTING=OFF -DENABLE_PROGRAMS=OFF -DMBEDTLS_FATAL_WARNINGS=OFF
}

# With no CA path built in, since the agent looks for the one of the system that it runs on.
build_curl() {
    with_cmake -DHTTP_ONLY=ON -DBUILD_CURL_EXE=OFF -DBUILD_TESTING=OFF -DBUILD_EXAMPLES=OFF \
        -DBUILD_LIBCURL_DOCS=OFF -DENABLE_MANUAL=OFF -DCURL_USE_MBEDTLS=ON -DCURL_USE_OPENSSL=OFF \
        -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none -DCURL_DISABLE_COOKIES=ON \
        -DCURL_ZLIB=OFF -DCURL_BROTLI=OFF -DCURL_ZSTD=OFF -DCURL_USE_LIBPSL=OFF \
        -DCURL_USE_LIBSSH2=OFF -DUSE_LIBIDN2=OFF -DUSE_NGHTTP2=OFF
}

# A library's notice is written last, and so also marks it as built.
build_library() {
    local name=$1 work=$cache/work/$1
    rm -rf "$work"
    mkdir -p "$work" "$prefix/notices"
    cd "$work" || exit
    source_apt source --download-only "$name"
    dpkg-source -x ./*.dsc source
    cd source || exit
    "build_$name"
    { echo "==== $name $(dpkg-parsechangelog -S Version) ====" && cat debian/copyright; } >"$prefix/notices/$name"
    rm -rf "$work"
}

build_libraries() {
    local name lists_fetched=false
    for name in jansson libsodium libseccomp mbedtls curl; do
        [[ -e $prefix/notices/$name ]] && continue
        $lists_fetched || fetch_source_lists
        lists_fetched=true
        echo "Building $name" >&2
        # In the background, since `set -e` does not hold on the left of ||.
        build_library "$name" >"$cache/$name.log" 2>&1 &
        wait $! || fail "$name did not build: see $cache/$name.log"
    done
}
