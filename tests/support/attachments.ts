export const fixture = (name) => Deno.readFileSync(new URL(`../fixtures/${name}`, import.meta.url));

/** Has alice post a file in #general, and gives the argument that names its message. */
export const attach = ({ general, alice }, name, bytes, extras) => ({
  url: general.post(alice, "", { files: [{ name, bytes, ...extras }] }).url,
});

/** The bytes of each image in a tool's answer. */
export const picturesIn = ({ content }) =>
  content.filter(({ type }) => type === "image").map(({ data }) => Uint8Array.fromBase64(data));
