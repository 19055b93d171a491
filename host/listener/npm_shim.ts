import { basename, dirname, join } from "node:path";

/** The line on which a shim of npm, pnpm or Yarn passes its arguments to a file that it names from its own folder. */
const PASSES_ARGUMENTS = /"%~?dp0%?\\([^"%]+)"\s+%\*/;
/** The npm.cmd and npx.cmd that come with Node keep the file's path in a variable. */
const SETS_NPM_SCRIPT = /^SET "NP[MX]_CLI_JS=%~dp0\\([^"%]+)"/m;

/** What a .cmd shim starts: a program, or a script for Node. Undefined for any other batch file. */
export function readShim(shim: string): { program: string } | { script: string } | undefined {
  const text = Deno.readTextFileSync(shim);
  const [, target] = PASSES_ARGUMENTS.exec(text) ?? SETS_NPM_SCRIPT.exec(text) ?? [];
  if (!target) return undefined;
  const path = join(dirname(shim), ...target.split("\\"));
  if (/\.exe$/i.test(path)) return { program: path };
  return /\.[cm]?js$/i.test(path) || /\bnode\.exe"/i.test(text) ? { script: path } : undefined;
}

/** Where Codex's program may be. Its script only picks that from a package, which npm puts inside its own or beside it. */
export function nativeProgramsOf(script: string): string[] {
  const home = dirname(dirname(script));
  return [join(home, "node_modules/@openai"), dirname(home)].flatMap((scope) =>
    [["x64", "x86_64"], ["arm64", "aarch64"]].map(([arch, cpu]) =>
      join(scope, `codex-win32-${arch}/vendor/${cpu}-pc-windows-msvc/bin`, `${basename(script, ".js")}.exe`)
    )
  );
}
