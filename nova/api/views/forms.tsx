import type { PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";

export interface FormProps {
  action: string;
  id?: string;
  /** The label of the submit button. Without it there is no button. */
  submit?: string;
  /** What the button acts on, for screen readers. */
  about?: string;
  look?: "primary" | "danger" | "quiet";
  /** A question that the person has to say yes to before the form is sent. */
  confirm?: string;
  hidden?: Record<string, string | undefined>;
  /** Whether the fields are emptied after a success. */
  clears?: boolean;
  /** The address that the browser goes to after a success. */
  then?: string;
  /** Whether only the fields that were edited are sent. */
  edits?: boolean;
}

/** The dashboard's script posts this form to `action` as JSON, and shows the `FormResult`. */
export function Form(
  { action, id, submit, about, look, confirm, hidden = {}, clears, then, edits, children }: PropsWithChildren<
    FormProps
  >,
): JSX.Element {
  return (
    <form
      method="post"
      action={action}
      id={id}
      class={children ? "fields" : "single"}
      data-confirm={confirm}
      data-then={then}
      data-edits={edits ? "" : undefined}
      data-clears={clears ? "" : undefined}
    >
      {Object.entries(hidden).map(([name, value]) =>
        value !== undefined && <input type="hidden" name={name} value={value} />
      )}
      {children}
      {submit && (
        <button
          type="submit"
          class={look ?? (children ? "primary" : undefined)}
          aria-label={about && `${submit}: ${about}`}
        >
          {submit}
        </button>
      )}
      <p class="error" role="alert" />
    </form>
  );
}

/** A control with its label, and the place for what is wrong with it. */
export function Field(
  { name, label, hint, children }: PropsWithChildren<{ name: string; label: string; hint?: string }>,
): JSX.Element {
  return (
    <div class="field" data-field={name}>
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
      <p class="error" role="alert" />
    </div>
  );
}

export interface SelectOption {
  id: string;
  name: string;
}

export const optionsFrom = (labels: Record<string, string>): SelectOption[] =>
  Object.entries(labels).map(([id, name]) => ({ id, name }));

/** A drop-down list. `none` adds an empty choice with that label. */
export function Select(
  { name, label, choices, value, none, required }: {
    label?: string;
    name: string;
    choices: SelectOption[];
    value?: string;
    none?: string;
    required?: boolean;
  },
): JSX.Element {
  return (
    <select name={name} required={required} aria-label={label}>
      {none && <option value="">{none}</option>}
      {choices.map(({ id, name }) => <option value={id} selected={id === value}>{name}</option>)}
    </select>
  );
}

export function Checkboxes(
  { name, label, hint, choices, values, children }: PropsWithChildren<
    { name: string; label: string; hint?: string; choices: SelectOption[]; values: string[] }
  >,
): JSX.Element {
  return (
    <fieldset class="field" data-field={name}>
      <legend>{label}</legend>
      <input type="hidden" name={name} />
      {choices.length > 0 && (
        <div class="ticks">
          {choices.map(({ id, name: words }) => (
            <label>
              <input type="checkbox" name={name} value={id} checked={values.includes(id)} />
              {words}
            </label>
          ))}
        </div>
      )}
      {children}
      {hint && <small>{hint}</small>}
      <p class="error" role="alert" />
    </fieldset>
  );
}
