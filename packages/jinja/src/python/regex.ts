export interface RegexOptions {
  readonly ignoreCase?: boolean;
  readonly multiline?: boolean;
  /** JavaScript's own: `y` to match only at the start, as `re.match` does, or `g` to find every match. */
  readonly flag?: "" | "g" | "y";
}

/** An escape or a set is one piece, so that nothing inside it is taken for syntax. */
const PIECE = /\\.|\[\^?\]?(?:\\.|[^\]\\])*\]?|\(\?P<|\(\?P=\w+\)|\{,\d+\}|[.^$]/gs;

/** Python's `re.compile`: translates the places where its syntax differs from JavaScript's. Throws a `SyntaxError`. */
export function compileRegex(pattern: string, { ignoreCase, multiline, flag = "" }: RegexOptions): RegExp {
  const [prefix = "", inline = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const byLine = multiline || inline.includes("m");
  const translate = (piece: string): string => {
    if (piece === ".") return inline.includes("s") ? "[^]" : "[^\\n]";
    if (piece === "^") return byLine ? "(?<![^\\n])" : "^";
    // The empty lookbehind makes a repeat after it an error, as in Python.
    if (piece === "$") return `${byLine ? "(?![^\\n])" : "(?=\\n?$)"}(?<=)`;
    if (piece === "\\A" || piece === "\\Z") return piece === "\\A" ? "^" : "$";
    if (piece.startsWith("(")) return piece === "(?P<" ? "(?<" : `\\k<${piece.slice(4, -1)}>`;
    return piece.replace(/^\{,/, "{0,").replace(/^(\[\^?)\]/, "$1\\]");
  };
  const source = pattern.slice(prefix.length).replace(PIECE, translate);
  return new RegExp(source, ignoreCase || inline.includes("i") ? `i${flag}` : flag);
}
