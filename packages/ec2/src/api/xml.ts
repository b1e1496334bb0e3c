// Reads only the XML that AWS sends, in half the time of a general parser: no DTD, and attributes are dropped.
import { isJsonArray, type Json, type JsonObject } from "@spindrift/core";

/** EC2's deepest replies have about a dozen levels. */
const MAX_DEPTH = 64;

const START_TAG = /^<([A-Za-z_][\w.:-]*)(?:\s+[\w.:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*')){0,99}\s*\/?>/;
const ENTITIES: ReadonlyMap<string, string> = new Map(
  Object.entries({ "&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": '"', "&apos;": "'" }),
);
const [SLASH, BANG, QUESTION_MARK, GREATER_THAN] = [0x2f, 0x21, 0x3f, 0x3e];

type Children = Record<string, Json | Json[]>;

/** A start tag at one path in the document. Records repeat, so it keeps what has been read inside it. */
interface Tag {
  /** As written, from `<` to `>`. */
  readonly source: string;
  readonly name: string;
  /** By source. */
  inner: Map<string, Tag> | undefined;
  /** Its latest text, as written and as meant. */
  written: string;
  text: string;
}

interface OpenElement {
  readonly tag: Tag;
  readonly parent: OpenElement | undefined;
  /** Undefined in a leaf. Most elements are leaves, and a large listing has a million. */
  children: Children | undefined;
}

function addChild(children: Children, name: string, value: Json): void {
  if (Object.hasOwn(children, name)) {
    const earlier = children[name] ?? null;
    if (Array.isArray(earlier)) earlier.push(value);
    else children[name] = [earlier, value];
  } else if (name === "__proto__") {
    Object.defineProperty(children, name, { value, enumerable: true, writable: true, configurable: true });
  } else children[name] = value;
}

function newTag(source: string, name: string): Tag {
  return { source, name, inner: undefined, written: "", text: "" };
}

function readTag(document: string, at: number, outer: Tag): Tag {
  outer.inner ??= new Map();
  const known = outer.inner.get(document.slice(at, find(document, ">", at) + 1));
  if (known) return known;
  const [source, name] = START_TAG.exec(document.slice(at)) ?? [];
  if (!source || !name) throw new Error("a tag is malformed");
  const tag = newTag(source, name);
  outer.inner.set(source, tag);
  return tag;
}

function readText(written: string, tag: Tag): string {
  if (written !== tag.written) {
    tag.written = written;
    // A copy, since V8 keeps a whole document alive for as long as any slice of it.
    tag.text = Buffer.from(decodeText(written)).toString();
  }
  return tag.text;
}

function withUnixLines(text: string): string {
  return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
}

function decodeText(text: string): string {
  if (!text.includes("&")) return withUnixLines(text);
  return withUnixLines(text).replace(/&(?:#(\d+|x[\da-fA-F]+);|\w*;?)/g, (entity, code?: string) => {
    const point = Number(`0${code}`);
    const character = point <= 0x10ffff ? String.fromCodePoint(point) : ENTITIES.get(entity);
    if (character === undefined) throw new Error("an entity is unknown");
    return character;
  });
}

function find(document: string, mark: string, from: number): number {
  const at = document.indexOf(mark, from);
  if (at < 0) throw new Error("the document is cut short");
  return at;
}

/** The text and the end of a CDATA section, a comment or a declaration. */
function readSection(document: string, at: number): { text: string; end: number } {
  if (document.startsWith("<?", at)) return { text: "", end: find(document, "?>", at + 2) + 2 };
  if (document.startsWith("<!--", at)) return { text: "", end: find(document, "-->", at + 4) + 3 };
  if (!document.startsWith("<![CDATA[", at)) throw new Error("there is a DTD, or something after the root");
  const end = find(document, "]]>", at);
  return { text: withUnixLines(document.slice(at + 9, end)), end: end + 3 };
}

/**
 * A document in the form that Salt prints: leaves are text, an empty element is null, and a repeated
 * element is a list. Throws if it is cut short, or its tags do not match.
 */
export function parseXml(document: string): JsonObject {
  const top: OpenElement = { tag: newTag("", ""), parent: undefined, children: undefined };
  let open = top;
  let depth = 0;
  let text = "";
  let from = 0;

  while (!top.children) {
    const at = find(document, "<", from);
    const kind = document.charCodeAt(at + 1);
    const closing = kind === SLASH;
    const section = kind === BANG || kind === QUESTION_MARK;
    if (open === top && document.slice(from, at).trim()) throw new Error("text comes before the root");
    if (at > from && !open.children && (closing || section))
      text += readText(document.slice(from, at), open.tag);

    if (section) {
      const read = readSection(document, at);
      text += read.text;
      from = read.end;
      continue;
    }
    if (closing) {
      const after = at + 2 + open.tag.name.length;
      const end = document.charCodeAt(after) === GREATER_THAN ? after : find(document, ">", after);
      if (!document.startsWith(open.tag.name, at + 2) || (end > after && document.slice(after, end).trim()))
        throw new Error("tags do not match");
      from = end + 1;
    } else {
      if (++depth > MAX_DEPTH) throw new Error(`elements are nested more than ${MAX_DEPTH} deep`);
      const tag = readTag(document, at, open.tag);
      open = { tag, parent: open, children: undefined };
      text = "";
      from = at + tag.source.length;
      if (document.charCodeAt(from - 2) !== SLASH) continue;
    }

    const { tag, parent, children } = open;
    if (!parent) throw new Error("tags do not match");
    parent.children ??= {};
    addChild(parent.children, tag.name, children ?? (text || null));
    open = parent;
    depth--;
  }
  let rest = document.slice(from).trim();
  while (rest) rest = rest.slice(readSection(rest, 0).end).trim();
  return top.children;
}

/** A child of an element, which may be missing or have no children. */
export function child(element: Json | undefined, name: string): Json | undefined {
  return typeof element === "object" && element !== null && !isJsonArray(element) ? element[name] : undefined;
}

/** The members of a collection: none, `{item: one}` or `{item: [several]}`. */
export function itemsOf(collection: Json | undefined): readonly Json[] {
  const items = child(collection, "item");
  if (items === undefined) return [];
  return isJsonArray(items) ? items : [items];
}
