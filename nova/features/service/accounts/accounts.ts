import { UserError } from "../../../../host/user_error.ts";
import type { Store } from "../../../api/store.ts";
import type { ServiceSettings } from "../settings/settings.ts";
import { oneLine } from "./one_line.ts";

/** A customer. Its servers share one balance, which its members may see. */
export interface Account {
  /** Made from its first name, and never changed. */
  id: string;
  name: string;
  createdAt: number;
  /** Whether nova.json gives it keys of its own. Its use is then recorded, but never billed or gated. */
  isEnterprise: boolean;
}

export interface AccountsDependencies {
  store: Pick<Store, "database">;
  clock: { now(): number };
  settings: ServiceSettings;
  owner: { id: string };
}

const SELECT = "SELECT id, name, created_at FROM service_accounts";
const LATEST_CALL = "(SELECT coalesce(max(id), 0) FROM meter_calls)";

/** The customers, with their members and servers. Wrong input is a `UserError`. Who may change them is not checked. */
export class Accounts {
  constructor(private readonly context: AccountsDependencies) {}

  /** Makes an account for each enterprise in nova.json that has none. */
  addEnterprises(): void {
    for (const id of Object.keys(this.context.settings.enterprise)) {
      this.#run("INSERT OR IGNORE INTO service_accounts VALUES (?, ?, ?)", id, id, this.#now());
    }
  }

  isStaff(userId: string): boolean {
    return userId === this.context.owner.id || this.context.settings.staff.includes(userId);
  }

  /** Whether a person may see an account: its members and staff may. */
  maySee(userId: string, accountId: string): boolean {
    return this.isStaff(userId) || this.membersOf(accountId).includes(userId);
  }

  /** By name. */
  all(): Account[] {
    return this.#select("ORDER BY name COLLATE NOCASE");
  }

  get(id: string): Account | undefined {
    return this.#select("WHERE id = ?", id)[0];
  }

  /** Like `get`, but a missing account is a `UserError`. */
  require(id: string): Account {
    const account = this.get(id);
    if (!account) throw new UserError("There is no such customer account.");
    return account;
  }

  /** The account that a server is registered to. */
  ofServer(guildId: string | undefined): Account | undefined {
    if (!guildId) return undefined;
    const current = "SELECT account_id FROM service_servers WHERE guild_id = ? AND last_call IS NULL";
    return this.#select(`WHERE id = (${current})`, guildId)[0];
  }

  /** The account that a call's server was registered to when the call began. */
  ofCall({ id, guildId }: { id: number; guildId?: string }): Account | undefined {
    if (!guildId) return undefined;
    const then = `SELECT account_id FROM service_servers
      WHERE guild_id = ? AND after_call < ? AND (last_call IS NULL OR last_call >= ?)`;
    return this.#select(`WHERE id = (${then})`, guildId, id, id)[0];
  }

  /** The accounts that a person is a member of. */
  ofMember(userId: string): Account[] {
    const where = "WHERE id IN (SELECT account_id FROM service_members WHERE user_id = ?)";
    return this.#select(`${where} ORDER BY name COLLATE NOCASE`, userId);
  }

  membersOf(accountId: string): string[] {
    return this.#column("SELECT user_id AS id FROM service_members WHERE account_id = ? ORDER BY rowid", accountId);
  }

  serversOf(accountId: string): string[] {
    const sql = "SELECT guild_id AS id FROM service_servers WHERE account_id = ? AND last_call IS NULL ORDER BY rowid";
    return this.#column(sql, accountId);
  }

  create(typedName: string): Account {
    const name = this.#freeName(typedName);
    const stem = name.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").match(/[a-z\d]+/g)?.join("-")
      .slice(0, 32).replace(/-$/, "") ?? "customer";
    let id = stem;
    for (let number = 2; this.get(id) || this.#isEnterprise(id); number++) id = `${stem}-${number}`;
    this.#run("INSERT INTO service_accounts VALUES (?, ?, ?)", id, name, this.#now());
    return this.require(id);
  }

  rename(accountId: string, name: string): void {
    const { id } = this.require(accountId);
    this.#run("UPDATE service_accounts SET name = ? WHERE id = ?", this.#freeName(name, id), id);
  }

  addMember(accountId: string, userId: string): void {
    const { id } = this.require(accountId);
    this.#run("INSERT OR IGNORE INTO service_members VALUES (?, ?)", id, checkedId(userId, "user"));
  }

  /** False if they were no member. */
  removeMember(accountId: string, userId: string): boolean {
    return this.#run("DELETE FROM service_members WHERE account_id = ? AND user_id = ?", accountId, userId) > 0;
  }

  /**
   * Registers a server, whose calls the account pays for from now on. One that is another customer's is refused, so
   * that a mistyped ID takes nobody's server.
   */
  addServer(accountId: string, typedGuildId: string): void {
    const { id } = this.require(accountId);
    const guildId = checkedId(typedGuildId, "server");
    const holder = this.ofServer(guildId);
    if (holder?.id === id) return;
    if (holder) throw new UserError(`That server is registered to ${holder.name}. Remove it there first.`);
    this.#run(`INSERT INTO service_servers VALUES (?, ?, ${LATEST_CALL}, NULL)`, guildId, id);
  }

  /** From now on the server is neither billed nor gated. False if it was not that account's. */
  removeServer(accountId: string, guildId: string): boolean {
    const where = "account_id = ? AND guild_id = ? AND last_call IS NULL";
    return this.#run(`UPDATE service_servers SET last_call = ${LATEST_CALL} WHERE ${where}`, accountId, guildId) > 0;
  }

  /** Two customers with one name would get each other's credits. */
  #freeName(typed: string, ownId?: string): string {
    const name = oneLine(typed, "An account's name", 100);
    if (!name) throw new UserError("Give the account a name.");
    if (this.all().some((other) => other.id !== ownId && other.name.toLowerCase() === name.toLowerCase())) {
      throw new UserError("Another account has that name. Use that account, or choose another name.");
    }
    return name;
  }

  #now(): number {
    return Math.floor(this.context.clock.now());
  }

  #isEnterprise(id: string): boolean {
    return Object.hasOwn(this.context.settings.enterprise, id);
  }

  #select(rest: string, ...values: (string | number)[]): Account[] {
    return this.context.store.database.prepare(`${SELECT} ${rest}`).all(...values).map(({ id, name, created_at }) => ({
      id: `${id}`,
      name: `${name}`,
      createdAt: Number(created_at),
      isEnterprise: this.#isEnterprise(`${id}`),
    }));
  }

  #column(sql: string, value: string): string[] {
    return this.context.store.database.prepare(sql).all(value).map(({ id }) => `${id}`);
  }

  #run(sql: string, ...values: (string | number)[]): number {
    return Number(this.context.store.database.prepare(sql).run(...values).changes);
  }
}

/** A Discord ID, which may be pasted with spaces around it or as a mention. */
function checkedId(typed: string, what: "user" | "server"): string {
  const [, bare, mentioned] = /^(?:(\d{17,20})|<@!?(\d{17,20})>)$/.exec(typed.trim()) ?? [];
  const id = bare ?? (what === "user" ? mentioned : undefined);
  if (!id) throw new UserError(`Give the ${what}'s ID, of 17 to 20 digits. Discord copies it in Developer Mode.`);
  return id;
}
