/** One test of a character for each piece of a shell pattern, and null for each star. */
function compile(pattern: string): (((character: string) => boolean) | null)[] {
  return (pattern.match(/\[!?\]?[^\]]*\]|./gsu) ?? []).map((piece) => {
    if (piece === "*") return null;
    const [, not, members] = /^\[(!?)(.+)\]$/su.exec(piece) ?? [];
    if (!members) return (character) => piece === "?" || piece === character;
    const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)];
    return (character) =>
      ranges.some(([, low = "", high = low]) => low <= character && character <= high) !== Boolean(not);
  });
}

/** Python's fnmatch. It follows every way through the pattern at once, so stars cannot make it slow. */
export function globMatcher(pattern: string): (name: string) => boolean {
  const pieces = compile(pattern);
  function pastStars(places: Iterable<number>): Set<number> {
    const reached = new Set(places);
    for (const place of reached) if (pieces[place] === null) reached.add(place + 1);
    return reached;
  }
  return (name) => {
    let places = pastStars([0]);
    for (const character of name) {
      places = pastStars(
        [...places].flatMap((at) => (pieces[at] === null ? at : pieces[at]?.(character) ? at + 1 : [])),
      );
    }
    return places.has(pieces.length);
  };
}
