import { RETRY_SECONDS, type ServiceEntry } from "./entry.ts";

/** The user unit that `service install` writes, and that the deb and the rpm put in /usr/lib/systemd/user. */
export function systemdUnit({ command, variables = {} }: ServiceEntry): string {
  // systemd refuses these characters in a program's path, however they are quoted, but takes them in an argument.
  const words = /["'\\$\p{Cc}]/u.test(command[0] ?? "") ? ["/bin/sh", "-c", 'exec "$0" "$@"', ...command] : command;
  return [
    "[Unit]",
    "Description=Nova, an assistant in Discord",
    "",
    "[Service]",
    `ExecStart=${words.map((word) => quote(word.split("$").join("$$"))).join(" ")}`,
    ...Object.entries(variables).map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`),
    "# Only the supervisor gets the signal to stop, and ends the listener in order.",
    "KillMode=mixed",
    "# Otherwise systemd stops all of Nova when the kernel kills one child, such as a build, for lack of memory.",
    "OOMPolicy=continue",
    "Restart=on-failure",
    "# Discord resets the token of a bot that connects 1,000 times in a day.",
    `RestartSec=${RETRY_SECONDS}`,
    "",
    "[Install]",
    "WantedBy=default.target",
    "",
  ].join("\n");
}

/** One word of a unit file, in which `%` starts no specifier. See systemd.syntax(7). */
function quote(word: string): string {
  if (/^[\w/.:=-]+$/.test(word)) return word;
  const escaped = word.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")
    .replace(/\p{Cc}/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `"${escaped}"`;
}
