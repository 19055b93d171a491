import { modelLabel, serviceName } from "../../../agents/mod.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Command, CommandCall, Reply } from "../../api/command.ts";
import { pageButtons, pageOf } from "../../api/paging.ts";
import { timestampTag, waitEndTag } from "../../api/timestamp_tag.ts";
import { asCodeList, countOf } from "../../api/wording.ts";
import { type CatalogueModel, modelsMatching, totalPrice, wordsOfName } from "../models/find_model.ts";
import { type CommandDependencies, settingsIn } from "./dependencies.ts";

/** As many as fit in one message. */
const PAGE_SIZE = 12;
const MAX_FILTER_LENGTH = 200;
const PAGE = /(?:^(?:page )?|\spage )(\d+)$/i;

export function modelsCommand(core: CommandDependencies): Command {
  return {
    name: "models",
    description: "List the models that you can use, with their prices",
    surfaces: ["text", "slash"],
    usage: "nova models [part of a name|free|cheap] [page <n>]",
    argument: { name: "filter", looksLike: /^(?!(?:are|is|can|have|do|will)\s)(?:\S+ ){0,2}\S*[^\s?](?: page \d+)?$/i },
    run: (call) => listModels(core, call),
  };
}

async function listModels(core: CommandDependencies, call: CommandCall): Promise<Reply> {
  if (call.value.length > MAX_FILTER_LENGTH) throw new UserError("That is too long to be part of a model's name.");
  const words = wordsOfName(call.value.replace(PAGE, ""));
  const current = modelLabel(settingsIn(core, call));
  const models = select(core, await core.catalogue.list(), words, current);
  const notes = core.agents.names.flatMap((agent) => noteOn(core, agent) ?? []);
  if (models.length === 0) return { text: ["No model matches. `nova models` lists them all.", ...notes].join("\n") };

  const { items, page, pages } = pageOf(models, Number(PAGE.exec(call.value)?.[1]), PAGE_SIZE);
  const lines = items.map((one) => {
    const limit = core.usageLimits.of(one);
    const marks = [
      modelLabel(one) === current && "**in use here**",
      limit && `at a limit until ${waitEndTag(limit.until, "f")}`,
    ];
    return `- ${asCodeList([modelLabel(one)])}: ${[one.cost, ...marks].filter(Boolean).join(", ")}`;
  });
  const heading = `${countOf(models.length, "model")}${pages > 1 ? `, page ${page} of ${pages}` : ""}:`;
  const narrow = pages > 1 ? " Narrow the list with `nova models <part of a name>`, `free` or `cheap`." : "";
  const buttons = pageButtons({ page, pages }, "models", (to) => [...words, "page", to].join(" "));
  return {
    text: [heading, ...lines, `Choose one with \`nova model <part of its name>\`.${narrow}`, ...notes].join("\n"),
    buttons,
  };
}

/** The model in use and nova.json's come first. Then short lists come before long ones, which would bury them. */
function select(core: CommandDependencies, all: CatalogueModel[], words: string[], current: string): CatalogueModel[] {
  const [isFree, isCheap] = [words.includes("free"), words.some((word) => /^cheap(est)?$/.test(word))];
  const service = words.find((word) => all.some(({ agent }) => nameOf(core, agent)?.toLowerCase() === word));
  const name = words.filter((word) => !/^(free|cheap(est)?)$/.test(word) && word !== service).join(" ");
  const models = (name ? modelsMatching(name, all) : all).filter((one) =>
    (!service || nameOf(core, one.agent)?.toLowerCase() === service) && (!isFree || totalPrice(one) === 0)
  );
  if (isCheap) return models.filter(({ price }) => price).sort((a, b) => (totalPrice(a) ?? 0) - (totalPrice(b) ?? 0));
  const byAgent = Map.groupBy(all, ({ agent }) => agent);
  const rank = (one: CatalogueModel): number =>
    modelLabel(one) === current ? -1 : one.isConfigured ? 0 : byAgent.get(one.agent)?.length ?? 0;
  return models.sort((a, b) => rank(a) - rank(b));
}

function nameOf({ plan }: CommandDependencies, agent: string): string | undefined {
  const backEnd = plan.agents.backEnds[agent];
  return backEnd?.backend === "openai" ? serviceName(backEnd) : undefined;
}

/** Which service a back end's name stands for, how old its prices are, or that its models are missing. */
function noteOn(core: CommandDependencies, agent: string): string | undefined {
  const [service, fetchedAt] = [nameOf(core, agent), core.catalogue.fetchedAt(agent)];
  const facts = [
    service && `is ${service}`,
    fetchedAt && `gave these prices ${timestampTag(fetchedAt, "R")}`,
    !core.catalogue.hasList(agent) && `gave no list, so name any other model in full, as \`${agent}:<name>\``,
  ].filter(Boolean);
  return facts.length > 0 ? `-# \`${agent}\` ${facts.join(", and ")}.` : undefined;
}
