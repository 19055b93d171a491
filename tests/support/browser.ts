import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "../packages/playwright.ts";

/** The Chromium on PATH, with a profile of its own, and none of its own traffic. */
export function openBrowser() {
  const executablePath = Deno.env.get("PATH").split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name))).find(
      existsSync,
    );
  if (!executablePath) throw new Error("These tests need Chromium on PATH.");
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ];
  return chromium.launch({ executablePath, args });
}
