// A 20-page text PDF through the tool, against pdfjs-dist alone in a fresh process.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pdf } from "../../tests/support/pdf.ts";
import { openProcessScene } from "../../tests/support/scene.ts";
import { median, report } from "./report.ts";

const [PAGES, WARM_UPS, RUNS] = [20, 2, 11];

export default async function () {
  await using scene = await openProcessScene({ discord: { validate: false } });
  const line = "The lantern flickers whenever I stand in water, and only then.";
  const bytes = pdf(Array(PAGES).fill(Array(30).fill(line).join("\n")));
  const path = join(scene.mcp.home.path, "report.pdf");
  Deno.writeFileSync(path, bytes);

  const [ours, alone] = [[], []];
  for (let run = -WARM_UPS; run < RUNS; run++) {
    // A new attachment each time, so that it is downloaded each time.
    const { url } = scene.general.post(scene.alice, "", { files: [{ name: "report.pdf", bytes }] });
    const started = performance.now();
    const { pages } = await scene.mcp.call("discord_read_pdf", { maxCharacters: 60_000, url, maxPages: PAGES });
    const read = performance.now();
    const args = ["run", "-A", "--cached-only", join(import.meta.dirname, "pdf_alone.ts"), path];
    const text = execFileSync(Deno.execPath(), args, { encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] });
    if (pages.length < PAGES || text.split(line).length <= PAGES * 30) throw new Error("Some text was not read");
    if (run < 0) continue;
    ours.push(read - started);
    alone.push(performance.now() - read);
  }
  report("discord_read_pdf", median(ours), { unit: "ms" });
  report("pdfjs-dist alone", median(alone), { unit: "ms" });
  report("ratio", median(ours) / median(alone), { digits: 2, atMost: 2 });
}
