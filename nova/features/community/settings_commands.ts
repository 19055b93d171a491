import { UserError } from "../../../host/user_error.ts";
import { shorten } from "../../../mcp/results/size.ts";
import type { CommandOption, Reply } from "../../api/command.ts";
import { plainText } from "../../api/plain_text.ts";
import { traitsOf } from "../../api/server_keys.ts";
import type { TextByKey } from "../../api/setting_checks.ts";
import { joinLines } from "../../api/wording.ts";
import type { CommunityCall, CommunityCommand } from "./context.ts";
import { changeSettings, readKey, refusalOf } from "./setting_changes.ts";
import { writeItem } from "./setting_lists.ts";
import { asList, keysOf, sigilOf, valueOf } from "./setting_values.ts";

const MAX_PREVIEW = 1000;
const KEY_OPTION: CommandOption = {
  name: "setting",
  description: "Which one",
  required: true,
  suggest: ({ context }) => keysOf(context),
};

export const SETTINGS_COMMANDS: CommunityCommand[] = [
  {
    name: "community show",
    description: "Show this server's settings",
    level: "moderator",
    async run(call) {
      const { context, guildId } = call;
      const warnings = warningLines(await context.servers.problems(guildId));
      const changes = context.servers.changesOf(guildId);
      const lines = keysOf(context).map((key) => `- ${lineOf(key, call)}${key in changes ? " (changed)" : ""}`);
      return { text: [...warnings, ...lines].join("\n") };
    },
  },
  {
    name: "community set",
    description: "Change a setting",
    level: "admin",
    options: [KEY_OPTION, { name: "value", description: "A list has commas; none clears it", required: true }],
    run: (call) => change(call, call.given.value ?? ""),
  },
  {
    name: "community reset",
    description: "Put a setting back to what nova.json says",
    level: "admin",
    options: [KEY_OPTION],
    run: (call) => change(call, undefined),
  },
];

function warningLines(problems: TextByKey): string[] {
  return Object.entries(problems).map(([key, problem]) => `⚠️ \`${key}\`: ${problem}`);
}

async function change(call: CommunityCall, value: string | undefined): Promise<Reply> {
  const { context: { servers }, guildId, actor } = call;
  const key = readKey(call.given.setting ?? "", call);
  const { refused, warnings } = await changeSettings(call, { [key]: value });
  if (refused[key]) throw new UserError(`\`${key}\` was not changed. ${refused[key]}`);
  const preview = await servers.preview(guildId, key, actor.id).catch((error) => void refusalOf(error));
  const lines = [
    lineOf(key, call),
    traitsOf(servers.schema.shape[key]).notice,
    ...warningLines(warnings),
    preview && (key === "model" ? preview : `For you, it would read:\n>>> ${shorten(preview, MAX_PREVIEW)}`),
  ];
  return { text: joinLines(...lines) };
}

function lineOf(key: string, call: CommunityCall): string {
  const [sigil, value] = [sigilOf(key, call.context), valueOf(key, call)];
  const items = asList(value).map((item) =>
    sigil ? `<${sigil}${item}>` : plainText(Array.isArray(value) ? writeItem(item) : item, 200)
  );
  return `\`${key}\`: ${shorten(items.join(", "), 600) || "none"}`;
}
