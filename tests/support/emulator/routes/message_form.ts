// The rules for what a bot may put in a message, shared by sends, edits, forum posts and answers to interactions.
import { ButtonStyle, ComponentType, MessageFlags } from "discord-api-types/v10";
import { z } from "zod";
import { refuse, refuseField, requirePermissions } from "../http/errors.ts";
import { embedTexts, flattenComponents, textBlocks } from "../state/carriers.ts";
import { id, list, optionals, text } from "./fields.ts";

/** By a server's boost level. */
const MAX_FILE_MIB = [20, 20, 50, 100];
const { SuppressEmbeds, SuppressNotifications, IsVoiceMessage, IsComponentsV2 } = MessageFlags;
const SETTABLE_FLAGS = SuppressEmbeds | SuppressNotifications | IsVoiceMessage | IsComponentsV2;

const url = (protocol, max = 2048) => z.url({ protocol }).max(max);
const webUrl = url(/^https?$/);
const mediaUrl = url(/^(https?|attachment)$/);
const media = z.object({ url: mediaUrl });
const totalLength = (texts) => texts.join("").length;
const ofType = (parts, type) => parts.filter((part) => part.type === type);

const embed = optionals({
  title: text(256),
  description: text(4096),
  url: webUrl,
  color: z.int().min(0).max(0xffffff),
  timestamp: z.iso.datetime({ offset: true }),
  fields: list(z.object({ name: text(256), value: text(1024), inline: z.boolean().optional() }), 25),
  footer: optionals({ text: text(2048), icon_url: mediaUrl }).required({ text: true }),
  author: optionals({ name: text(256), url: webUrl, icon_url: mediaUrl }).required({ name: true }),
  image: media,
  thumbnail: media,
}).refine((embed) => embedTexts(embed).length || embed.image || embed.thumbnail, "An embed cannot be empty.");

const component = z.looseObject({
  label: text(80),
  custom_id: text(100, 1),
  url: url(/^(https?|discord)$/, 512),
  content: text(4000, 1),
  options: list(z.looseObject({}), 25),
  media,
  file: z.object({ url: url(/^attachment$/) }),
  items: list(z.looseObject({ media }), 10),
  components: z.lazy(() => z.array(component).min(1)),
  accessory: z.lazy(() => component),
}).partial().extend({ type: z.enum(ComponentType) })
  .refine(isValidButton, "A button needs a label or emoji, and a url if it is a link or else a custom_id.")
  .refine(isValidRow, "A row holds up to 5 buttons or 1 select.");

function isValidButton({ type, style, label, emoji, url, custom_id }) {
  if (type !== ComponentType.Button) return true;
  return style in ButtonStyle && (label || emoji) &&
    (style === ButtonStyle.Link ? url && !custom_id : custom_id && !url);
}

function isValidRow({ type, components = [] }) {
  if (type !== ComponentType.ActionRow) return true;
  const { length } = components;
  return length === 1 || (length > 1 && length <= 5 && ofType(components, ComponentType.Button).length === length);
}

const allowedMentions = optionals({
  parse: z.array(z.enum(["users", "roles", "everyone"])),
  users: list(id, 100),
  roles: list(id, 100),
  replied_user: z.boolean(),
}).refine(
  (allowed) => !allowed.parse?.some((kind) => allowed[kind]?.length),
  "A kind cannot be both parsed and listed.",
);

const poll = z.object({
  question: z.object({ text: text(300, 1) }),
  answers: list(z.object({ poll_media: z.looseObject({ text: text(55, 1) }) }), 10).min(1),
  duration: z.int().min(1).max(32 * 24).optional(),
  allow_multiselect: z.boolean().default(false),
});

const attachment = optionals({
  filename: text(1024, 1),
  description: text(1024),
  title: text(1024),
  duration_secs: z.number(),
  waveform: text(400),
}).extend({ id: z.union([id, z.int()]).transform(String) });

export const editForm = optionals({
  content: text(2000),
  embeds: list(embed, 10).refine(
    (all) => totalLength(all.flatMap(embedTexts)) <= 6000,
    "Embeds exceed 6000 characters.",
  ),
  components: z.array(component),
  attachments: list(attachment, 10),
  allowed_mentions: allowedMentions,
  flags: z.int().transform((flags) => flags & SETTABLE_FLAGS),
});

export const newMessageForm = editForm.extend({ sticker_ids: list(id, 3), poll }).partial();

/** In an edit, a field that was `sent` as null is emptied. */
export function withClearedFields(form, sent) {
  const emptied = Object.entries({ content: "", embeds: [], components: [], attachments: [] })
    .filter(([field]) => sent?.[field] === null);
  return { ...form, ...Object.fromEntries(emptied) };
}

/**
 * Checks the rules that span fields, and turns a parsed form into the extras of `post` or `edit`.
 * For an edit the rules apply to the message as it would become.
 */
export function readMessageForm(form, { channel, bot, request, interaction }, existing) {
  const keepFiles = existing?.files.filter((file) => form.attachments?.some(({ id }) => id === file.id) ?? true) ?? [];
  const files = readUploads(form, request.files, keepFiles, channel.guild?.premiumTier);
  const stickers = (form.sticker_ids ?? []).map((id) => findSticker(id, channel));
  const {
    content = existing?.content ?? "",
    embeds = existing?.embeds ?? [],
    components = existing?.components ?? [],
  } = form;
  const flags = existing ? editedFlags(existing.flags, form.flags) : form.flags ?? 0;

  const hasClassicContent = Boolean(content.trim() || embeds.length || stickers.length || form.poll);
  const isEmpty = !hasClassicContent && !components.length && !files.length && !keepFiles.length;
  if (form.message_reference?.type === 1) {
    if (!isEmpty) refuseField("message_reference", "FORWARD_WITH_CONTENT", "A forward has no content of its own.");
  } else if (isEmpty && !existing?.stickers.length) refuse("emptyMessage");
  checkComponents(components, flags & IsComponentsV2, hasClassicContent);
  if (flags & IsVoiceMessage) {
    if (existing) refuse("voiceNotEditable");
    if (hasClassicContent || components.length) refuse("voiceWithContent");
    if (files.length !== 1 || !request.files[0].type.startsWith("audio/")) refuse("voiceNotOneAudioFile");
    if (files[0].duration_secs === undefined || !files[0].waveform) refuse("voiceWithoutMetadata");
  }

  // The answer to an interaction may carry files and embeds even where the bot cannot write.
  if (files.length && !interaction) requirePermissions(channel, bot, "AttachFiles");
  if (form.embeds?.length && !interaction) requirePermissions(channel, bot, "EmbedLinks");
  if (form.poll) requirePermissions(channel, bot, "SendPolls");
  if (flags & IsVoiceMessage) requirePermissions(channel, bot, "SendVoiceMessages");
  return {
    embeds: form.embeds,
    components: form.components,
    poll: form.poll && { ...form.poll, votes: [] },
    allowedMentions: form.allowed_mentions,
    flags,
    stickers,
    files,
    keepFiles,
  };
}

/** An edit can turn previews off or on, and Components V2 on. The other flags stay. */
function editedFlags(held, given = held) {
  return held & ~SuppressEmbeds | given & (SuppressEmbeds | IsComponentsV2);
}

function checkComponents(components, isV2, hasClassicContent) {
  const reject = (message) => refuseField("components", "COMPONENT_LAYOUT_INVALID", message);
  const parts = flattenComponents(components);
  const customIds = parts.flatMap(({ custom_id }) => custom_id ?? []);
  if (new Set(customIds).size < customIds.length) reject("Each custom_id must be unique.");
  if (isV2) {
    if (hasClassicContent) reject("Components V2 rules out content, embeds, stickers and polls.");
    if (parts.length > 40) reject("A message holds up to 40 components.");
    if (totalLength(textBlocks(components)) > 4000) reject("Text components exceed 4000 characters.");
  } else if (components.length > 5 || ofType(components, ComponentType.ActionRow).length < components.length) {
    reject("Without Components V2 a message holds up to 5 rows and nothing else.");
  }
}

function readUploads({ attachments = [] }, uploads, kept, premiumTier = 0) {
  if (uploads.length + kept.length > 10) refuseField("attachments", "BASE_TYPE_MAX_LENGTH", "Up to 10 files.");
  if (uploads.some(({ bytes }) => bytes.length > MAX_FILE_MIB[premiumTier] * 2 ** 20)) refuse("tooLarge");
  const known = [...uploads.map(({ index }) => index), ...kept.map(({ id }) => id)];
  const stray = attachments.findIndex(({ id }) => !known.includes(id));
  if (stray >= 0) refuseField(`attachments.${stray}`, "ATTACHMENT_NOT_FOUND", "No file has this ID.");
  return uploads.map(({ index, name, bytes }) => {
    const { id: _, filename = name, ...details } = attachments.find(({ id }) => id === index) ?? {};
    return { name: filename, bytes, ...details };
  });
}

/** A bot can use only the stickers of the server it is writing in. */
function findSticker(id, channel) {
  return channel.guild?.stickers.find((sticker) => sticker.id === id) ?? refuse("badSticker");
}
