import { fits, largestFitting } from "../../../mcp/results/size.ts";
import { excerpt } from "../../api/excerpt.ts";
import type { Skill } from "./catalogue.ts";

/** About 1,500 tokens. */
const MAX_BYTES = 6000;
/** A description that is shorter than this no longer says when to use its skill. */
const MIN_DESCRIPTION = 60;
const MAX_DESCRIPTION = 1024;
const MAX_MATCHES = 10;

/**
 * The skills' names and descriptions for a model, within a fixed size. As there come to be more, the descriptions are
 * shortened, then left out, and then so are the last names.
 */
export function listForModel(skills: Skill[]): string[] {
  const described = (length: number): { lines: string[] } => ({ lines: skills.map((skill) => lineOf(skill, length)) });
  if (fits(described(MIN_DESCRIPTION), MAX_BYTES)) {
    return described(largestFitting(MIN_DESCRIPTION, MAX_DESCRIPTION, MAX_BYTES, described)).lines;
  }
  const named = (count: number): { lines: string[] } => ({
    lines: [
      skills.slice(0, count).map(({ name }) => name).join(", "),
      `Those are ${count} of ${skills.length}. To search them all, give nova_read_skill a few words as the name.`,
    ],
  });
  return named(largestFitting(1, skills.length, MAX_BYTES, named)).lines;
}

/** The skills whose names and descriptions have the most of these words. */
export function searchSkills(skills: Skill[], query: string): string[] {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  const scoreOf = ({ name, description }: Skill): number =>
    words.reduce((sum, word) => sum + (name.includes(word) ? 2 : Number(description.toLowerCase().includes(word))), 0);
  return skills.map((skill) => ({ skill, score: scoreOf(skill) })).filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score).slice(0, MAX_MATCHES).map(({ skill }) => lineOf(skill, 300));
}

function lineOf({ name, description }: Skill, length: number): string {
  return `${name}: ${excerpt(description, length)}`;
}
