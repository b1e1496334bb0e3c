const PART = /\[(?:!.|[^!])[^\]]*\]|./gsu;

/** Python's `fnmatchcase`, which Salt's globs follow: `*`, `?`, `[a-c]` and `[!a-c]`, over the whole text. */
export function matchesGlob(text: string, pattern: string): boolean {
  const characters = [...text];
  const parts = pattern.match(PART) ?? [];
  // Only the latest star is ever retried, so no pattern takes exponential time.
  let star: { part: number; at: number } | undefined;
  let part = 0;
  for (let at = 0; at < characters.length; ) {
    if (parts[part] === "*") star = { part: ++part, at };
    else if (accepts(parts[part], characters[at] ?? "")) {
      part++;
      at++;
    } else if (star) {
      part = star.part;
      at = ++star.at;
    } else return false;
  }
  return parts.slice(part).every((rest) => rest === "*");
}

function accepts(part: string | undefined, character: string): boolean {
  if (part === undefined) return false;
  if (part === "[" || !part.startsWith("[")) return part === "?" || part === character;
  const negated = part.startsWith("[!");
  const ranges = [...part.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)];
  return negated !== ranges.some(([, low = "", high = low]) => low <= character && character <= high);
}
