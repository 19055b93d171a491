# Nova in a container. docs/container.md lists its variables.
FROM denoland/deno:2.9.6 AS build
WORKDIR /source
COPY . .
RUN XDG_DATA_HOME=/opt deno task install --bin /opt/bin

FROM debian:trixie-slim
# The font is for a video's captions, ps finds a crashed listener's children, and tini reaps them.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates ffmpeg fonts-dejavu-core procps tini \
  && rm -rf /var/lib/apt/lists/* \
  && groupadd --gid 10001 nova \
  && useradd --uid 10001 --gid nova --home-dir /data/home --no-create-home nova \
  && install -d -o nova -g nova -m 700 /data \
  && install -d -m 1777 /config \
  && ln -s /opt/discord-nova/discord-nova /usr/local/bin/discord-nova
COPY --from=build /opt/discord-nova /opt/discord-nova
COPY scripts/packaging/container_start.sh /usr/local/bin/container-start
ENV HOME=/data/home XDG_DATA_HOME=/data XDG_CONFIG_HOME=/config DENO_DIR=/tmp/deno DENO_NO_UPDATE_CHECK=1
USER 10001:10001
# Mount a volume at /data. There is no VOLUME line, since Railway refuses a Dockerfile that has one.
EXPOSE 8000
HEALTHCHECK --interval=60s --timeout=15s --start-period=60s CMD ["discord-nova", "status"]
ENTRYPOINT ["tini", "--", "container-start"]
CMD ["listen"]
