#!/usr/bin/env bash
# Prints the path of a browser for the tests of the audit page, after installing one if need be.
# With --find it installs nothing.

# shellcheck source=hack/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

version=157.0

# Ubuntu has launchers on PATH for browsers that are not installed.
runs() { "$1" --version >/dev/null 2>&1; }

find_browser() {
	local browser
	for browser in "$tools/browser/headless-firefox" google-chrome chromium chromium-browser firefox firefox-esr \
		"${APPLICATIONS:-/Applications}"/{"Google Chrome.app/Contents/MacOS/Google Chrome",Chromium.app/Contents/MacOS/Chromium,Firefox.app/Contents/MacOS/firefox}; do
		if runs "$browser"; then
			command -v "$browser"
			return
		fi
	done
	return 1
}

# conda-forge has no Chromium. Its Firefox expects GTK from the system, which a server lacks.
with_micromamba() {
	conda_forge "$1" "firefox=$version" gtk3 alsa-lib dbus xorg-libxtst fonts-conda-forge || return 1
	cat >"$1/bin/headless-firefox" <<-'EOF' && chmod +x "$1/bin/headless-firefox"
		#!/bin/sh
		prefix=$(cd -P "${0%/*}/.." && pwd)
		LD_LIBRARY_PATH="$prefix/bin/FirefoxApp:$prefix/lib" exec "$prefix/bin/firefox" "$@"
	EOF
}

firefox_runs() { runs "$1/headless-firefox"; }

with_apt() {
	have apt-get && [ "$(id -u)" = 0 ] || return 1
	say "Installing chromium with apt-get"
	apt-get update -qq >&2 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends chromium >&2
}

if [ -n "${MOORING_BROWSER:-}" ]; then
	runs "$MOORING_BROWSER" && command -v "$MOORING_BROWSER" && exit 0
	say "MOORING_BROWSER is $MOORING_BROWSER, which does not run. Name Chrome, Chromium or Firefox, or unset it."
	exit 1
fi

if [ "${1:-}" != --find ]; then
	drop_stale browser "$version"
	find_browser >/dev/null || install_tool browser "$version" firefox_runs with_micromamba || with_apt || true
fi
find_browser || {
	say "Found no browser for the tests of the audit page. Do one of these, then run make tools:"
	say "  - install Chrome, Chromium or Firefox, as in: sudo apt-get install chromium"
	say "  - set MOORING_BROWSER to the path of one"
	say "  - install micromamba, with access to conda-forge"
	exit 1
}
