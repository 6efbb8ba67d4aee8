#!/usr/bin/env bash
# Runs `go test` with the given arguments, and fails if any test skips.
set -euo pipefail

events=$(mktemp)
trap 'rm -f "$events"' EXIT

# Results are never cached: Go cannot see that a test runs the binary or the shim.
CAMEL_TEST_STRICT=1 gotestsum --format pkgname --format-hide-empty-pkg --jsonfile "$events" -- -count=1 "$@"

if grep -q '"Action":"skip".*"Test":' "$events"; then
  echo "FAIL: no test may skip here; the skipped ones are listed above" >&2
  exit 1
fi
