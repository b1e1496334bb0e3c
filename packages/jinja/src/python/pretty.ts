// Python's `pprint.pformat`.
import { Walk } from "../limits.ts";
import { withSortedKeys } from "./compare.ts";
import { repr } from "./print.ts";
import { splitLines } from "./strings.ts";
import { Dict, isTuple, iterate, length, typeName, type Value } from "./values.ts";

const WIDTH = 80;

/** Literals that each fit `room` and together make the text. `reserved` columns follow the last. */
function literalsOf(text: string, room: number, reserved: number): string[] {
  const lines = splitLines(text, true);
  return lines.flatMap((line, lineIndex) => {
    const after = lineIndex === lines.length - 1 ? reserved : 0;
    if (length(repr(line)) <= room - after) return [repr(line)];
    const words = line.match(/\S+\s*|\s+/g) ?? [];
    const pieces: string[] = [];
    let piece = "";
    for (const [index, word] of words.entries()) {
      const fits = length(repr(piece + word)) <= room - (index === words.length - 1 ? after : 0);
      if (!fits && piece) pieces.push(piece);
      piece = fits ? piece + word : word;
    }
    return [...pieces, piece].map(repr);
  });
}

export function pretty(root: Value): string {
  const walk = new Walk();

  function stack(parts: readonly string[], column: number, comma = ","): string {
    walk.add(column * parts.length);
    return parts.join(`${comma}\n${" ".repeat(column)}`);
  }

  function lay(value: Value, column: number, reserved: number): string {
    const flat = repr(value);
    if (length(flat) <= WIDTH - column - reserved) return flat;
    if (typeof value === "string") {
      const inset = column === 0 ? 1 : 0;
      const literals = literalsOf(value, WIDTH - column - inset, reserved + inset);
      if (literals.length < 2) return flat;
      return inset ? `(${stack(literals, 1, "")})` : stack(literals, column, "");
    }
    if (!/^(dict|list|tuple)$/.test(typeName(value))) return flat;
    const items = iterate(value);
    const close = isTuple(value) && items.length === 1 ? ",)" : flat.slice(-1);
    const parts = items.map((item, index) => {
      const after = index === items.length - 1 ? reserved + close.length : 1;
      if (!(value instanceof Dict)) return lay(item, column + 1, after);
      const label = `${repr(item)}: `;
      return label + lay(value.get(item) ?? null, column + 1 + length(label), after);
    });
    return flat[0] + stack(parts, column + 1) + close;
  }

  return lay(withSortedKeys(root), 0, 0);
}
