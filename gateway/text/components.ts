import { type APIMessageComponent, type APIUnfurledMediaItem, ComponentType } from "discord-api-types/v10";

/** The fields of all component types in one interface, so that a type added later still shows its text. */
export interface Component {
  type: number;
  content?: string;
  label?: string;
  url?: string;
  placeholder?: string;
  name?: string;
  size?: number;
  description?: string | null;
  emoji?: { name?: string | null };
  options?: { label: string; description?: string }[];
  media?: APIUnfurledMediaItem;
  file?: APIUnfurledMediaItem;
  items?: { media: APIUnfurledMediaItem; description?: string | null }[];
  components?: Component[];
  accessory?: Component;
}

/** Every component of a tree, in reading order. */
export function flatten(components: (Component | APIMessageComponent)[] = []): Component[] {
  return components.flatMap((component: Component) => [
    component,
    ...flatten(component.components),
    ...flatten(component.accessory && [component.accessory]),
  ]);
}

export function mediaOf(component: Component): { media: APIUnfurledMediaItem; description?: string | null }[] {
  const media = component.media ?? component.file;
  return media ? [{ media, description: component.description }] : component.items ?? [];
}

/** Returns the last segment of a URL, which identifies a file in far fewer tokens than a signed link. */
export function fileNameOf(url: string): string {
  return url.replace(/[?#].*/, "").split("/").findLast(Boolean) ?? "";
}

/** Renders a line of text for each component that shows something. */
export function componentLines(components?: Component[]): string[] {
  return flatten(components).flatMap((component) => {
    const { type, content, label, url, emoji, placeholder, options = [] } = component;
    if (content) return [content];
    if (type === ComponentType.Button) return [`[button ${[emoji?.name, label, url].filter(Boolean).join(" ")}]`];
    if (placeholder || options.length > 0) {
      const choices = options.map((option) => option.label + (option.description ? ` (${option.description})` : ""));
      return [`[menu ${[placeholder, choices.join(" | ")].filter(Boolean).join(": ")}]`];
    }
    return mediaOf(component).map(({ media, description }) => {
      const kind = type === ComponentType.File ? "file" : "media";
      const facts = [component.name ?? fileNameOf(media.url), media.attachment_id && `id ${media.attachment_id}`];
      return `[${kind} ${facts.filter(Boolean).join(", ")}${description ? `: ${description}` : ""}]`;
    });
  });
}
