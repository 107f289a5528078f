# The server, with its database on a volume:
#   docker build -t culprit-server .
#   docker run -p 127.0.0.1:8080:8080 -v culprit:/data culprit-server
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/install-packages scripts/
RUN scripts/install-packages build
COPY . .
RUN cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release \
    && cmake --build build --target culprit-server \
    && strip build/culprit-server

FROM ${BASE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        libjansson4 libmicrohttpd12 libsodium23 libsqlite3-0 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --no-create-home culprit \
    && install -d -o culprit -g culprit /data
COPY --from=build /src/build/culprit-server /usr/local/bin/
USER 10001
VOLUME /data
EXPOSE 8080
# Settings come from variables, so that other subcommands find the same database.
ENV CULPRIT_DB=/data/culprit.db CULPRIT_LISTEN=0.0.0.0:8080
ENTRYPOINT ["culprit-server"]
CMD ["serve"]
