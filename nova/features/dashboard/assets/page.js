// @ts-check
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
// All that runs in the browser: forms post as JSON, and the page's live parts are fetched again.

/** @typedef {{ ok: boolean, text: string, errors?: Record<string, string>, data?: Record<string, unknown> }} Outcome */

const POLL_MS = 4000;
const TOAST_MS = 6000;
const UNREACHABLE = "Nova cannot be reached. It may be restarting.";
/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;
let lastRefresh = 0;

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.ariaBusy !== "true" && (!form.dataset.confirm || confirm(form.dataset.confirm))) send(form);
});
addEventListener("hashchange", useLink);
useLink();
if (document.querySelector("[data-poll]")) setInterval(() => document.hidden || refresh("[data-poll]"), POLL_MS);

function useLink() {
  const input = /** @type {HTMLInputElement | null} */ (document.querySelector("#by-link input"));
  if (!input?.form || !location.hash) return;
  input.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  send(input.form);
}

/** @param {HTMLFormElement} form */
async function send(form) {
  const data = new FormData(form);
  const onlyEdits = "edits" in form.dataset;
  const names = [...data.keys()].filter((name) => !onlyEdits || isEdited(form, name));
  const values = Object.fromEntries(names.map((name) => [name, data.getAll(name).filter(Boolean).join(", ")]));
  for (const line of document.querySelectorAll("#toast, form > .error")) line.textContent = "";
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(values) };
  form.ariaBusy = "true";
  /** @type {Outcome} */
  const outcome = await fetch(form.getAttribute("action") ?? "", request).then((response) => response.json())
    .catch(() => ({ ok: false, text: `${UNREACHABLE} Check whether it was done before you try again.` }));
  if (outcome.ok && form.dataset.then) return location.assign(form.dataset.then);
  show(outcome, form);
  if (outcome.ok) await refresh("[data-live], [data-poll]");
  if (onlyEdits && (outcome.ok || outcome.errors)) await redraw(form, names.filter((name) => !outcome.errors?.[name]));
  form.ariaBusy = "false";
}

/** What was not touched is not sent, or it would undo someone else's change. @param {HTMLFormElement} form @param {string} name */
function isEdited(form, name) {
  return [...form.querySelectorAll(`[name="${name}"]`)].some((control) => {
    if (control instanceof HTMLSelectElement) {
      return control.selectedIndex !== Math.max(0, [...control.options].findIndex((one) => one.defaultSelected));
    }
    const { value, defaultValue, checked, defaultChecked } = /** @type {HTMLInputElement} */ (control);
    return value !== defaultValue || checked !== defaultChecked;
  });
}

/** Shows these fields as they were saved. @param {HTMLFormElement} form @param {string[]} names */
async function redraw(form, names) {
  const page = await fetchPage();
  for (const selector of names.map((name) => `[data-field="${name}"]`)) {
    const [field, fresh] = [form.querySelector(selector), page.querySelector(selector)];
    const hadFocus = field?.contains(document.activeElement);
    if (fresh) field?.replaceWith(fresh);
    if (hadFocus) {
      /** @type {HTMLElement | null | undefined} */ (fresh?.querySelector("input:not([type=hidden]), select, textarea"))
        ?.focus();
    }
  }
}

/** This page as it is now. It is empty if Nova cannot be reached. */
async function fetchPage() {
  const response = await fetch(location.href).catch(() => undefined);
  const text = response?.ok ? await response.text().catch(() => "") : "";
  if (response?.redirected || response?.status === 403) location.reload();
  /** @type {HTMLElement} */ (document.getElementById("offline")).textContent = text ? "" : UNREACHABLE;
  return new DOMParser().parseFromString(text, "text/html");
}

/** @param {Outcome} outcome @param {HTMLFormElement} form */
function show({ ok, text, errors = {}, data = {} }, form) {
  for (const field of /** @type {NodeListOf<HTMLElement>} */ (form.querySelectorAll("[data-field]"))) {
    const error = errors[field.dataset.field ?? ""] ?? "";
    for (const line of field.querySelectorAll(".error")) line.textContent = error;
    for (const input of field.querySelectorAll("input, select, textarea")) input.ariaInvalid = error ? "true" : null;
  }
  /** @type {HTMLElement | null} */ (form.querySelector("[aria-invalid]:not([type=hidden])"))?.focus();
  for (const line of form.querySelectorAll(":scope > .error")) line.textContent = ok ? "" : text;
  if (!ok) return;
  if ("clears" in form.dataset) form.reset();
  for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[data-follows]"))) {
    input.value = `${data[input.name]}`;
  }
  toast(text);
}

/** @param {string} text */
function toast(text) {
  const line = /** @type {HTMLElement} */ (document.getElementById("toast"));
  line.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => line.textContent = "", TOAST_MS);
}

/** Replaces the parts that have changed, and keeps the keyboard where it was. @param {string} selector */
async function refresh(selector) {
  const turn = ++lastRefresh;
  const page = await fetchPage();
  if (turn !== lastRefresh && selector === "[data-poll]") return;
  for (const part of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))) {
    const fresh = page.getElementById(part.id);
    const shown = part.dataset.shown ?? part.innerHTML;
    if (!fresh || fresh.innerHTML === shown) {
      part.dataset.shown = shown;
      continue;
    }
    const focusable = () => /** @type {HTMLElement[]} */ ([...part.querySelectorAll("a, button, summary, [tabindex]")]);
    const before = /** @type {HTMLElement} */ (document.activeElement);
    const hadFocus = part.contains(before);
    part.dataset.shown = fresh.innerHTML;
    part.replaceChildren(...fresh.childNodes);
    if (hadFocus) {
      (focusable().find((one) => one.ariaLabel === before.ariaLabel && one.textContent === before.textContent) ?? part)
        .focus();
    }
  }
}
