import { joined, linked, struck } from "../common/layout.ts";
import { numeral, startOf } from "../common/numerals.ts";
import { countOf, type XmlElement } from "../common/xml.ts";
import type { Relationships } from "./relationships.ts";

const LEVELS = 9;
const FIRST_NUMERALS: Record<string, string> = { alphaLc: "a", alphaUc: "A", romanLc: "i", romanUc: "I" };

/**
 * The paragraphs of a shape or a table's cell, with their bullets and numbers. `inherited` are the list styles of the
 * slide's layout and master, nearest first.
 */
export function drawingText(
  body: XmlElement | undefined,
  links: Relationships,
  inherited: (XmlElement | undefined)[] = [],
): string {
  const counts: { scheme: string; count: number }[] = [];
  const styles = [body?.child("lstStyle"), ...inherited];
  return joined((body?.children("p") ?? []).map((paragraph) => {
    const text = runsText(paragraph, links).trim();
    if (!text) return "";
    const own = paragraph.child("pPr");
    const level = countOf(String(Number(own?.attributes.lvl ?? 0) + 1), LEVELS);
    const bullet = [own, ...styles.map((style) => style?.child(`lvl${level}pPr`))]
      .flatMap((properties) => properties?.children() ?? []).find(({ name }) =>
        /^bu(None|Char|AutoNum|Blip)$/.test(name)
      );
    const indent = "  ".repeat(level - 1);
    const previous = counts.splice(level)[0];
    if (bullet?.name !== "buAutoNum") return `${indent}${bullet && bullet.name !== "buNone" ? "- " : ""}${text}`;
    const { type = "", startAt = "1" } = bullet.attributes;
    const count = previous?.scheme === type + startAt ? previous.count + 1 : startOf(startAt);
    counts[level] = { scheme: type + startAt, count };
    return `${indent}${listLabel(count, type)} ${text}`;
  }));
}

/** `type` names the numerals and then their punctuation, as "alphaLcParenR" does for "a)". */
function listLabel(count: number, type: string): string {
  const number = numeral(count, FIRST_NUMERALS[type.slice(0, 7)] ?? "1");
  if (type.endsWith("ParenBoth")) return `(${number})`;
  return number + (type.endsWith("ParenR") ? ")" : type.endsWith("Plain") ? "" : ".");
}

function runsText(paragraph: XmlElement, links: Relationships): string {
  const runs = paragraph.children();
  const addresses = runs.map((run) => linkOf(run.child("rPr"), links));
  return runs.map((run, index) => {
    if (run.name === "br") return "\n";
    // An equation's runs are nested.
    const plain = run.descendants("t").map(({ text }) => text).join("");
    const text = struck(plain, /^(sng|dbl)Strike$/.test(run.child("rPr")?.attributes.strike ?? ""));
    if (run.name === "m") return `[equation, without its layout: ${text}]`;
    // One link can span several runs.
    return addresses[index] === addresses[index + 1] ? text : linked(text, addresses[index]);
  }).join("");
}

/** The address that a click opens. A link with an action leads to another slide or runs something. */
export function linkOf(properties: XmlElement | undefined, links: Relationships): string | undefined {
  const link = properties?.child("hlinkClick");
  return link?.attributes.action ? undefined : links.from(link);
}
