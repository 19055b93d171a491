import assert from "node:assert/strict";
import { imageSize } from "image-size";
import { SALES, SHARED_FOLDERS } from "../support/files_out.ts";
import { calling, setProcessStage, started, turnOf } from "../support/nova.ts";
import { skillText, writeInHome } from "../support/skills.ts";
import { lacks, stepWith } from "../support/systems.ts";

Deno.test("in the sandbox", async (test) => {
  const stage = await setProcessStage({
    settings: { ...SHARED_FOLDERS.settings, skillRoots: ["~/.claude/skills"] },
    files: { ...SHARED_FOLDERS.files, "~/.claude/skills/bare/SKILL.md": "Just text" },
  });
  const install = (name) => {
    if (lacks("symbolic links")) return writeInHome(stage, `.claude/skills/${name}/SKILL.md`, skillText(name));
    writeInHome(stage, `store/${name}/SKILL.md`, skillText(name));
    Deno.symlinkSync(`../../store/${name}`, `${stage.home.path}/.claude/skills/${name}`);
  };
  install("report");
  await using nova = await started(stage);

  await test.step("a linked skill runs, and its answer has an upload and a chart", async () => {
    nova.model.script = calling(["nova_attach_file", { path: "report.txt" }], ["nova_chart", SALES]);
    nova.dm.post(nova.owner, "nova report on sales");
    await nova.told(/^Done\.$/);
    const [text, chart] = nova.dm.messages.flatMap(({ files }) => files);
    assert.equal(turnOf(nova.model.requests[0]).skill.instructions, "Do the report.");
    assert.deepEqual([text.filename, imageSize(chart.bytes).type], ["report.txt", "png"]);
  });

  await stepWith(test, "symbolic links", "a link that was made since the start asks for a reload", async () => {
    install("later");
    assert.match(await nova.reply("nova skills"), /later` .*`nova reload`/);
  });

  await stepWith(test, "symbolic links", "doctor counts the skills, and names a broken one", async () => {
    const { stdout } = await nova.cli("doctor");
    assert.match(stdout, /ok +skills: Nova can use 2 skill\(s\)\.\nwarn +skills: .*bare: SKILL\.md must start/);
  });

  await stepWith(test, "symbolic links", "permissions shows each folder", async () => {
    const { stdout } = await nova.cliInProcess("permissions", "listen");
    for (const line of [/\.claude\/skills .*skills/, /store\/report .*links to/, /outbox .*files to send/]) {
      assert.match(stdout, line);
    }
  });
});
