import { isOutcomeUnknown, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { isDiskFull } from "../../../host/storage.ts";
import { UserError } from "../../../host/user_error.ts";
import {
  type Command,
  type CommandCall,
  type CommandInput,
  type Commands,
  type Reply,
  requireScope,
  type Surface,
} from "../../api/command.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { CommandOverride } from "../../api/feature.ts";
import { nearest } from "../../api/nearest.ts";
import { asCodeList } from "../../api/wording.ts";
import type { CommandDependencies } from "./dependencies.ts";
import type { OffCommands } from "./off_commands.ts";
import { OpenReplies } from "./open_replies.ts";

/** Every command that is on, each with the context that it runs in. */
export class CommandRegistry implements Commands {
  readonly openReplies = new OpenReplies();
  readonly #contexts = new Map<Command, FeatureContext>();
  #underWay = 0;

  constructor(
    private readonly core: Pick<CommandDependencies, "log" | "listening" | "servers" | "events" | "features">,
    readonly off: OffCommands,
  ) {}

  /** Whether a command is running, or its reply is on its way. */
  get isBusy(): boolean {
    return this.#underWay > 0;
  }

  /** Counts `work` towards `isBusy` until it settles. */
  track<Result>(work: Promise<Result>): Promise<Result> {
    this.#underWay++;
    return work.finally(() => this.#underWay--);
  }

  add(commands: Command[], context: FeatureContext): void {
    for (const command of commands) this.#contexts.set(command, context);
  }

  list(surface?: Surface): Command[] {
    return [...this.#contexts.keys()]
      .filter(({ surfaces }) => surface ? surfaces.includes(surface) : !surfaces.includes("server"));
  }

  inServer(guildId: string | undefined): Command[] {
    if (!guildId || !this.core.servers.settingsOf(guildId)) return [];
    return this.list("server").filter((command) => command.isOnIn?.(guildId) ?? true);
  }

  whyOff(name: string, surface?: Surface): string | undefined {
    return this.off.whyOff(name, surface);
  }

  /** Adds to an input the command's context, and the scope of its channel. */
  callOf(command: Command, input: CommandInput): CommandCall {
    const context = this.#contexts.get(command);
    if (!context) throw new Error(`${command.name} is not a registered command`);
    const { channelId, guildId, scope = channelId ? this.core.listening.of({ channelId, guildId }) : undefined } =
      input;
    return { ...input, scope, context };
  }

  /** What the handler of that channel does in place of the command. */
  overrideOf({ name }: Command, channelId: string | undefined): CommandOverride | undefined {
    return this.core.features.handlerOf(channelId)?.overrides?.[name];
  }

  async run(command: Command, input: CommandInput): Promise<Reply> {
    const { log } = this.core;
    try {
      const call = this.callOf(command, input);
      if (!command.anywhere) requireScope(call);
      this.core.events.emit("commandStart", command.name, input);
      const usual = (): Promise<Reply> => Promise.try(() => command.run(call));
      const override = this.overrideOf(command, call.channelId);
      const reply = await this.track(override ? Promise.try(() => override.run(call, usual)) : usual());
      this.openReplies.note(command, input, reply);
      log.info("command", { name: command.name, channelId: input.channelId });
      return this.#withAdditions(reply, command, call);
    } catch (error) {
      if (error instanceof UserError) {
        return { text: withoutToolHints(error.message), failed: true, ...isOutcomeUnknown(error) && { unknown: true } };
      }
      if (isDiskFull(error)) return { text: "The disk is full. Free some space, and try again.", failed: true };
      log.error("command failed", { name: command.name, kind: error instanceof Error ? error.name : "" });
      return { text: "That did not work. Check the disk, and Nova's log.", failed: true };
    }
  }

  #withAdditions(reply: Reply, { name }: Command, call: CommandCall): Reply {
    const additions = this.core.features.all.flatMap(({ addsToReply }) => addsToReply?.[name]?.(call) ?? []);
    return additions.reduce<Reply>((all, { text, data }) => ({
      ...all,
      text: text ? `${all.text}\n${text}` : all.text,
      data: { ...all.data, ...data },
    }), reply);
  }
}

export function noSuchCommand(name: string, commands: Command[]): string {
  const names = nearest(name, commands.map((command) => command.name), 3);
  return `I have no such command. The nearest are ${asCodeList(names)}; \`nova help all\` lists them all.`;
}
