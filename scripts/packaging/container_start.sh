#!/bin/sh
# The container's entry point: writes nova.json from the variables, and then becomes `discord-nova "$@"`.
set -eu

stop() {
  echo "discord-nova: $1" >&2
  exit 1
}

# Some hosts mount a volume for root alone, and can only start the container as root. Nova still does not run as root.
if [ "$(id -u)" = 0 ]; then
  find "$XDG_DATA_HOME" -xdev ! -user nova -exec chown -h nova:nova {} +
  exec setpriv --reuid nova --regid nova --clear-groups --no-new-privs "$0" "$@"
fi

[ -w "$XDG_DATA_HOME" ] ||
  stop "User $(id -u) cannot write to $XDG_DATA_HOME. Give it that folder, or start the container as root, which does so (on Railway, set RAILWAY_RUN_UID=0)."
umask 077
mkdir -p "$HOME"

# The file is outside the volume and is made anew at each start, so only the variables decide what is in it.
file=$XDG_CONFIG_HOME/discord-mcp/nova.json
heading="// Written from the container's variables at each start."
if [ -e "$file" ] && [ "$(head -n 1 "$file")" = "$heading" ]; then rm -f "$file"; fi
settings=$(discord-nova container-settings)
if [ -n "$settings" ]; then
  [ ! -e "$file" ] || stop "$file is mounted, and NOVA_ variables are set too. Keep one or the other."
  mkdir -p "${file%/*}"
  printf '%s\n%s\n' "$heading" "$settings" >"$file"
  chmod 400 "$file"
fi

if [ "${1-}" = listen ]; then
  [ -e "$file" ] ||
    stop "Nova has no model. Set NOVA_MODEL, with OPENROUTER_API_KEY, OPENAI_API_KEY or NOVA_BASE_URL. Or set NOVA_JSON."
  # An engine restarts a failed container within a minute, and Discord resets the token of a bot that connects 1,000
  # times in a day.
  starts=$XDG_DATA_HOME/.starts
  mkdir -p "$starts" || true
  if [ "$(find "$starts" -type f \( -mmin -10 -print -o -delete \) | wc -l)" -ge 4 ]; then
    echo "discord-nova: This is at least the fifth start in ten minutes, so it waits two minutes first." >&2
    sleep 120
  fi
  mktemp "$starts/XXXXXX" >/dev/null || true
fi

exec discord-nova "$@"
