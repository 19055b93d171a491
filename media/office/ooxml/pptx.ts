import { comment, joined, type Slide, slidesText } from "../common/layout.ts";
import type { Package } from "../common/package.ts";
import type { Unread } from "../common/unread.ts";
import { isFalse, type XmlElement } from "../common/xml.ts";
import { drawingText } from "./drawing_text.ts";
import { Relationships } from "./relationships.ts";
import { shapesText } from "./shapes.ts";

/** A slide's layout and its master, from which placeholders inherit their bullets. */
type Templates = [layout: XmlElement, master: XmlElement];

export async function readPptx(file: Package, main: string, unread: Unread): Promise<string> {
  const links = await Relationships.of(file, main);
  const people = [await file.xml(links.ofType("commentAuthors")), await file.xml(links.ofType("authors"))];
  const authors = new Map(people.flatMap((list) => list.children()).map(({ attributes: { id, name } }) => [id, name]));
  const templates = new Map<string, Templates>();
  const slides: Slide[] = [];

  // The list gives the order in which slides are shown. Their parts' names keep the order in which they were made.
  const references = (await file.xml(main)).child("sldIdLst")?.children() ?? [];
  // Only a damaged list names a slide twice, and each time would cost a whole reading.
  for (const part of new Set(references.map((reference) => file.required(links.from(reference))))) {
    const slide = await file.xml(part);
    const own = await Relationships.of(file, part);
    const layout = own.ofType("slideLayout") ?? "";
    const inherited = templates.get(layout) ?? await readTemplates(file, layout);
    templates.set(layout, inherited);

    const shapes = shapesOf(slide).filter((shape) => placeholderOf(shape)?.type !== "sldNum");
    const title = shapes.find((shape) => /^(title|ctrTitle)$/.test(placeholderOf(shape)?.type ?? ""));
    const canvas = { file, links: own, unread, stylesOf: (shape: XmlElement) => listStyles(shape, inherited) };
    slides.push({
      title: drawingText(title?.child("txBody"), own),
      isHidden: isFalse(slide.attributes.show),
      body: [
        slide.child("cSld", "bg", "bgPr", "blipFill") ? unread.mark("picture", "the background") : "",
        ...await shapesText(shapes.filter((shape) => shape !== title), canvas),
        ...(await file.xml(own.ofType("comments"))).children("cm")
          .flatMap((first) => [first, ...first.descendants("reply")])
          .map((one) =>
            comment(
              authors.get(one.attributes.authorId),
              one.child("text")?.text ?? drawingText(one.child("txBody"), own),
            )
          ),
      ],
      notes: await readNotes(file, own.ofType("notesSlide"), unread),
    });
  }
  return slidesText(slides);
}

async function readTemplates(file: Package, layout: string): Promise<Templates> {
  return [await file.xml(layout), await file.xml((await Relationships.of(file, layout)).ofType("slideMaster"))];
}

function shapesOf(slide: XmlElement): XmlElement[] {
  return slide.child("cSld", "spTree")?.children() ?? [];
}

function placeholderOf(shape: XmlElement): XmlElement["attributes"] | undefined {
  return shape.child("nvSpPr", "nvPr", "ph")?.attributes;
}

function listStyles(shape: XmlElement, [layout, master]: Templates): (XmlElement | undefined)[] {
  const placeholder = placeholderOf(shape);
  if (!placeholder) return [];
  const { type = "body", idx } = placeholder;
  const model = shapesOf(layout).find((one) =>
    idx ? placeholderOf(one)?.idx === idx : placeholderOf(one)?.type === type
  );
  return [
    model?.child("txBody", "lstStyle"),
    /^(body|obj)$/.test(type) ? master.child("txStyles", "bodyStyle") : undefined,
  ];
}

/** A page of notes also has a picture of the slide, a header and a number, which are left out. */
async function readNotes(file: Package, part: string | undefined, unread: Unread): Promise<string> {
  if (!part) return "";
  const shapes = shapesOf(await file.xml(part))
    .filter((shape) => !/^(sldImg|sldNum|hdr|ftr|dt)$/.test(placeholderOf(shape)?.type ?? ""));
  return joined(await shapesText(shapes, { file, links: await Relationships.of(file, part), unread }));
}
