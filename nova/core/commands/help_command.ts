import { UserError } from "../../../host/user_error.ts";
import { type Command, type Commands, isGrouped, listCommands, USUAL_SURFACES } from "../../api/command.ts";
import type { Manifest } from "../../api/manifest.ts";
import { asCodeList } from "../../api/wording.ts";
import type { CommandDependencies } from "./dependencies.ts";

const EVERYDAY = [
  "`nova stop` Stop my answer",
  "`nova reset` Start afresh",
  "`nova model` See or change the model",
  "`nova settings` Time zone, quiet hours and more",
];

export function helpCommand(core: CommandDependencies): Command {
  return {
    name: "help",
    description: "Show the everyday commands, those of a topic, or all",
    surfaces: USUAL_SURFACES,
    anywhere: true,
    usage: "nova help [topic|command|all]",
    argument: {
      name: "topic",
      looksLike: /^(?!(?:me|us|him|her|them)$)\S*[^\s?]$/i,
      worksAfterMention: true,
      suggest: ({ context }) => [...byTopic(usable(context.commands)).keys(), "all"],
    },
    run({ context: { commands }, byTool, value }) {
      if (byTool) return { text: listCommands(withoutGroups(commands.list().filter(({ surfaces }) => surfaces[0]))) };
      if (!value) return { text: overview(usable(commands), core.manifests) };
      return { text: helpOn(value.toLowerCase(), commands, core.manifests) };
    },
  };
}

const usable = (commands: Commands): Command[] =>
  commands.list().filter(({ surfaces }) => surfaces.some((one) => one !== "tool"));
/** A group of commands has a help of its own. */
const withoutGroups = (commands: Command[]): Command[] =>
  commands.filter(({ name }) => !isGrouped(name) || name.endsWith(" help"));
const byTopic = (commands: Command[]): Map<string, Command[]> => Map.groupBy(commands, ({ topic = "" }) => topic);
const singular = (word: string): string => word.replace(/s$/, "");

function overview(commands: Command[], manifests: Manifest[]): string {
  const ofFeatures = manifests.flatMap(({ help }) => Object.entries(help?.everyday ?? {}))
    .flatMap(([name, line]) => commands.some((one) => one.name === name) ? [line] : []);
  return [
    "Just write to me, in your own words. The everyday commands:",
    ...[...ofFeatures, ...EVERYDAY].map((line) => `- ${line}`),
    moreHelp(commands),
  ].join("\n");
}

function moreHelp(commands: Command[]): string {
  return `For more, type \`nova help\` and a command, \`all\`, or a topic: ${
    asCodeList([...byTopic(commands).keys()])
  }.`;
}

function helpOn(word: string, commands: Commands, manifests: Manifest[]): string {
  const all = usable(commands);
  if (word === "all") {
    return [...byTopic(withoutGroups(all))].map(([topic, own]) => `**${topic}**\n${listCommands(own)}`).join("\n");
  }
  const ofTopic = all.filter(({ topic = "" }) => singular(topic) === singular(word));
  if (ofTopic.length > 0) return listCommands(ofTopic);
  const named = all.filter(({ name, alias }) => [name, alias, name.split(/[ -]/)[0]].includes(word));
  if (named[0]) return `${listCommands(named)}\n\`nova help ${named[0].topic}\` has related commands.`;
  const meant = manifests.find(({ help }) => help?.otherNames?.some((name) => singular(name) === singular(word)));
  const ofFeature = meant && byTopic(all).get(meant.help?.topic ?? meant.name);
  if (ofFeature) return listCommands(ofFeature);
  throw new UserError(commands.whyOff(word) ?? meant?.whenOff ?? `I have no help on that. ${moreHelp(all)}`);
}
