import { doubled, namesOf } from "../part.ts";

const [REQUESTS_PER_REMINDER, REQUESTS_PER_PROMPT] = [10, 100];
const soon = () => new Date(Date.now() + 70_000).toISOString();

/** Reminders and scheduled prompts. `isSure` is false if adding one failed, though it may still have been added. */
export class Schedules {
  reminders = [];
  prompts = [];

  constructor(nova, part) {
    Object.assign(this, { nova, part });
  }

  reply(_, { request }) {
    const [, name] = /\breport (p\d+)\b/.exec(request) ?? [];
    return name && !/\bq\d+\b/.test(request) ? `Reporting on ${name}.` : undefined;
  }

  run() {
    const hasAdded = (list) => () => list.some(({ isSure }) => isSure);
    return Promise.all([
      this.part.every(REQUESTS_PER_REMINDER, () => this.#addReminder(), hasAdded(this.reminders)),
      this.part.every(REQUESTS_PER_PROMPT, () => this.#addPrompt(), () => this.#reports.length > 0),
    ]);
  }

  async isSettled() {
    const lists = await Promise.all(["reminder", "schedule"].map((kind) => this.nova.order(kind).catch(() => {})));
    return lists.every((list) =>
      list?.schedules?.every(({ nextRunAt, pendingDelivery, halted }) => halted || !(nextRunAt || pendingDelivery))
    );
  }

  check() {
    const { nova: { dm }, part } = this;
    const [sent, reports] = [part.said(dm, /\br\d+\b/g), this.#reports];
    const failed = part.said(dm, /^[^]*(failed|could not)[^]*$/gi).flatMap((text) => text.match(/\bp\d+\b/g) ?? []);
    const missing = (things, names) => namesOf(things.filter(({ name, isSure }) => isSure && !names.includes(name)));
    const doubts = part.said(dm, /whether a notice for you was posted/g).length;
    return {
      counts: { "reminders sent": sent.length, "scheduled prompts answered": reports.length },
      failures: {
        "Reminders and scheduled prompts neither sent nor reported": [
          ...missing(this.reminders, sent),
          ...missing(this.prompts, [...reports, ...failed]),
        ].slice(doubts),
        "Reminders and scheduled prompts doubled": doubled([...sent, ...reports]),
      },
    };
  }

  get #reports() {
    return this.part.said(this.nova.dm, /(?<=Reporting on )p\d+/g);
  }

  async #addReminder() {
    const name = this.part.name("r");
    const configuration = { content: name, runAt: soon() };
    const added = await this.nova.order("reminder", { operation: "add", configuration }).catch(() => undefined);
    this.reminders.push({ name, isSure: Boolean(added?.id) });
  }

  /** Only the owner can add one, so it is typed. It is due at once, whether or not the faults move the clock. */
  async #addPrompt() {
    const { nova: { dm }, part } = this;
    const name = part.name("p");
    const fields = JSON.stringify({ content: `report ${name}`, runAt: new Date(Date.now() + 5000).toISOString() });
    const isAbout = ({ content }) => content.includes(`report ${name}`);
    const isSure = Boolean(await part.ask(dm, `nova schedule add ${fields}`, isAbout, 8000));
    this.prompts.push({ name, isSure });
    if (isSure && !part.goesOn) await part.until(() => this.#reports.length > 0, 15_000);
  }
}
