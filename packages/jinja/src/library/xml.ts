// Salt's `xml` filter: a dict is an element, its plain values are attributes, and a list repeats its element.
import { fail } from "../errors.ts";
import { Walk } from "../limits.ts";
import { str } from "../python/print.ts";
import { asDict, asString, Dict, itemsOf, type Value } from "../python/values.ts";

const ENTITIES: Readonly<Record<string, string>> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot" };

function nameOf(key: Value): string {
  return /^[\p{L}_][\p{L}\p{N}_.:-]*$/u.test(asString(key))
    ? asString(key)
    : fail(`'${key}' is not an XML name`);
}

export function toXml(document: Value): string {
  const walk = new Walk();
  const counted = (text: string): string => {
    walk.add(text.length);
    return text;
  };
  const escaped = (value: Value): string =>
    counted(str(value).replace(/[&<>"]/g, (found) => `&${ENTITIES[found]};`));

  function elements(key: Value, value: Value, level: number, depth: number): string {
    walk.visit(depth, key);
    if (Array.isArray(value)) return value.map((item) => elements(key, item, level, depth + 1)).join("");
    const [name, margin] = [nameOf(key), counted(" ".repeat(level))];
    if (!(value instanceof Dict)) {
      if (value === null || itemsOf(value)) fail(`'${name}' must hold a dict, a list, text or a number`);
      return value === "" ? `${margin}<${name}/>\n` : `${margin}<${name}>${escaped(value)}</${name}>\n`;
    }
    let [start, children] = [`${margin}<${name}`, ""];
    for (const [inner, item] of value.entries()) {
      if (item instanceof Dict || Array.isArray(item))
        children += elements(inner, item, level + 1, depth + 1);
      else start += ` ${counted(nameOf(inner))}="${escaped(item)}"`;
    }
    return children ? `${start}>\n${children}${margin}</${name}>\n` : `${start}/>\n`;
  }

  // Salt keeps only the last root, where there are several.
  const [key, root] = asDict(document).entries().at(-1) ?? fail("the dict is empty");
  if (Array.isArray(root)) fail("a document has one root, so its key cannot hold a list");
  return `<?xml version="1.0" ?>\n${elements(key, root, 0, 0)}`;
}
