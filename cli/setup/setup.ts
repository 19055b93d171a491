import { join } from "node:path";
import { parseEnv } from "node:util";
import type { APIApplication } from "discord-api-types/v10";
import { openAccounts } from "../../gateway/account.ts";
import type { Bot } from "../../gateway/bot.ts";
import { Discord } from "../../gateway/discord.ts";
import { intentWarning } from "../../gateway/intents.ts";
import { DiscordError } from "../../gateway/protocol/errors.ts";
import { botPage, inviteLink } from "../../gateway/protocol/invite.ts";
import type { Configuration } from "../../host/configuration.ts";
import { cleanToken, type Credential } from "../../host/credentials.ts";
import { createLog } from "../../host/log.ts";
import { saveSettings, saveVariable, type SettingsChange } from "../../host/save_settings.ts";
import type { Settings } from "../../host/settings.ts";
import { DEFAULT_USES, runsNova, type Use, USES } from "../../host/toolsets.ts";
import { UserError } from "../../host/user_error.ts";
import { readUserFile } from "../../host/user_files.ts";
import { addWorkspace } from "./add_workspace.ts";
import { chooseService } from "./choose_service.ts";
import { connectClients } from "./clients/connect.ts";
import type { SetupTask } from "./command.ts";
import { importServers } from "./import_servers.ts";
import { ModelSetup, type RunModelJob } from "./model_setup.ts";
import { Questions } from "./questions.ts";
import { readZone } from "./time_zone.ts";

const WHERE_TO_GET_TOKEN =
  "Make an application at https://discord.com/developers/applications, and copy the token from its Bot page.";

const TIER_LABELS = {
  default: "Standard (suggested)",
  priority: "Fast, which uses a subscription at 2.5 times the standard rate",
};

const LEARN_LABELS = {
  off: "No, only when I tell it",
  on: "Yes, which takes one more model call after each conversation",
};

interface CheckedToken {
  token: string;
  bot: Bot;
  application: APIApplication;
}

/** Runs `setup`, and returns the exit code. Nothing is saved until the token is known to work. */
export async function setUp(configuration: Configuration, task: SetupTask, runJob: RunModelJob): Promise<number> {
  const { credentials, credentialsFile, settings, folders } = configuration;
  const account = credentials.find(({ id }) => id === (task.accountId ?? id));
  if (!account) throw new UserError(`--account takes ${credentials.map(({ id }) => id).join(", ")}.`);
  const zoneProblem = task.timeZone && readZone(task.timeZone).problem;
  if (zoneProblem) throw new UserError(`--time-zone: ${zoneProblem}`);
  const questions = new Questions(task.asks);
  if (task.workspace && task.onlyAddsWorkspace) {
    await addWorkspace(task.workspace, folders, questions);
    return 0;
  }
  const { token, bot, application } = await findToken(account, task, configuration, questions);

  const saved = cleanToken(parseEnv(readUserFile(credentialsFile) ?? "")[account.tokenEnv] ?? "");
  // An old token of the same bot is void, but another bot's may still be needed, so it is kept as a comment.
  const isOtherBot = saved !== undefined && saved.split(".")[0] !== token.split(".")[0];
  saveVariable(credentialsFile, account.tokenEnv, token, { keepOld: isOtherBot });
  if (isOtherBot) questions.say(`This replaces another bot's token, which stays as a comment in ${credentialsFile}.`);
  if (account.isInherited && !("token" in account && account.token === token)) {
    questions.say(
      `${account.tokenEnv} in your environment has another token, and comes before the saved one. Unset it.`,
    );
  }
  questions.say(
    `The bot is ${(await bot.self()).username}, and its owner is ${await ownerOf(bot, application, settings.ownerId)}.`,
  );
  questions.say(
    await intentWarning(bot, "Message Content")
      ? `Message Content is OFF, so messages would look empty. Turn on "Message Content Intent" at ${
        botPage(application.id)
      }`
      : "Message Content is on.",
  );

  const uses = task.uses ?? await questions.selectMany<Use>("What is it for?", USES, settings.uses ?? DEFAULT_USES);
  const servers = await bot.servers();
  questions.say(
    `It is in ${servers.length} server${servers.length === 1 ? "" : "s"}${
      settings.allowedServers ? " of allowedServers" : ""
    }. This link adds it to one, with no more permissions than that needs:`,
  );
  // Print the link outside the prompt's frame, so that it can be copied cleanly.
  console.log(inviteLink(application.id, uses));
  if (uses.includes("calls") && !(settings.voice && settings.speech)) {
    questions.say('Calls also need "voice" and "speech" in nova.json, for Nova to hear and to speak.');
  }
  if (uses.includes("moderate")) await adviseOnModerating(bot, application, questions);

  const isChosenByFlag = [task.agent, task.baseUrl, task.model, task.key, task.keyEnv].some(Boolean);
  const service = runsNova(uses) || isChosenByFlag ? await chooseService(configuration, task, questions) : undefined;
  if (!service && !questions.asks && (isChosenByFlag || task.testTurn)) {
    throw new UserError("Say what Nova answers with, with --agent.");
  }
  if (runsNova(uses) && !service && !settings.agent) {
    questions.say(
      `${
        task.clients.length > 0 ? "" : "Found neither Codex nor Claude Code. "
      }Nova has no model yet. Run setup again to choose one, in a terminal or with --agent.`,
    );
  }
  const model = service && new ModelSetup(service, configuration, task, questions, runJob);
  await model?.choose();
  const usesCodex = runsNova(uses) && service?.backend === "codex";
  const tier = task.tier ?? (usesCodex ? await chooseTier(settings.agent, questions) : undefined);
  const learn = task.learn ?? (runsNova(uses) ? await chooseLearning(settings, questions) : undefined);
  const typedZone = task.timeZone ?? await questions.text(
    "Your time zone?",
    settings.timeZone || Temporal.Now.timeZoneId(),
    (name) => readZone(name).problem,
  );
  const timeZone = typedZone === settings.timeZone ? typedZone : readZone(typedZone).zone;
  const save = (changes: SettingsChange[] = []): void => saveSettings(join(folders.settings, "nova.json"), changes);
  model?.saveKey();
  save([
    [["timeZone"], timeZone],
    [["uses"], uses],
    ...model?.changes ?? [],
    ...tier ? [[["agent", "serviceTier"], tier] satisfies SettingsChange] : [],
    ...learn ? [[["memory", "learn"], learn === "on"] satisfies SettingsChange] : [],
  ]);
  if (Deno.build.os !== "windows") Deno.chmodSync(folders.settings, 0o700);
  questions.say(
    `Saved the token${
      service && !service.isKept ? ", Nova's model" : ""
    } and the zone ${timeZone} in ${folders.settings}.`,
  );

  if (usesCodex) {
    const isFast = (tier ?? settings.agent?.serviceTier) !== "default";
    const [now, other] = isFast ? [TIER_LABELS.priority, "standard"] : ["Standard", "fast"];
    questions.say(`Codex's tier is ${now}, from Nova's next start. "setup --tier ${other}" changes that.`);
  }

  const isTested = task.testTurn ?? (questions.asks || isChosenByFlag);
  const hasPassed = !model || !isTested || await model.test(() => save(model.changes));
  const isImported = !(runsNova(uses) || task.importNames) ||
    await importServers(configuration, task, token, questions);
  const isConnected = await connectClients(task, uses, questions);
  if (task.workspace) await addWorkspace(task.workspace, folders, questions);
  else if (questions.asks && runsNova(uses) && task.clients.length > 0 && !Reflect.get(settings, "coding")) {
    questions.say('To code from Discord, run "discord-nova setup --workspace" in a project\'s folder.');
  }
  // A script may pass a bare --agent codex or claude before it signs in, so there a failed turn is only a warning.
  const mayFail = !questions.asks && !task.testTurn && !task.model && service?.backend !== "openai";
  const nextStep = hasPassed && (service || settings.agent)
    ? '"discord-nova listen" starts Nova; then send the bot a DM.'
    : 'Nova cannot answer until it has a model that works. To choose one, run "discord-nova setup" again.';
  questions.say(`"discord-nova doctor" checks it all.${runsNova(uses) ? ` ${nextStep}` : ""}`);
  return isImported && isConnected && (hasPassed || mayFail) ? 0 : 1;
}

/**
 * Asks for Codex's tier. Returns undefined to leave it unchanged: if one is saved, or if an agent is set up and nobody
 * can be asked.
 */
async function chooseTier(agent: Settings["agent"], questions: Questions): Promise<string | undefined> {
  if (agent?.serviceTier || (agent && !questions.asks)) return undefined;
  return await questions.selectOne("Which of Codex's tiers should Nova use?", Object.keys(TIER_LABELS), TIER_LABELS);
}

/** Asks whether Nova learns notes by itself. Returns undefined to leave that as it is. */
async function chooseLearning(settings: Settings, questions: Questions): Promise<string | undefined> {
  const choices = Reflect.get(settings, "memory")?.learn ? ["on", "off"] : ["off", "on"];
  const chosen = await questions.selectOne("Should Nova learn notes from what you say to it?", choices, LEARN_LABELS);
  return chosen === choices[0] ? undefined : chosen;
}

async function adviseOnModerating(bot: Bot, { id }: APIApplication, questions: Questions): Promise<void> {
  questions.say(
    await intentWarning(bot, "Server Members")
      ? `Server Members is OFF, and welcomes, goodbyes and a role on joining need it. Turn on "Server Members Intent" at ${
        botPage(id)
      }`
      : "Server Members is on.",
  );
  questions.say(
    "Discord lets a bot act only on people and roles below its own. In Server Settings, under Roles, drag the bot's " +
      "role above your members' roles. Then name the server under community in nova.json.",
  );
}

async function findToken(
  account: Credential,
  task: SetupTask,
  configuration: Configuration,
  questions: Questions,
): Promise<CheckedToken> {
  let written = task.token ?? ("token" in account ? account.token : undefined);
  if (written && questions.asks && !await questions.confirm("Keep the token that is already set?", true)) {
    written = undefined;
  }
  if (!written && !questions.asks) {
    throw new UserError(`No token was given. Pass --token-stdin, or set ${account.tokenEnv}. ${WHERE_TO_GET_TOKEN}`);
  }
  if (!written) questions.say(WHERE_TO_GET_TOKEN);
  for (;; written = undefined) {
    try {
      return await checkToken(written ?? await questions.secret("The bot's token"), account, configuration);
    } catch (error) {
      if (!(error instanceof DiscordError && error.kind === "unauthorized")) throw error;
      const why =
        "Discord does not accept that token. It has to be the Token of the Bot page, not the client secret or the public key.";
      if (!questions.asks) throw new UserError(`${why} Nothing was saved.`);
      questions.say(why);
    }
  }
}

async function checkToken(
  written: string,
  { id, tokenEnv }: Credential,
  configuration: Configuration,
): Promise<CheckedToken> {
  const token = cleanToken(written);
  const credentials = [{ id, tokenEnv, priority: 0, expectedGuildIds: [], token: token ?? "" }];
  const accounts = openAccounts({ ...configuration, credentials }, createLog({ ...configuration, credentials }));
  const [bot] = new Discord(accounts, new AbortController().signal).bots();
  if (!token || !bot) throw new DiscordError("unauthorized", "That is no token.");
  return { token, bot, application: await bot.application() };
}

async function ownerOf(bot: Bot, { team, owner }: APIApplication, ownerId: string | undefined): Promise<string> {
  const id = ownerId ?? team?.owner_user_id;
  return id ? (await bot.user(id)).username : owner?.username ?? "unknown";
}
