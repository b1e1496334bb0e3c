// A tree for editing libvirt's documents in place. What nobody touches is written back as it was read.
import { DriverError, describeError } from "@spindrift/core";
import { SaxesParser } from "saxes";

export interface XmlElement {
  /** With its prefix, if it has one. Namespace declarations are ordinary attributes. */
  readonly name: string;
  readonly attributes: Record<string, string>;
  children: XmlNode[];
}

/** A comment or processing instruction. */
interface XmlMarkup {
  readonly markup: string;
}

type XmlNode = XmlElement | XmlMarkup | string;

/** Undefined and null stand for "not there". */
export type Attributes = Readonly<Record<string, string | number | null | undefined>>;
type Content = XmlNode | number | false | null | undefined;

const MAX_DEPTH = 100;

function isElement(node: XmlNode): node is XmlElement {
  return typeof node !== "string" && "name" in node;
}

export function parseXml(text: string): XmlElement {
  const document = element("document");
  const open = [document];
  const add = (node: XmlNode): void => void open.at(-1)?.children.push(node);
  const parser = new SaxesParser();
  parser.on("doctype", () => parser.fail("a DOCTYPE is not allowed."));
  parser.on("opentag", ({ name, attributes }) => {
    if (open.length > MAX_DEPTH) parser.fail(`elements are nested more than ${MAX_DEPTH} deep.`);
    const opened: XmlElement = { name, attributes: { ...attributes }, children: [] };
    add(opened);
    open.push(opened);
  });
  parser.on("closetag", () => open.pop());
  parser.on("text", add);
  parser.on("cdata", add);
  parser.on("comment", (comment) => add({ markup: `<!--${comment}-->` }));
  parser.on("processinginstruction", ({ target, body }) => add({ markup: `<?${target} ${body}?>` }));
  try {
    parser.write(text).close();
  } catch (cause) {
    throw new DriverError("fatal", `The XML is malformed at ${describeError(cause)}`, { cause });
  }
  // The parser has refused a document without exactly one root.
  return document.children.find(isElement) as XmlElement;
}

const FORBIDDEN = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
const NAME = /^[\p{L}_][\p{L}\p{M}\p{N}_.:-]*$/u;
const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

function escaped(text: string, special: RegExp): string {
  const forbidden = FORBIDDEN.exec(text)?.[0];
  if (forbidden) throw new DriverError("fatal", `XML cannot hold the character ${JSON.stringify(forbidden)}`);
  return text.replace(special, (character) => ENTITIES[character] ?? `&#${character.charCodeAt(0)};`);
}

/** Names cannot be escaped, and some come from users' keys. */
function checked(name: string): string {
  if (!NAME.test(name)) throw new DriverError("fatal", `${JSON.stringify(name)} cannot be a name in XML`);
  return name;
}

export function serializeXml(node: XmlNode): string {
  if (typeof node === "string") return escaped(node, /[&<>\r]/g);
  if (!isElement(node)) return node.markup;
  const attributes = Object.entries(node.attributes)
    .map(([name, value]) => ` ${checked(name)}="${escaped(value, /[&<>"\t\n\r]/g)}"`)
    .join("");
  const start = `<${checked(node.name)}${attributes}`;
  return node.children.length === 0
    ? `${start}/>`
    : `${start}>${node.children.map(serializeXml).join("")}</${node.name}>`;
}

/** Content that is false, null or undefined is left out, so `wanted && element(...)` works. */
export function element(
  name: string,
  attributes: Attributes = {},
  ...content: readonly Content[]
): XmlElement {
  const children = content.flatMap((item) => {
    if (item === false || item === null || item === undefined) return [];
    return [typeof item === "number" ? String(item) : item];
  });
  return setAttributes({ name, attributes: {}, children }, attributes);
}

/** The elements at a path of names below `parent`, such as `devices/disk`. `*` matches any name. */
export function findAll(parent: XmlElement | undefined, path: string): XmlElement[] {
  let found = parent ? [parent] : [];
  for (const step of path.split("/")) {
    found = found.flatMap(({ children }) =>
      children.filter(isElement).filter(({ name }) => step === "*" || name === step),
    );
  }
  return found;
}

export function descendants(parent: XmlElement): XmlElement[] {
  return findAll(parent, "*").flatMap((child) => [child, ...descendants(child)]);
}

export function find(parent: XmlElement | undefined, path: string): XmlElement | undefined {
  return findAll(parent, path)[0];
}

export function textOf({ children }: XmlElement): string {
  return children.filter((child) => typeof child === "string").join("");
}

/** The text at `os/kernel`, or the attribute at `source/@file` or `@type`. */
export function valueAt(parent: XmlElement | undefined, path: string): string | undefined {
  const [steps = "", attribute] = path.split(/\/?@/);
  const found = steps ? find(parent, steps) : parent;
  if (!found) return undefined;
  return attribute === undefined ? textOf(found) : found.attributes[attribute];
}

/** The first element at `path`, made if it is missing, with any that lead to it. */
export function ensure(parent: XmlElement, path: string): XmlElement {
  return path.split("/").reduce((above, name) => find(above, name) ?? append(above, element(name)), parent);
}

/** Returns the child. */
export function append(parent: XmlElement, child: XmlElement): XmlElement {
  parent.children.push(child);
  return child;
}

/** Removes the elements at `path`, or those of them that `which` picks. */
export function remove(
  parent: XmlElement,
  path: string,
  which: (found: XmlElement) => boolean = () => true,
): void {
  const doomed = new Set<XmlNode>(findAll(parent, path).filter(which));
  const cut = path.lastIndexOf("/");
  for (const above of cut < 0 ? [parent] : findAll(parent, path.slice(0, cut))) {
    above.children = above.children.filter((child) => !doomed.has(child));
  }
}

export function setText(target: XmlElement, text: string | number): XmlElement {
  target.children = [String(text)];
  return target;
}

/** Sets these and keeps the others. Undefined or null removes one. */
export function setAttributes(target: XmlElement, attributes: Attributes): XmlElement {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null) delete target.attributes[name];
    else target.attributes[name] = String(value);
  }
  return target;
}
