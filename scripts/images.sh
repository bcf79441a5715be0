#!/bin/sh
# Builds the container images with no image registry: from Debian's packages and
# the local Go toolchain. It needs docker, go and mmdebstrap, and rebuilds only
# what is missing or has changed.
#
#   scripts/images.sh        everything
#   scripts/images.sh base   only what --runtime docker needs
set -eu
cd "$(dirname "$0")/.."

base=faultshop-debian:bookworm
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

fail() {
	echo "images.sh: $1" >&2
	exit 2
}

case "${1:-}" in '' | base) ;; *) fail "the only argument is: base" ;; esac
arch=$(docker version --format '{{.Server.Arch}}') || fail "start a Docker engine, then try again"

if ! docker image inspect "$base" >/dev/null 2>&1; then
	command -v mmdebstrap >/dev/null || fail "mmdebstrap is missing; install it with: sudo apt-get install mmdebstrap"
	echo "building $base"
	mmdebstrap --quiet --variant=essential --architectures="$arch" --include=nginx,redis-server bookworm "$work/base.tar"
	docker import "$work/base.tar" "$base" >/dev/null
	rm "$work/base.tar"
fi
[ "${1:-}" = base ] && exit

# Kept between runs, so that go links it again only when the source has changed.
binary=${XDG_CACHE_HOME:-$HOME/.cache}/faultshop/image/faultshop
CGO_ENABLED=0 GOOS=linux GOARCH=$arch go build -buildvcs=false -ldflags='-s -w' -o "$binary" ./cmd/faultshop
mkdir -p "$work/out/empty"
cp "$binary" "$work/out/faultshop"
awk '/ AS build$/ { print "FROM scratch AS build\nCOPY out /out"; skip = 1 } /^$/ { skip = 0 } !skip' Dockerfile >"$work/Dockerfile"
source=$(cat "$work/Dockerfile" "$work/out/faultshop" | sha256sum | cut -c1-16)

for target in node nginx redis; do
	image=faultshop-$target:latest
	old=$(docker image inspect --format '{{index .Config.Labels "faultshop.source"}} {{.Id}}' "$image" 2>/dev/null) || old=
	[ "${old% *}" = "$source" ] && continue
	echo "building $image"
	docker build --quiet --target "$target" --tag "$image" --label "faultshop.source=$source" \
		--build-arg NGINX="$base" --build-arg REDIS="$base" "$work" >/dev/null
	# The image that this one replaces stays if a container still uses it.
	[ -z "$old" ] || docker image rm "${old#* }" >/dev/null 2>&1 || true
done
