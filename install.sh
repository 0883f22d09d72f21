#!/bin/sh
# Installs pty-mcp and ai-tmux from a release, without root.
#
#   PTY_MCP_RELEASE_URL        the folder that holds SHA256SUMS and the archives (required)
#   PTY_MCP_VERSION            the version wanted (default: the one in SHA256SUMS)
#   PTY_MCP_INSTALL_DIR        where the programs go (default: ~/.local/bin)
#   PTY_MCP_DOWNLOAD_TIMEOUT   seconds allowed for each download (default: 120)
set -eu

# A start-up hook's stdout may be read as protocol or context, so messages go to stderr.
say() { printf 'install.sh: %s\n' "$*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

platform() {
	case $(uname -s) in
	Linux) os=linux ;;
	Darwin) os=darwin ;;
	FreeBSD) os=freebsd ;;
	*) die "there is no release for $(uname -s); on Windows, use WSL" ;;
	esac
	case $os/$(uname -m) in
	*/x86_64 | */amd64) echo "${os}_amd64" ;;
	*/aarch64 | */arm64) echo "${os}_arm64" ;;
	linux/armv[678]*) echo linux_arm ;;
	*) die "there is no release for $(uname -sm); build it with go install" ;;
	esac
}

# runs FOLDER: both programs there start, and are the version wanted.
runs() {
	for program in $programs; do
		[ "$("$1/$program" --version 2>/dev/null)" = "$program $version" ] || return 1
	done
}

stop_if_installed() {
	if runs "$dir"; then
		say "pty-mcp $version is already installed in $dir"
		exit 0
	fi
}

download() {
	if have curl; then
		curl -fsSL -o "$work/$1" -- "$url/$1" &
	elif have wget; then
		wget -q -O "$work/$1" -- "$url/$1" &
	elif have fetch; then
		fetch -q -o "$work/$1" -- "$url/$1" &
	else
		die "downloading needs curl, wget or fetch"
	fi
	downloader=$!
	# wget and fetch bound only silence, not a trickle. Short sleeps leave no long one behind.
	(
		waited=0
		while [ $((waited += 1)) -le "$timeout" ]; do
			sleep 1
			kill -0 "$downloader" || exit
		done
		: >"$work/late"
		kill "$downloader"
	) >/dev/null 2>&1 &
	watchdog=$!
	status=0
	wait "$downloader" 2>/dev/null || status=$?
	kill "$watchdog" 2>/dev/null || :
	downloader='' watchdog=''
	[ ! -e "$work/late" ] || die "$url/$1 timed out after $timeout s; PTY_MCP_DOWNLOAD_TIMEOUT allows longer"
	[ "$status" -eq 0 ] || die "could not download $url/$1"
}

checksum() {
	if have sha256sum; then
		sha256sum
	elif have shasum; then
		shasum -a 256
	elif have sha256; then
		sha256
	else
		die "verifying needs sha256sum, shasum or sha256"
	fi
}

# Sets archive, version and expected from the line of SHA256SUMS for this platform.
choose_archive() {
	while read -r expected archive || [ -n "$archive" ]; do
		archive=${archive#\*}
		case $archive in
		*/*) ;;
		pty-mcp_*_"$target".tar.gz)
			listed=${archive#pty-mcp_}
			listed=${listed%_"$target".tar.gz}
			if [ "${version:=$listed}" = "$listed" ]; then return; fi
			;;
		esac
	done <"$work/SHA256SUMS"
	die "$url/SHA256SUMS lists no archive ${version:+of $version }for $target"
}

clean_up() {
	for pid in $downloader $watchdog; do kill "$pid" 2>/dev/null || :; done
	rm -rf "$work"
}

main() {
	export PATH="${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin:/sbin"
	programs='ai-tmux pty-mcp' downloader='' watchdog=''
	url=${PTY_MCP_RELEASE_URL:-} version=${PTY_MCP_VERSION:-} timeout=${PTY_MCP_DOWNLOAD_TIMEOUT:-120}
	url=${url%/} version=${version#v} dir=${PTY_MCP_INSTALL_DIR:-}
	case $timeout in
	*[!0-9]* | 0*) die "PTY_MCP_DOWNLOAD_TIMEOUT must be a positive number of seconds" ;;
	esac
	if [ -z "$dir" ]; then
		[ -n "${HOME:-}" ] || die "HOME is not set; set it or PTY_MCP_INSTALL_DIR"
		dir=$HOME/.local/bin
	fi
	case $dir in /*) ;; *) dir=$PWD/$dir ;; esac
	[ -z "$version" ] || stop_if_installed
	[ -n "$url" ] || die "set PTY_MCP_RELEASE_URL to the folder that holds SHA256SUMS and the archives"
	target=$(platform)

	# Staging beside the destination makes each move a rename.
	mkdir -p "$dir"
	work=$(mktemp -d "$dir/.pty-mcp.XXXXXX") || die "cannot write to $dir; set PTY_MCP_INSTALL_DIR"
	trap clean_up EXIT
	trap 'die interrupted' HUP INT TERM

	download SHA256SUMS
	choose_archive
	stop_if_installed
	download "$archive"
	actual=$(checksum <"$work/$archive")
	[ "${actual%% *}" = "$expected" ] || die "wrong checksum for $archive: got ${actual%% *}, expected $expected"
	for program in $programs; do
		[ ! -d "$dir/$program" ] || die "$dir/$program is a folder; move it away"
		tar -xzOf "$work/$archive" "$program" >"$work/$program" || die "cannot unpack $program from $archive"
		chmod 755 "$work/$program"
	done
	runs "$work" || die "the programs in $archive do not run here as version $version"
	mv -f "$work/ai-tmux" "$work/pty-mcp" "$dir/"
	say "installed pty-mcp $version in $dir"
	case :$PATH: in *:"$dir":*) ;; *) say "$dir is not on PATH" ;; esac
}

# Called last, so that a script cut short in a pipe does nothing.
main </dev/null
