#!/bin/sh
# Starts the bundle's pty-mcp for this machine.
set -eu

system=$(uname -s | tr '[:upper:]' '[:lower:]')
processor=$(uname -m)
case $processor in
x86_64) processor=amd64 ;;
aarch64) processor=arm64 ;;
esac
folder=$(dirname "$0")/${system}_$processor

if [ ! -d "$folder" ]; then
	echo "this bundle has no pty-mcp for $(uname -sm); install it from an archive or from source" >&2
	exit 1
fi
# Not every program that unpacks a zip file keeps its permissions.
[ -x "$folder/pty-mcp" ] || chmod +x "$folder/pty-mcp" "$folder/ai-tmux"
exec "$folder/pty-mcp" "$@"
