// Embeds, components and polls as Discord returns them, from the little that a sender or a test has to say.
import { ComponentType } from "discord-api-types/v10";
import { snowflake, timestamp } from "./snowflake.ts";

const HOUR = 3_600_000;
const SELECT_DEFAULTS = { min_values: 1, max_values: 1 };
const COMPONENT_DEFAULTS = {
  [ComponentType.Container]: { accent_color: null, spoiler: false },
  [ComponentType.Separator]: { spacing: 1, divider: true },
  [ComponentType.Thumbnail]: { description: null, spoiler: false },
  [ComponentType.File]: { spoiler: false },
  [ComponentType.StringSelect]: { ...SELECT_DEFAULTS, options: [] },
  [ComponentType.UserSelect]: SELECT_DEFAULTS,
  [ComponentType.RoleSelect]: SELECT_DEFAULTS,
  [ComponentType.MentionableSelect]: SELECT_DEFAULTS,
  [ComponentType.ChannelSelect]: SELECT_DEFAULTS,
};

export function completeEmbed(given, resolveMedia) {
  const embed = { type: "rich", ...given };
  for (const key of ["image", "thumbnail", "video"]) if (embed[key]) embed[key] = resolveMedia(embed[key]);
  if (embed.fields) embed.fields = embed.fields.map((field) => ({ inline: false, ...field }));
  if (embed.timestamp) embed.timestamp = timestamp(embed.timestamp);
  return embed;
}

export function completeComponents(components, resolveMedia) {
  let lastId = 0;
  const unfurl = (media) => Object.assign(resolveMedia(media), { id: snowflake() });
  const complete = (given) => {
    const part = { id: ++lastId, ...COMPONENT_DEFAULTS[given.type], ...given };
    if (part.type === ComponentType.Button) part.style ??= part.url ? 5 : 2;
    if ((part.style && part.style < 5) || "max_values" in part) part.custom_id ??= `component-${part.id}`;
    if (part.components) part.components = part.components.map(complete);
    if (part.accessory) part.accessory = complete(part.accessory);
    if (part.media) part.media = unfurl(part.media);
    if (part.items) {
      part.items = part.items.map((item) => ({
        description: null,
        spoiler: false,
        ...item,
        media: unfurl(item.media),
      }));
    }
    if (part.file) {
      part.file = unfurl(part.file);
      part.name ??= part.file.attachment?.filename ?? null;
      part.size ??= part.file.attachment?.size ?? null;
    }
    return part;
  };
  return components.map(complete);
}

/** Takes Discord's own shape or `{ question: "…", answers: ["…"], votes: [3] }`. Without votes, results are unknown. */
export function completePoll({ question, answers, votes, finalized = false, duration = 24, ...rest }, at) {
  const counts = votes?.map((count, index) => ({ id: index + 1, count, me_voted: false }));
  return {
    question: question.text ? question : { text: question },
    answers: answers.map((answer, index) => ({
      answer_id: answer.answer_id ?? index + 1,
      poll_media: answer.poll_media
        ? {
          ...answer.poll_media,
          emoji: answer.poll_media.emoji && { id: null, name: null, ...answer.poll_media.emoji },
        }
        : { text: answer },
    })),
    expiry: timestamp(at + duration * HOUR),
    allow_multiselect: false,
    layout_type: 1,
    // Discord leaves out the answers that nobody chose.
    results: counts && { is_finalized: finalized, answer_counts: counts.filter(({ count }) => count) },
    ...rest,
  };
}

export function flattenComponents(components) {
  return components.flatMap((
    part,
  ) => [part, ...flattenComponents([part.components ?? [], part.accessory ?? []].flat())]);
}

export function textBlocks(components) {
  return flattenComponents(components).filter(({ type }) => type === ComponentType.TextDisplay).map((c) => c.content);
}

/** The texts of an embed that count towards a message's total. */
export function embedTexts({ title, description, fields = [], footer, author }) {
  return [title, description, ...fields.flatMap(({ name, value }) => [name, value]), footer?.text, author?.name]
    .filter(Boolean);
}
