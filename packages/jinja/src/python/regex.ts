export interface RegexOptions {
  readonly ignoreCase?: boolean;
  readonly multiline?: boolean;
  /** JavaScript's own: `y` to match only at the start, as `re.match` does, or `g` to find every match. */
  readonly flag?: "" | "g" | "y";
}

/** An escape or a set is one piece, so that nothing inside it is taken for syntax. */
const PIECE = /\\.|\[\^?\]?(?:\\.|[^\]\\])*\]?|\(\?P<|\(\?P=\w+\)|\(\?[ims]*(?:-[ims]+)?:|\{,\d*\}|[.^$()]/gs;

/** Python's `re.compile`: translates the places where its syntax differs from JavaScript's. Throws a `SyntaxError`. */
export function compileRegex(pattern: string, { ignoreCase, multiline, flag = "" }: RegexOptions): RegExp {
  const [prefix = "", inline = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  // The flags in force in each open group, since one such as `(?s:…)` has its own.
  const scopes = [multiline ? `m${inline}` : inline];
  const translate = (piece: string): string => {
    const flags = scopes.at(-1) ?? "";
    const byLine = flags.includes("m");
    if (piece === ".") return flags.includes("s") ? "[^]" : "[^\\n]";
    if (piece === "^") return byLine ? "(?<![^\\n])" : "^";
    // The empty lookbehind makes a repeat after it an error, as in Python.
    if (piece === "$") return `${byLine ? "(?![^\\n])" : "(?=\\n?$)"}(?<=)`;
    if (piece === "\\A" || piece === "\\Z") return piece === "\\A" ? "^" : "$";
    if (piece.startsWith("(?P=")) return `\\k<${piece.slice(4, -1)}>`;
    if (piece.startsWith("(")) {
      const [on = "", off = ""] = piece.split("-");
      scopes.push([..."ms"].filter((one) => (flags + on).includes(one) && !off.includes(one)).join(""));
      return piece === "(?P<" ? "(?<" : piece.replace(/[ms]|-[ms]+(?=:)/g, "");
    }
    if (piece === ")") scopes.pop();
    return piece.replace(/^\{,/, "{0,").replace(/^(\[\^?)\]/, "$1\\]");
  };
  const source = pattern.slice(prefix.length).replace(PIECE, translate);
  return new RegExp(source, ignoreCase || inline.includes("i") ? `i${flag}` : flag);
}
