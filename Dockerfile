# The server, with its database on a volume:
#   docker build -t culprit-server .
#   docker run -p 127.0.0.1:8080:8080 -v culprit:/data culprit-server
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/install-packages scripts/
RUN scripts/install-packages build deb
COPY . .
RUN cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release \
    && cmake --build build --target culprit-server \
    && cpack --config build/CPackConfig.cmake -D CPACK_COMPONENTS_ALL=server -B build/deb

# The package names the libraries that it needs. The user's number is fixed, for volumes' sake.
FROM ${BASE}
COPY --from=build /src/build/deb/culprit-server_*.deb /tmp/
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin culprit \
    && install -d -m 700 -o culprit -g culprit /data \
    && apt-get update \
    && apt-get install -y --no-install-recommends /tmp/culprit-server_*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/*.deb
USER 10001
VOLUME /data
EXPOSE 8080
# Settings come from variables, so that other subcommands find the same database.
ENV CULPRIT_DB=/data/culprit.db CULPRIT_LISTEN=0.0.0.0:8080
ENTRYPOINT ["culprit-server"]
CMD ["serve"]
