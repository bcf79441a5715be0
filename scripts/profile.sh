#!/usr/bin/env bash
# Renews cmd/faultshop/default.pgo, the profile that `go build` optimises the command by.
# A stale one is harmless, but gains less: run this when the code that a call passes through has changed.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

GOGC=400 go test -trimpath -pgo=off -o "$work/test" -cpuprofile "$work/profile" \
	./cmd/faultshop -run '^$' -bench Catalogue -benchtime 40s -cpu 1
mv "$work/profile" cmd/faultshop/default.pgo
