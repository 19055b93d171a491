import { lookup } from "node:dns/promises";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { pipeline, type Transform } from "node:stream";
import { MIMEType } from "node:util";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { formatBytes, readLimited } from "../host/read_limited.ts";
import { messageOf, UserError } from "../host/user_error.ts";
import { VERSION } from "../host/version.ts";
import { htmlToText } from "./html.ts";
import type { AddressCheck } from "./public_address.ts";
import { decodeText } from "./text.ts";

const MAX_BYTES = 512 * 1024;
const MAX_REDIRECTS = 3;
const REDIRECTS = [301, 302, 303, 307, 308];
const HEADERS = {
  "User-Agent": `Mozilla/5.0 (compatible; discord-nova/${VERSION})`,
  Accept: "text/html, text/*;q=0.9, application/json;q=0.9, */*;q=0.1",
  "Accept-Encoding": "gzip, br",
};
const UNPACKERS: Record<string, () => Transform> = {
  gzip: createUnzip,
  deflate: createUnzip,
  br: createBrotliDecompress,
};

export interface WebPage {
  /** The final URL, after redirects. */
  url: string;
  text: string;
}

/** Fetches a page as text. An error's message completes "Cannot read it: …". */
export async function readWebPage(address: string, check: AddressCheck): Promise<WebPage> {
  let url = URL.parse(address);
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const refuse = (why: string): never => {
      throw new UserError(hop > 0 ? `it redirects to a link that is refused: ${why}` : why);
    };
    if (!url || !/^https?:$/.test(url.protocol)) return refuse("only http:// and https:// links are read");
    if (url.username || url.password) return refuse("a link may not hold a user name or password");

    const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80);
    const found = await addressesOf(url);
    const allowed = found.filter(({ address }) => !check(address, port));
    if (allowed.length === 0) return refuse(check(found[0]?.address ?? "", port) ?? "");

    const response = await get(url, allowed);
    try {
      const { statusCode = 0, headers: { location } } = response;
      if (!REDIRECTS.includes(statusCode) || !location) return { url: url.href, text: await textOf(response, url) };
      url = URL.parse(location, url);
    } finally {
      response.destroy();
    }
  }
  throw new UserError(`it redirects more than ${MAX_REDIRECTS} times`);
}

interface Address {
  address: string;
  family: number;
}

async function addressesOf({ hostname }: URL): Promise<Address[]> {
  const host = hostname.replace(/^\[|\]$/g, "");
  if (isIP(host)) return [{ address: host, family: isIP(host) }];
  return await lookup(host, { all: true }).catch((cause) => {
    throw new UserError(`DNS could not find ${host}`, { cause });
  });
}

/** Connects to the addresses that were checked, so a second answer from DNS cannot lead somewhere else. */
function get(url: URL, addresses: Address[]): Promise<IncomingMessage> {
  const pinned: LookupFunction = (_host, { all }, done) =>
    all ? done(null, addresses) : done(null, addresses[0]?.address ?? "", addresses[0]?.family);
  return new Promise((resolve, reject) =>
    (url.protocol === "https:" ? https : http).get(url, { lookup: pinned, headers: HEADERS, agent: false }, resolve)
      .on("error", (cause) => reject(new UserError(`the connection failed (${messageOf(cause)})`, { cause })))
  );
}

async function textOf(response: IncomingMessage, url: URL): Promise<string> {
  const { statusCode = 0, headers } = response;
  if (statusCode >= 300) throw new UserError(`its server answered HTTP ${statusCode}`);
  const { essence, params } = mediaType(headers["content-type"]);
  const isHtml = /^(text\/html|application\/xhtml\+xml)$/.test(essence);
  if (!isHtml && !/^text\/|[/+-](json|xml|yaml|javascript)$/.test(essence)) {
    throw new UserError(`it is ${essence.slice(0, 80)}, and only HTML, text and JSON are read`);
  }

  const unpack = UNPACKERS[headers["content-encoding"]?.toLowerCase() ?? ""];
  const bytes = await readLimited(unpack ? pipeline(response, unpack(), () => {}) : response, MAX_BYTES)
    .catch((cause) => {
      throw new UserError("it broke off before its end", { cause });
    });
  if (!bytes) throw new UserError(`it is larger than the limit of ${formatBytes(MAX_BYTES)}`);
  const text = decodeText(bytes, { charset: params.get("charset") ?? undefined, isHtml, fatal: false });
  return isHtml ? htmlToText(text, url) : text;
}

function mediaType(header = "text/plain"): MIMEType {
  try {
    return new MIMEType(header);
  } catch (cause) {
    throw new UserError("its server does not say what kind of page it is", { cause });
  }
}
