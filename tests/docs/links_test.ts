import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { PAGES } from "./pages.ts";

const LINKS = PAGES.flatMap(({ path, tokens }) =>
  tokens.filter(({ type, href }) => ["link", "image"].includes(type) && !URL.canParse(href)).map(({ href }) => {
    const [file, anchor] = href.split("#");
    return { label: `${path}: ${href}`, target: file ? join(dirname(path), file) : normalize(path), anchor };
  })
);

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(target) {
  const { tokens = [] } = PAGES.find(({ path }) => normalize(path) === target) ?? {};
  return tokens.filter(({ type }) => type === "heading")
    .map(({ text }) => text.toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-"));
}

function assertNone(links, isBroken) {
  assert.ok(links.length > 50, "the links were not found");
  assert.deepEqual(links.filter(isBroken).map(({ label }) => label), []);
}

Deno.test("every relative link in the docs leads to a file", () => {
  assertNone(LINKS, ({ target }) => !existsSync(target));
});

Deno.test("every anchor in the docs' links names a heading", () => {
  assertNone(LINKS.filter(({ anchor }) => anchor), ({ target, anchor }) => !anchorsOf(target).includes(anchor));
});

Deno.test("the README links to every page of the docs", () => {
  const linked = LINKS.filter(({ label }) => label.startsWith("README.md")).map(({ target }) => target);
  const pages = PAGES.map(({ path }) => normalize(path)).filter((path) => dirname(path) === "docs");
  assert.deepEqual(pages.filter((path) => !linked.includes(path)), []);
});
