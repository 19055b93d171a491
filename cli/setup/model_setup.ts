import { parseEnv } from "node:util";
import { costOf } from "../../agents/mod.ts";
import type { Configuration } from "../../host/configuration.ts";
import { saveVariable, type SettingsChange } from "../../host/save_settings.ts";
import { UserError } from "../../host/user_error.ts";
import { readUserFile } from "../../host/user_files.ts";
import { findModel, isModelName } from "../../nova/core/models/find_model.ts";
import type { ChosenService } from "./choose_service.ts";
import type { SetupTask } from "./command.ts";
import type { ModelListing, TestTurn } from "./model_checks.ts";
import type { ModelJob } from "./model_jobs.ts";
import type { Questions } from "./questions.ts";
import { SERVICES } from "./services.ts";

/** What a key can be made of and still be read back from a dotenv file as it is. */
const KEY = /^[\w.~+/=:|@!%^&*-]{1,4096}$/;
const MODELS_PRINTED = 40;

/** Has the launcher run a job. A failure is a `UserError`. */
export type RunModelJob = <Result>(job: ModelJob) => Promise<Result>;

/** The part of `setup` that gets a key and a model for the chosen service, and tries them. */
export class ModelSetup {
  #key?: string;
  #model?: string;
  #listing?: ModelListing;

  constructor(
    readonly service: ChosenService,
    private readonly configuration: Configuration,
    private readonly task: SetupTask,
    private readonly questions: Questions,
    private readonly runJob: RunModelJob,
  ) {
    this.#key = service.backend === "openai" ? task.key ?? task.keys[this.#keyEnv]?.value : undefined;
  }

  /** The variable for the key. An unknown service gets one of its own, so that no key goes to another's address. */
  get #keyEnv(): string {
    const { name, saved, baseUrl = "" } = this.service;
    return this.task.keyEnv ?? saved?.apiKeyEnv ?? SERVICES[name].keyEnv ??
      `MODEL_KEY_${URL.parse(baseUrl)?.host.replace(/\W/g, "_").toUpperCase()}`;
  }

  /** Checks the key, lists the service's models, and picks one. It saves nothing. */
  async choose(): Promise<void> {
    const { service: { backend, baseUrl, isKept }, task, questions } = this;
    if (isKept) return;
    if (backend !== "openai" && (task.key || task.keyEnv)) {
      throw new UserError(
        `${SERVICES[this.service.name].label} uses its own login, so it takes no key. Name a service with --agent.`,
      );
    }
    if (backend === "openai") this.#listing = await this.#listWithKey();
    else if (task.model !== undefined) this.#listing = await this.#run<ModelListing>("list");
    // One that is signed out is still saved. The test turn says how to sign in.
    else if (questions.asks) this.#listing = await this.#run<ModelListing>("list").catch(() => undefined);
    if (baseUrl && !this.#listing?.models && new URL(baseUrl).pathname === "/") {
      questions.say(
        `That address lists no models, and may lack its path. Most end in /v1, as ${new URL("v1", baseUrl)}`,
      );
    }
    if (this.#listing) this.#model = await this.#pickModel(this.#listing, task.model);
  }

  /** What to change in nova.json. */
  get changes(): SettingsChange[] {
    const { backend, baseUrl, isKept, outdatedKeys, saved } = this.service;
    if (isKept) return [];
    const unusedKeys = baseUrl && saved?.apiKeyEnv && !this.#key ? ["apiKeyEnv"] : [];
    const values = Object.entries({ backend, baseUrl, model: this.#model, apiKeyEnv: this.#key && this.#keyEnv });
    return [
      ...[...outdatedKeys, ...unusedKeys].map((key) => [key, undefined] as const),
      ...values.filter(([, value]) => value),
    ]
      .map(([key, value]) => [["agent", key], value]);
  }

  /** Saves the key beside the bot's token. One that it replaces may still be needed, so that stays as a comment. */
  saveKey(): void {
    const [{ credentialsFile }, name, key] = [this.configuration, this.#keyEnv, this.#key];
    if (!key || this.service.isKept) return;
    if (parseEnv(readUserFile(credentialsFile) ?? "")[name] !== key) {
      saveVariable(credentialsFile, name, key, { keepOld: true });
    }
    this.questions.say(`The key is in ${credentialsFile}, as ${name}.`);
    if (this.task.keys[name]?.isInherited && this.task.keys[name].value !== key) {
      this.questions.say(`${name} in your environment has another key, and comes before the saved one. Unset it.`);
    }
  }

  /** Runs one real turn, and says how it went. After a failure another model can be picked, which `save` must store. */
  async test(save: () => void): Promise<boolean> {
    const { questions } = this;
    for (;;) {
      questions.say("Asking the model to call a tool…");
      try {
        const { model, seconds, warnings } = await this.#run<TestTurn>("try");
        for (const line of [`${model} called the tool and answered, in ${seconds} s.`, ...warnings]) {
          questions.say(line);
        }
        return true;
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        questions.say(`The test turn failed. ${forTerminal(error.message)} The settings are saved all the same.`);
      }
      if (!this.#listing || !await questions.confirm("Try another model?", false)) return false;
      this.#model = await this.#pickModel(this.#listing);
      save();
    }
  }

  #run<Result>(action: ModelJob["action"]): Promise<Result> {
    const { backend, baseUrl } = this.service;
    return this.runJob<Result>({ action, backend, baseUrl, apiKey: this.#key, model: this.#model });
  }

  async #listWithKey(): Promise<ModelListing> {
    const { questions, task, service: { name } } = this;
    const { label, keyEnv, help = "" } = SERVICES[name];
    const asksForKey = questions.asks && name !== "ollama";
    if (this.#key && !await questions.confirm(`Use the key in ${this.#keyEnv}?`, true)) this.#key = undefined;
    for (;;) {
      if (!this.#key && asksForKey) {
        if (help) questions.say(help);
        this.#key = (await questions.secret(keyEnv ? `${label}'s key` : "Its key, if it needs one"))?.trim() ||
          undefined;
      }
      try {
        if (!this.#key && (keyEnv || task.keyEnv)) {
          throw new UserError(`No key was given. Pass --key-stdin, or set ${this.#keyEnv}. ${help}`.trim());
        }
        if (this.#key) this.#assertIsKey(this.#key);
        return await this.#run<ModelListing>("list");
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        const why = forTerminal(error.message);
        if (questions.asks) questions.say(why);
        if (!await questions.confirm("Try again?", false)) {
          throw new UserError(`${questions.asks ? "Stopped." : why} nova.json is as it was.`);
        }
        if (asksForKey) this.#key = undefined;
      }
    }
  }

  #assertIsKey(key: string): void {
    if (!KEY.test(key)) throw new UserError("That is no key: it has a space, a quote or another odd character.");
    const tokens = Object.entries(parseEnv(readUserFile(this.configuration.credentialsFile) ?? ""))
      .filter(([name]) => this.configuration.credentials.some(({ tokenEnv }) => tokenEnv === name));
    if (tokens.some(([, token]) => token === key)) {
      throw new UserError("That is the bot's token, not the service's key.");
    }
  }

  async #pickModel({ models = [], usual }: ModelListing, wanted?: string): Promise<string> {
    const { questions, service: { backend, saved } } = this;
    const current = backend === "openai" ? saved?.model : usual;
    const listed = models.filter(({ id }) => isModelName(id)).map(({ id, price }) => ({
      agent: backend,
      model: id,
      cost: costOf(backend, price),
      isConfigured: false,
    }));
    if (listed.length === 0) {
      const problem = (name: string): string | undefined =>
        isModelName(name) ? undefined : "The service lists no models. Give the name of one.";
      const name = wanted ?? await questions.text("The model's name?", current ?? "", problem);
      if (problem(name)) throw new UserError("The service lists no models. Install one, or name one with --model.");
      return name;
    }
    if (wanted !== undefined) return findModel(wanted, listed).model;
    const costs = new Map(listed.map(({ model, cost }) => [model, cost]));
    const names = [...new Set([...current ? [current] : [], ...costs.keys()])];
    if (questions.asks) return await questions.search("Which model?", names, costs);
    if (current || names.length === 1) return current ?? `${names[0]}`;
    const lines = listed.slice(0, MODELS_PRINTED).map(({ model, cost }) => `  ${model}: ${cost}`);
    const rest = listed.length > MODELS_PRINTED ? [`  and ${listed.length - MODELS_PRINTED} more`] : [];
    throw new UserError(["Choose a model with --model, by any part of its name:", ...lines, ...rest].join("\n"));
  }
}

/** A back end words its errors for Discord, and for settings that are saved already. */
function forTerminal(message: string): string {
  return message.replace(/<t:(\d+):R>/g, (_, seconds) => `at ${new Date(seconds * 1000).toISOString()}`)
    .replace(" Check agent.apiKeyEnv.", "").replace("agent.baseUrl, and", "its address, and");
}
