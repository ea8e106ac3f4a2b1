#!/usr/bin/env bash
# Builds a release: an archive for each platform, a Debian package for each Linux one, and their checksums.
set -euo pipefail

if [[ ! ${1-} =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ || -z ${2-} ]]; then
  echo "usage: $0 vMAJOR.MINOR.PATCH[-PRERELEASE] FOLDER [OS/ARCH...]" >&2
  exit 2
fi
mkdir -p "$2"
export VERSION=$1 CGO_ENABLED=0 GOFLAGS=${GOFLAGS--trimpath}
out=$(cd "$2" && pwd)
shift 2
(($#)) || set -- {linux,darwin}/{amd64,arm64} windows/amd64
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for platform; do
  echo "building $platform" >&2
  os=${platform%/*}
  export ARCH=${platform#*/}
  name=kedge_${VERSION#v}_${os}_$ARCH
  export STAGE=$work/$name
  mkdir "$STAGE"
  GOOS=$os GOARCH=$ARCH go build -o "$STAGE/" -ldflags "-s -w -X $(go list -m)/internal/cli.releaseVersion=$VERSION" ./cmd/kedge
  cp LICENSE README.md "$STAGE"
  tar -C "$work" -czf "$out/$name.tar.gz" "$name"
  if [[ $os == linux ]]; then
    ${NFPM:-go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2} package --config deploy/debian/nfpm.yaml --target "$out/$name.deb"
  fi
done

cd "$out"
if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
"${sum[@]}" "kedge_${VERSION#v}"_* >SHA256SUMS
