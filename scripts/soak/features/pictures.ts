import { setTimeout as delay } from "node:timers/promises";
import { png } from "../../../tests/support/emulator/mod.ts";
import { MEDIA_KEY } from "../../../tests/support/media_service.ts";
import { doubled } from "../part.ts";

const REQUESTS_PER_PICTURE = 75;
const nameIn = (text) => /\bg\d+\b/.exec(text)?.[0];
/** In thousandths of a cent. Each picture has its own price, by which the meter's row is known. */
const costOf = (name) => 1000 + Number(name.slice(1));

/** Paid pictures, one at a time. */
export class Pictures {
  untold = [];

  constructor(nova, part) {
    Object.assign(this, { nova, part });
    const { media } = nova.services;
    Object.assign(media, { credit: 1_000_000, picture: () => png(64, 48) });
    // The service takes a while, so that a kill can come after it has been paid.
    media.intercept = ({ prompt }) =>
      delay(400).then(() => void (media.imageDollars = costOf(nameIn(prompt)) / 100_000));
  }

  run() {
    const { nova: { rooms }, part } = this;
    return part.every(REQUESTS_PER_PICTURE, async () => {
      const name = part.name("g");
      const isOutcome = ({ content }) => !/^(-# |Making your)/.test(content);
      if (!await part.ask(rooms.studio, `nova imagine ${name}`, isOutcome)) this.untold.push(name);
    }, () => this.#posted.length > 0);
  }

  check(_, calls) {
    const { nova, part } = this;
    const bought = nova.services.media.requests.splice(0).map(({ prompt }) => nameIn(prompt));
    const posted = this.#posted;
    const rows = calls.filter(({ feature }) => feature === "generate");
    const costs = rows.filter(({ source }) => source === "service").map(({ cost }) => cost);
    const warnings = part.said(nova.rooms.studio, /may have been charged|may still be charged/g).length;
    return {
      counts: { "pictures posted": posted.length },
      failures: {
        "Pictures neither posted nor reported": this.untold,
        "Pictures paid for, and neither posted nor told of": bought.filter((name) => !posted.includes(name)).slice(
          warnings,
        ),
        "Pictures paid for or posted twice": [...doubled(bought), ...doubled(posted)],
        "Calls that the meter has wrong": [
          ...posted.filter((name) => !costs.includes(costOf(name))),
          ...[...doubled(costs), ...costs.filter((cost) => !bought.map(costOf).includes(cost))].map((cost) =>
            `a picture at ${cost}`
          ),
          ...rows.length < bought.length ? [`${rows.length} pictures of ${bought.length}`] : [],
        ],
        "Places with the token": nova.log.includes(MEDIA_KEY) ? ["the log, which has the pictures' key"] : [],
      },
    };
  }

  get #posted() {
    return this.nova.rooms.studio.messages.flatMap(({ files }) => files).map(({ description }) => nameIn(description));
  }
}
