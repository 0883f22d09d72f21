#!/bin/sh
# Builds the release archives, the MCP bundle, SHA256SUMS and the registry's server.json into dist/. It publishes nothing.
#
#   scripts/release.sh [--repository https://github.com/OWNER/REPO] [ARGUMENTS FOR GORELEASER]
#
# Without --repository, server.json takes its address from the git remote, and is left out if there is none.
set -eu
cd "$(dirname "$0")/.."

die() { echo "release.sh: $*" >&2; exit 1; }

repository=''
case ${1:-} in
--repository=*) repository=${1#*=}; shift ;;
--repository)
	[ $# -gt 1 ] || die "--repository needs an address, such as https://github.com/OWNER/REPO"
	repository=$2; shift 2
	;;
esac

PTY_MCP_VERSION=$(sed -n 's/^var Version = "\(.*\)"$/\1/p' internal/sys/version/version.go)
export PTY_MCP_VERSION="${PTY_MCP_VERSION:?internal/sys/version names no version}"
grep -qF "\"version\": \"$PTY_MCP_VERSION\"" .claude-plugin/plugin.json ||
	die "set the version in .claude-plugin/plugin.json to $PTY_MCP_VERSION, or Claude Code won't update the plugin"

# A snapshot needs neither a tag nor a remote.
set -- release --snapshot --clean "$@"
if command -v goreleaser >/dev/null; then
	goreleaser "$@"
else
	go run github.com/goreleaser/goreleaser/v2@v2.17.0 "$@"
fi
go run ./scripts/bundle --repository "$repository"
