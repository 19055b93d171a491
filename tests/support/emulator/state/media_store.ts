import { createHash, createHmac, randomBytes } from "node:crypto";
import { extname } from "node:path";
import { pngSize } from "../png.ts";
import { snowflake } from "./snowflake.ts";

const LINK_LIFETIME_SECS = 24 * 3600;
const CONTENT_TYPES = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
  ".mp4": "video/mp4",
  ".ogg": "audio/ogg",
  ".pdf": "application/pdf",
  ".json": "application/json; charset=utf-8",
  ".csv": "text/csv; charset=utf-8",
  ".md": "text/markdown; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".log": "text/plain; charset=utf-8",
};

/** Discord's CDN and its proxy for outside images. Links are getters, so each read of a message signs them afresh. */
export class MediaStore {
  #world;
  #byPath = new Map();
  #key;
  #issued;

  constructor(world) {
    this.#world = world;
    this.renewSignatures();
  }

  renewSignatures() {
    this.#key = randomBytes(16);
    this.#issued = Math.floor(Date.now() / 1000);
  }

  /** Stores a file (`bytes` may be a string) and returns its attachment object. Other fields pass through. */
  attach(message, { name, bytes = "", contentType = CONTENT_TYPES[extname(name)], durationSecs, ...fields }) {
    if (typeof bytes === "string") bytes = new TextEncoder().encode(bytes);
    const id = snowflake(message.at);
    const path = `/attachments/${message.channel.id}/${id}/${encodeURIComponent(name)}`;
    this.#byPath.set(path, { bytes, contentType, holders: 1 });
    const attachment = {
      id,
      filename: name,
      size: bytes.length,
      content_type: contentType ?? undefined,
      ...pngSize(bytes),
      ...durationSecs !== undefined && { duration_secs: durationSecs, waveform: "ACBAYIBgQCAA" },
      ...fields,
    };
    return Object.defineProperties(attachment, {
      ...this.#links(path),
      path: { value: path },
      bytes: { value: bytes },
    });
  }

  /** A forward keeps a file alive after its message is gone. */
  retain({ path }) {
    this.#byPath.get(path).holders++;
  }

  release({ path }) {
    this.#byPath.get(path).holders--;
  }

  hostOutside(bytes, contentType) {
    const url = `https://images.example/${snowflake()}.${contentType.split("/")[1]}`;
    this.#byPath.set(proxyPath(url), { bytes, contentType, holders: 1 });
    return { url, proxy_url: this.#world.origin + proxyPath(url) };
  }

  /** Completes the media of an embed or component, whose `url` is `attachment://name` or on any outside host. */
  resolve(media, files) {
    const attachment = files.find(({ filename }) => media.url === `attachment://${filename}`);
    if (attachment) {
      const { width, height, content_type, id, path } = attachment;
      const resolved = { width, height, content_type, attachment_id: id, ...media };
      return Object.defineProperties(resolved, { ...this.#links(path), attachment: { value: attachment } });
    }
    const path = proxyPath(media.url);
    const hosted = this.#byPath.get(path);
    const facts = hosted && { ...pngSize(hosted.bytes), content_type: hosted.contentType };
    return { proxy_url: this.#world.origin + path, ...facts, ...media };
  }

  /** The file behind a link, unless it is gone or the link is expired or altered. */
  open(path, query) {
    const file = this.#byPath.get(path);
    if (!file?.holders) return undefined;
    if (path.startsWith("/external/")) return file;
    const [ex, is, hm] = ["ex", "is", "hm"].map((name) => query.get(name));
    return hm === this.#signature(path, ex, is) && parseInt(ex, 16) > Date.now() / 1000 ? file : undefined;
  }

  #links(path) {
    const get = () => {
      if (Date.now() / 1000 > this.#issued + LINK_LIFETIME_SECS / 2) this.#issued = Math.floor(Date.now() / 1000);
      const [ex, is] = [this.#issued + LINK_LIFETIME_SECS, this.#issued].map((seconds) => seconds.toString(16));
      return `${this.#world.origin}${path}?ex=${ex}&is=${is}&hm=${this.#signature(path, ex, is)}&`;
    };
    return { url: { get, enumerable: true }, proxy_url: { get, enumerable: true } };
  }

  #signature(...parts) {
    return createHmac("sha256", this.#key).update(parts.join(" ")).digest("hex");
  }
}

function proxyPath(url) {
  const { protocol, host, pathname } = new URL(url);
  return `/external/${createHash("sha256").update(url).digest("base64url")}/${
    protocol.slice(0, -1)
  }/${host}${pathname}`;
}
