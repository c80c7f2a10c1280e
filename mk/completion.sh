#!/usr/bin/env bash
# completion.sh LIB: prints bash completion for the command line that LIB holds.
set -euo pipefail
script=$(mktemp)
trap 'rm -f "$script"' EXIT
"$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -cp "$1/*" picocli.AutoComplete \
  --force --name ranksum --completionScript "$script" dev.ranksum.cli.Main >&2
cat "$script"
