#!/bin/sh
# Builds the release archives and SHA256SUMS into dist/. It publishes nothing. Arguments go to GoReleaser.
set -eu
cd "$(dirname "$0")/.."

PTY_MCP_VERSION=$(sed -n 's/^var Version = "\(.*\)"$/\1/p' internal/sys/version/version.go)
export PTY_MCP_VERSION="${PTY_MCP_VERSION:?internal/sys/version names no version}"

# A snapshot needs neither a tag nor a remote.
set -- release --snapshot --clean "$@"
if command -v goreleaser >/dev/null; then
	exec goreleaser "$@"
fi
exec go run github.com/goreleaser/goreleaser/v2@v2.17.0 "$@"
