// @ts-check
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
// Sends a form, and shows what came of it.
import { drawConflicts } from "./conflicts.js";
import { asSentDraft, changeDraft, draftOf, followsIn } from "./drafts.js";
import * as fields from "./fields.js";
import { refresh } from "./refresh.js";
import { leaveReply, showReply } from "./replies.js";
import { lookUp, newId, post } from "./requests.js";
import { forgetAll } from "./storage.js";

/** @typedef {import("./requests.js").Result} Result */
/** @typedef {import("./replies.js").Reply} Reply */
/** @typedef {Record<string, import("./fields.js").Value>} Values */

const LOST = "No answer came from Nova, so this may or may not have been done. Check before you try again.";
/** A reply that has been on the page this long counts as seen. */
const SEEN_MS = 3000;
const NOT_ASKED = "Nova cannot be reached, so nothing was done.";

/** The last sending of each busy form. @type {WeakMap<HTMLFormElement, { values: string, done: Promise<void> }>} */
const sendings = new WeakMap();

/** A second press with the same values is ignored, and one with others waits its turn. @param {HTMLFormElement} form */
export async function submit(form) {
  const values = Object.fromEntries(fields.namesOf(form).map((name) => [name, fields.valueOf(form, name)]));
  const before = sendings.get(form);
  if (before?.values === JSON.stringify(values) || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const done = Promise.allSettled([before?.done]).then(() => send(form, values));
  const sending = { values: JSON.stringify(values), done };
  sendings.set(form, sending);
  form.ariaBusy = "true";
  await done.finally(() => {
    if (sendings.get(form) !== sending) return;
    sendings.delete(form);
    form.ariaBusy = null;
  });
  await refresh();
}

/** @param {HTMLFormElement} form @param {Values} values */
async function send(form, values) {
  const { confirmFrom } = form.dataset;
  const [id, action, about] = [newId(), form.getAttribute("action") ?? "", subjectOf(form)];
  const body = bodyOf(form, values);
  clearErrors(form);
  const fileInput = /** @type {HTMLInputElement | null} */ (form.querySelector("input[data-file]"));
  if (fileInput) {
    const sent = await fields.fileAsSent(fileInput).catch((/** @type {Error} */ error) => error);
    if (sent instanceof Error) return show(form, { ok: false, text: sent.message }, about);
    Object.assign(body, sent);
  }
  if (confirmFrom) {
    const question = await post(confirmFrom, body) ?? { ok: false, text: NOT_ASKED };
    if (!question.ok) return show(form, { ...question, unknown: false }, about);
    if (!confirm(question.text)) return;
    Object.assign(body, question.data);
  }

  // If the person leaves before the answer comes, the next page looks it up.
  if (document.body.dataset.user) leaveReply(id, { tone: "warn", text: LOST, about, sent: asSentDraft(form, values) });
  const result = await post(action, body, id) ?? await lookUp(id) ?? { ok: false, unknown: true, text: LOST };
  // Leaving the page also ends its requests, and then the reply is still owed.
  if (result.text !== LOST) leaveReply(id);
  else setTimeout(() => leaveReply(id), SEEN_MS);
  updateDraft(form, values, result);
  if (result.ok && fileInput) fileInput.value = "";

  if (action === "/sign-in" && result.data?.code) return location.replace("/sign-in/code");
  const then = result.location ?? form.dataset.then;
  if (result.ok && then && new URL(then, location.href).href !== location.href.split("#")[0]) {
    if (action === "/sign-out") forgetAll();
    else if (document.body.dataset.user) leaveReply(newId(), replyTo(result, about));
    return location.assign(then);
  }
  show(form, result, about);
}

/** @param {HTMLFormElement} form @param {Result} result @param {string} about */
function show(form, result, about) {
  // A form with fields shows its own refusal. A lone button's row may be gone after the refresh.
  const isShownInForm = !result.ok && !result.unknown && form.matches(".fields");
  if (isShownInForm) showErrors(form, result);
  if (!isShownInForm || !form.matches("[data-unsaved], .bare *") || form.closest("details:not([open])")) {
    showReply(replyTo(result, about));
  }
}

/** @param {Result} result @param {string} [about] @returns {Reply} */
export function replyTo({ ok, unknown, text, errors = {} }, about) {
  return { tone: ok ? "good" : unknown ? "warn" : "bad", text: text || Object.values(errors).join(" "), about };
}

/** Such as "Lock: #general", which tells one reply from the next. @param {HTMLFormElement} form */
function subjectOf(form) {
  const button = form.querySelector("[type=submit]");
  return button?.ariaLabel ?? [button?.textContent, form.closest(".card")?.ariaLabel].filter(Boolean).join(": ");
}

/** @param {HTMLFormElement} form @param {Values} values @returns {Record<string, unknown>} */
function bodyOf(form, values) {
  const { edits = {}, follows } = draftOf(form) ?? {};
  const sent = (/** @type {string[]} */ names, /** @type {(name: string) => Values[string] | undefined} */ read) =>
    Object.fromEntries(names.map((name) => [name, fields.asSent(read(name) ?? { ticked: [], text: "" })]));
  if (!("edits" in form.dataset)) {
    return { ...fields.hiddenOf(form), ...follows, ...sent(Object.keys(values), (name) => values[name]) };
  }
  // What was not touched is not sent, or it would undo someone else's change. A list of ticks has a hidden input too.
  const edited = Object.keys(values).filter((name) => name in edits);
  return {
    ...fields.hiddenOf(form, ":not([data-field] *)"),
    ...follows,
    ...sent(edited, (name) => values[name]),
    loaded: sent(edited, (name) => edits[name]?.loaded),
  };
}

/** Drops the edits that were saved, but none that was typed since, and notes conflicts. @param {HTMLFormElement} form @param {Values} values @param {Result} result */
function updateDraft(form, values, { ok, saved = [], conflict = {}, data = {} }) {
  const follows = followsIn(form, data);
  changeDraft(form, (draft) => {
    for (const [name, sent] of Object.entries(values)) {
      const [value, clash] = [fields.valueOf(form, name), conflict[name]];
      if (clash) {
        const loaded = draft.edits[name]?.loaded ?? fields.savedValueOf(form, name);
        draft.edits[name] = { value, loaded, theirs: fields.fromSent(form, name, clash.current) };
        draft.theirFollows = follows;
      } else if (ok || saved.includes(name)) {
        if (!("clears" in form.dataset)) fields.setSavedValue(form, name, sent);
        const loaded = fields.savedValueOf(form, name);
        const isTypedSince = !fields.isSame(value, sent);
        fields.setValue(form, name, isTypedSince ? value : loaded);
        if (isTypedSince) draft.edits[name] = { value, loaded };
        else delete draft.edits[name];
      }
    }
    if (!ok) return;
    draft.follows = follows;
    for (const input of fields.controlsOf(form)) {
      if (input.type === "hidden") input.value = follows[input.name] ?? input.value;
    }
  });
  drawConflicts(form);
}

/** @param {HTMLFormElement} form */
export function clearErrors(form) {
  showErrors(form, { ok: true, text: "" });
}

/** @param {HTMLFormElement} form @param {Result} result */
function showErrors(form, { ok, text, errors = {} }) {
  for (const box of form.querySelectorAll("[data-field]")) {
    const error = errors[box.getAttribute("data-field") ?? ""] ?? "";
    box.querySelector(":scope > .error")?.replaceChildren(...error ? [error] : []);
    for (const input of box.querySelectorAll("input, select, textarea")) input.ariaInvalid = error ? "true" : null;
  }
  const unplaced = Object.entries(errors).filter(([name]) => !fields.boxOf(form, name)).map(([, error]) => error);
  const line = form.querySelector(":scope > .error");
  if (line) line.textContent = [text, ...unplaced].join(" ").trim();
  // Someone who has moved on to another form keeps their place.
  if (ok || (document.activeElement?.closest("form") ?? form) !== form) return;
  /** @type {HTMLElement | null} */ (form.querySelector("[aria-invalid]:not([type=hidden]), .conflict"))?.focus();
}
