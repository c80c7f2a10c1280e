#!/usr/bin/env bash
# train.sh LAUNCHER CACHE: records the classes of one small job, so that JVMs start sooner.
set -u
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rm -f "$2"
# Cached machine code would tie the file to this processor.
RANKSUM_JAVA_OPTS="-XX:AOTCacheOutput=$scratch/cache -XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching" \
  timeout 300 "$1" check --device host --count 4096 --timeout 0 --out "$scratch/out" >"$scratch/log" 2>&1
if [[ -s $scratch/cache ]]; then
  install -m 644 "$scratch/cache" "$2"
else
  echo "No start-up cache was made, so JVMs will start more slowly. The trial run said:" >&2
  tail -n 5 "$scratch/log" >&2
fi
