import { isDeepStrictEqual } from "node:util";
import { mcpServersKey } from "../../../nova/features/apps/servers/settings.ts";
import type { Block, FoundServer } from "./read_clients.ts";

/** A server that can be imported, under a name that is free in nova.json. */
export interface Offer extends Omit<FoundServer, "block"> {
  block: Block;
}

export interface OfferContext {
  /** The servers in nova.json, with the variables of the credentials file filled in. */
  saved: Record<string, Block>;
  botTokens: string[];
  /** The command line that starts this program's own MCP server. */
  self: string[];
}

const OWN_PROGRAM = /(^|[\\/])discord-nova(@[\w.-]+|\.exe|\.cmd|[\\/](.*[\\/])?(main|npm_start)\.[jt]s)?$/;

/** Sorts the clients' servers into those to offer, and those that cannot be imported. The rest Nova is, or has. */
export function sortServers(
  found: FoundServer[],
  { saved, botTokens, self }: OfferContext,
): { offers: Offer[]; refused: { name: string; origin: string; problem: string }[] } {
  const [offers, refused]: [Offer[], { name: string; origin: string; problem: string }[]] = [[], []];
  for (const server of found) {
    const { name, origin, client, block } = server;
    const refuse = (problem: string): void => void refused.push({ name, origin, problem });
    if (name === "discord-nova" || Object.hasOwn(saved, name)) continue;
    if ("problem" in block) {
      refuse(block.problem);
      continue;
    }
    const line = [block.command ?? "", ...block.args ?? []];
    const isSelf = self.every((word, index) => line[index] === word) ||
      line.some((word, index) => OWN_PROGRAM.test(word) && (index === 0 || line[index + 1] === "mcp"));
    const known = [...Object.values(saved), ...offers.map((offer) => offer.block)];
    if (isSelf || known.some((other) => isSameServer(other, block))) continue;
    const whole = JSON.stringify(block);
    if (!block.command && !block.url) refuse("it has neither a command nor an address");
    else if (!mcpServersKey().safeParse({ [name]: {} }).success) refuse("nova.json does not allow its name");
    else if (/\$\{DISCORD_(BOT_)?TOKEN\b/.test(whole) || botTokens.some((token) => whole.includes(token))) {
      refuse("it would get the bot's token");
    } else {
      const isTaken = (one: string): boolean => Object.hasOwn(saved, one) || offers.some((offer) => offer.name === one);
      offers.push({
        ...server,
        block,
        name: isTaken(name) ? freeName(`${name.slice(0, 60)}-${client}`, "-", isTaken) : name,
      });
    }
  }
  return { offers, refused };
}

/** The name itself or, if that is taken, with the first number after it that is not. */
export function freeName(name: string, separator: string, isTaken: (name: string) => boolean): string {
  let free = name;
  for (let number = 2; isTaken(free); number++) free = `${name}${separator}${number}`;
  return free;
}

/** Variables and headers count, since they often choose the account. */
function isSameServer(a: Block, b: Block): boolean {
  const identity = (
    { command, args = [], env, url, headers }: Block,
  ) => [command, args, { ...env }, url, { ...headers }];
  return isDeepStrictEqual(identity(a), identity(b));
}
