// Edits that leave a document untouched when it already says what is wanted, so that "did anything
// change?" is the comparison. Throughout, undefined means "not declared" and null means "remove".
import { fatal } from "../api/index.ts";
import {
  type Attributes,
  append,
  element,
  ensure,
  find,
  findAll,
  remove,
  serializeXml,
  setAttributes,
  setText,
  textOf,
  type XmlElement,
} from "../api/xml.ts";

export type Declared<Value> = Value | null | undefined;

/** By the name of the argument that each one serves. */
export type Edits = Readonly<Record<string, (document: XmlElement) => void>>;

interface Edited {
  readonly document: XmlElement;
  /** The arguments that the original did not satisfy. */
  readonly changed: readonly string[];
}

export function edited(original: XmlElement, edits: Edits): Edited {
  const document = structuredClone(original);
  const changed: string[] = [];
  let before = serializeXml(document);
  for (const [argument, edit] of Object.entries(edits)) {
    edit(document);
    const after = serializeXml(document);
    if (after !== before) changed.push(argument);
    before = after;
  }
  return { document, changed };
}

/** libvirt drops what it has no use for without a word. Such a state would report a change on every run. */
export function checkKept(what: string, stored: XmlElement, edits: Edits): void {
  const { changed } = edited(stored, edits);
  if (changed.length === 0) return;
  throw fatal(
    `libvirt defined ${what}, but did not keep ${changed.join(", ")} as declared`,
    "Compare the arguments with its XML: they may contradict each other, or not apply to this type.",
  );
}

/** Keeps undefined and null as they are. */
export function ifDeclared<Value, Result>(
  value: Declared<Value>,
  map: (value: Value) => Result,
): Declared<Result> {
  if (value === undefined) return undefined;
  return value === null ? null : map(value);
}

/** One item for each entry of a declared mapping, except those that are null. */
export function fromEntries<Value, Result>(
  mapping: Declared<Readonly<Record<string, Value | null>>>,
  map: (key: string, value: Value) => Result,
): Declared<Result[]> {
  return ifDeclared(mapping, (declared) =>
    Object.entries(declared).flatMap(([key, value]) => (value === null ? [] : [map(key, value)])),
  );
}

export function putAttributes(target: XmlElement, attributes: Attributes): void {
  setAttributes(
    target,
    Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined)),
  );
}

/** Sets attributes of the element at `path`, which is made only if there is something to set. */
export function put(parent: XmlElement, path: string, attributes: Declared<Attributes>): void {
  if (attributes === null) remove(parent, path);
  const sets = Object.values(attributes ?? {}).some((value) => value !== undefined && value !== null);
  const target = sets ? ensure(parent, path) : find(parent, path);
  if (target) putAttributes(target, attributes ?? {});
}

/** For an element that is there to carry one attribute, and so goes when that is null. */
export function putAttribute(parent: XmlElement, path: string, name: string, value: Declared<string>): void {
  put(parent, path, value === null ? null : { [name]: value });
}

export function putText(parent: XmlElement, path: string, text: Declared<string | number>): void {
  if (text === null || text === "") remove(parent, path);
  else if (text !== undefined) setText(ensure(parent, path), text);
}

/** For an element that says yes by being there. */
export function putSwitch(parent: XmlElement, path: string, on: Declared<boolean>): void {
  if (on) ensure(parent, path);
  else if (on !== undefined) remove(parent, path);
}

/** Whether `found` says all that `wanted` does. It may say more, but not have more children of a wanted name. */
export function covers(found: XmlElement, wanted: XmlElement): boolean {
  const text = textOf(wanted);
  return (
    Object.entries(wanted.attributes).every(([name, value]) => found.attributes[name] === value) &&
    (text === "" || text === textOf(found)) &&
    findAll(wanted, "*").every(({ name }) => {
      const [have, want] = [findAll(found, name), findAll(wanted, name)];
      return have.length === want.length && pairUp(want, have, [covers]).every(Boolean);
    })
  );
}

/** For each wanted item, the element that stands for it, if any. Earlier tests have first pick. */
export function pairUp<Wanted>(
  wanted: readonly Wanted[],
  found: readonly XmlElement[],
  tests: readonly ((found: XmlElement, wanted: Wanted) => boolean)[],
): (XmlElement | undefined)[] {
  const free = new Set(found);
  const pairs: (XmlElement | undefined)[] = wanted.map(() => undefined);
  for (const test of tests) {
    wanted.forEach((item, index) => {
      const match = pairs[index] ?? [...free].find((candidate) => test(candidate, item));
      if (match) free.delete(match);
      pairs[index] = match;
    });
  }
  return pairs;
}

/** Makes the elements at `path` (or those that `among` picks) the wanted ones, in any order. */
export function putList(
  parent: XmlElement,
  path: string,
  wanted: Declared<readonly XmlElement[]>,
  among: (found: XmlElement) => boolean = () => true,
): void {
  if (wanted === undefined) return;
  const found = findAll(parent, path).filter(among);
  const pairs = pairUp(wanted ?? [], found, [covers]);
  if (pairs.length === found.length && pairs.every(Boolean)) return;
  remove(parent, path, among);
  const above = path.split("/").slice(0, -1).join("/");
  wanted?.forEach((item, index) => {
    append(above ? ensure(parent, above) : parent, pairs[index] ?? structuredClone(item));
  });
}

/** `putList`, for elements that are only attributes. */
export function putRows(parent: XmlElement, path: string, rows: Declared<readonly Attributes[]>): void {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const wanted = ifDeclared(rows, (all) => all.map((row) => element(name, row)));
  putList(parent, path, wanted);
}

/** One of a declared list, which is edited where it stands so that its undeclared parts stay. */
export interface Item {
  /** The attributes that tell it from the others. With none, it takes over any element that is left. */
  readonly key: Readonly<Record<string, string>>;
  edit(found: XmlElement): void;
}

/** An item that is only attributes. */
export function item(key: Item["key"], attributes: Attributes): Item {
  return { key, edit: (found) => putAttributes(found, attributes) };
}

/** Makes the elements at `path` the wanted items, in any order. */
export function putItems(parent: XmlElement, path: string, wanted: Declared<readonly Item[]>): void {
  if (wanted === undefined) return;
  const isSame = (found: XmlElement, { key }: Item): boolean => covers(found, element(found.name, key));
  const isRight = (found: XmlElement, each: Item): boolean =>
    isSame(found, each) && edited(found, { item: each.edit }).changed.length === 0;
  const pairs = pairUp(wanted ?? [], findAll(parent, path), [isRight, isSame]);
  remove(parent, path, (found) => !pairs.includes(found));
  const cut = path.lastIndexOf("/");
  wanted?.forEach(({ key, edit }, index) => {
    edit(
      pairs[index] ??
        append(cut < 0 ? parent : ensure(parent, path.slice(0, cut)), element(path.slice(cut + 1), key)),
    );
  });
}

export type Permissions = Readonly<Record<string, Declared<string | number>>>;

/** For a volume or a pool. */
export function editPermissions(document: XmlElement, wanted: Declared<Permissions>): void {
  for (const [key, value] of Object.entries(wanted ?? {}))
    putText(document, `target/permissions/${key}`, value ?? undefined);
}
