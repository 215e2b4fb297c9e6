#!/usr/bin/env bash
# Measures `bioagent serve` against instant mocks on loopback, with its store in a file. Linux only.
# Usage: bench/service.sh [JOBS]. The store is made in TMPDIR, which should be on a real disk.
set -euo pipefail
cd "$(dirname "$0")/.."
release=${CARGO_TARGET_DIR:-target}/release
cargo build --quiet --release -p bioagent -p service-bench
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
ulimit -n 8192
"$release/service-bench" "$release/bioagent" "$folder" "${1:-3000}"
