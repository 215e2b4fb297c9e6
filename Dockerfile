FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin candor --bin bioagent

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home --home-dir /data candor
COPY --from=build /src/target/release/candor /src/target/release/bioagent /usr/local/bin/
USER candor
WORKDIR /data
VOLUME /data
ENV CANDOR_STORE=/data/runs.db CANDOR_LOG_FORMAT=json
EXPOSE 8001
# This address needs CANDOR_API_KEY.
CMD ["bioagent", "serve", "--listen", "0.0.0.0:8001"]
