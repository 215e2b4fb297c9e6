#!/usr/bin/env bash
# Times the comparison of three synthetic BGZF replicates beside `bcftools query` and `bgzip -dc`.
# Usage: bench/replicates.sh [VARIANTS [ROUNDS]]. Needs bcftools, bgzip and GNU time.
set -euo pipefail
cd "$(dirname "$0")/.."
variants=${1:-500000}
rounds=${2:-5}
examples=${CARGO_TARGET_DIR:-target}/release/examples
data=$(mktemp -d)
trap 'rm -rf "$data"' EXIT

cargo build --quiet --release -p bioagent-vcf --examples
for replicate in 1 2 3; do
  "$examples/synthesize" "$variants" "$replicate" | bgzip >"$data/rep$replicate.vcf.gz"
done

measure() {
  local name=$1
  shift
  command time --append --output "$data/$name.times" --format '%U %S %e %M' "$@" >/dev/null
}

# The tools take turns, so that a change in the machine's load reaches all three.
for _ in $(seq "$rounds"); do
  measure bioagent "$examples/compare" HG001 "$data"/*.vcf.gz
  measure bgzip find "$data" -name '*.vcf.gz' -exec bgzip -dc {} ';'
  measure bcftools find "$data" -name '*.vcf.gz' \
    -exec bcftools query -f '%CHROM\t%POS\t%REF\t%ALT\t%FILTER[\t%GT\t%AD]\n' {} ';'
done

# Prints the median over the rounds of an awk expression.
median() {
  awk "{ print $2 }" "$data/$1.times" | sort -g | sed -n "$(((rounds + 1) / 2))p"
}

echo "3 replicates of $variants variants, $(du -cm "$data"/*.vcf.gz | tail -1 | cut -f1) MiB; median of $rounds rounds"
printf '%-10s %8s %8s %10s %14s\n' tool 'CPU s' 'wall s' 'peak MiB' 'bioagent/tool'
# shellcheck disable=SC2016 # The dollars are awk's.
for name in bioagent bgzip bcftools; do
  cpu=$(median "$name" '$1 + $2')
  printf '%-10s %8.2f %8.2f %10.0f %14.2f\n' "$name" "$cpu" "$(median "$name" '$3')" \
    "$(median "$name" '$4 / 1024')" "$(median bioagent "(\$1 + \$2) / $cpu")"
done
