#!/usr/bin/env bash
# Runs each fuzz test for the given time. `go test -fuzz` takes only one at once.
set -euo pipefail

for package in $(go list ./...); do
  listed=$(go test -list '^Fuzz' "$package")
  for target in $listed; do
    if [[ $target == Fuzz* ]]; then
      echo "$package $target"
      go test -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 1s "$package"
    fi
  done
done
