import type { ServerSettings } from "../../host/community_settings.ts";
import { UserError } from "../../host/user_error.ts";
import type { Command, Invocation, Reply } from "./command.ts";
import type { Person } from "./actor.ts";

export interface ServerCall extends Invocation {
  person: Person;
  guildId: string;
  /** Empty from the dashboard. */
  channelId: string;
  settings: ServerSettings;
  /** The options that were given, as text. A person, a role or a channel is its ID. */
  given: Record<string, string | undefined>;
}

/** A slash command that only a community server has. */
export interface ServerCommand extends Omit<Command, "ways" | "run"> {
  /** It exists only while the server's `chat` is on. */
  needsChat?: boolean;
  run(call: ServerCall): Promise<Reply> | Reply;
}

export function serverCommands(commands: ServerCommand[]): Command[] {
  return commands.map((command) => ({
    anywhere: true,
    options: [],
    ...command,
    ways: ["server"],
    isOnIn: (settings, guildId) =>
      (!command.needsChat || settings.chat !== "off") && (command.isOnIn?.(settings, guildId) ?? true),
    run(call) {
      const { person, guildId, channelId = "", fields, nova } = call;
      const settings = nova.community.of(guildId);
      if (!person || !guildId || !settings) throw new UserError("That works only in a community server.");
      if (person.isTimedOut && !person.isOwner && (command.level === "moderator" || command.level === "admin")) {
        throw new UserError("You cannot moderate while you are timed out.");
      }
      const given = Object.fromEntries(
        Object.entries(fields).flatMap(([key, value]) => value ? [[key, `${value}`]] : []),
      );
      return command.run({ ...call, person, guildId, channelId, settings, given });
    },
  }));
}

/** A slash command's option is one line, so there `\n` stands for a line break. */
export function withLines(text: string, { channelId }: Pick<ServerCall, "channelId">): string {
  return channelId ? text.replaceAll("\\n", "\n") : text;
}
