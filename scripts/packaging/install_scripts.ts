/** An install script that downloads from `url`, which must hold no quote. */
export function installScript(name: "install.sh" | "install.ps1", url: string): string {
  return Deno.readTextFileSync(new URL(name, import.meta.url)).split("@RELEASE_URL@").join(url);
}
