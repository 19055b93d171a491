#!/bin/sh
# Installs or upgrades discord-nova for this user, on Linux or macOS.
#   NOVA_RELEASE_URL   the folder that has the archives and SHA256SUMS (default: this script's own release)
#   NOVA_BIN_DIR       where the command goes (default: ~/.local/bin)
set -eu

stop() {
  echo "Cannot install discord-nova: $1" >&2
  exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

find_target() {
  case $(uname -m) in
    x86_64 | amd64) processor=x86_64 ;;
    aarch64 | arm64) processor=aarch64 ;;
    *) stop "there is no build for the processor $(uname -m)." ;;
  esac
  case $(uname -s) in
    Linux) target=$processor-unknown-linux-gnu ;;
    Darwin) target=$processor-apple-darwin ;;
    MINGW* | MSYS* | CYGWIN*) stop "on Windows, use install.ps1." ;;
    *) stop "there is no build for $(uname -s)." ;;
  esac
}

download() {
  if has curl; then
    curl --fail --silent --show-error --location --proto-redir =https --output "$work/$1" "$release/$1"
  elif has wget; then
    wget -q -O "$work/$1" "$release/$1"
  else
    stop "it needs curl or wget."
  fi || stop "$release/$1 could not be downloaded."
}

verify() {
  expected=$(tr -d '\r' <"$work/SHA256SUMS" | awk -v name="$1" '$2 == name || $2 == "*" name { print $1 }')
  [ -n "$expected" ] || stop "SHA256SUMS does not list $1."
  if has sha256sum; then
    actual=$(sha256sum <"$work/$1")
  elif has shasum; then
    actual=$(shasum -a 256 <"$work/$1")
  else
    stop "it needs sha256sum or shasum, to check the download."
  fi
  [ "${actual%% *}" = "$expected" ] || stop "$1 does not match its checksum. Nothing was changed. Try again."
}

# All of the work is in a function, so that a script that was cut short on its way into sh does nothing.
main() {
  [ $# -eq 0 ] || stop "the script takes no arguments. Set NOVA_BIN_DIR or NOVA_RELEASE_URL instead."
  own_release='@RELEASE_URL@'
  release=${NOVA_RELEASE_URL:-$own_release}
  release=${release%/}
  # A checksum proves nothing if it travels unprotected too.
  echo "$release" | grep -Eq '^(https://|file://|http://(127\.0\.0\.1|localhost)(:[0-9]+)?(/|$))' ||
    stop "set NOVA_RELEASE_URL to the https:// address of a release's files."
  find_target

  data=${XDG_DATA_HOME:-}
  case $data in /*) ;; *) data=$HOME/.local/share ;; esac
  folder=$data/discord-nova
  bin=${NOVA_BIN_DIR:-$HOME/.local/bin}
  case $bin in /*) ;; \~/*) bin=$HOME/${bin#??} ;; *) bin=$PWD/$bin ;; esac
  link=${bin%/}/discord-nova
  if [ -e "$link" ] && [ ! -L "$link" ]; then stop "another file is at $link. Move it away, or set NOVA_BIN_DIR."; fi
  next="Next: discord-nova setup"
  if [ -e "$link" ]; then next="Restart Nova and your MCP clients to use this version."; fi

  if ! mkdir -p "$data" "$bin" || [ ! -w "$bin" ]; then stop "$bin or $data cannot be written to."; fi
  # The files are unpacked beside their final place, since /tmp may forbid running a program.
  work=$(mktemp -d "$folder.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM

  archive=discord-nova-$target.tar.gz
  echo "Downloading $release/$archive"
  download SHA256SUMS
  download "$archive"
  verify "$archive"
  tar -xzf "$work/$archive" -C "$work" || stop "$archive could not be unpacked. Is the disk full?"
  version=$("$work/discord-nova/discord-nova" version </dev/null) ||
    stop "it does not run on this system. On Linux it needs glibc, which Alpine lacks. Nothing was changed."

  # The old modules stay, since a running server may still load some. A running program can only be replaced by a move.
  mkdir -p "$folder"
  for new in "$work"/discord-nova/*; do
    if [ -d "$new" ]; then cp -R "$new" "$folder/"; else mv -f "$new" "$folder/"; fi
  done
  ln -sf "$folder/discord-nova" "$link"

  echo "Installed discord-nova $version as $link."
  case :$PATH: in
    *:"${bin%/}":* | *:"${bin%/}"/:*)
      [ "$(command -v discord-nova)" = "$link" ] || echo "Another copy comes first on PATH: $(command -v discord-nova)"
      ;;
    *) echo "$bin is not on PATH. Add it, with: export PATH=\"$bin:\$PATH\"" ;;
  esac
  echo "$next"
}

main "$@"
