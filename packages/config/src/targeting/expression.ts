import { ConfigError, isJsonArray, type Json, type JsonObject, suggest } from "@spindrift/core";

/** Salt's names for the ways to read a target, each with its prefix in a compound expression. */
const PREFIXES = {
  glob: undefined,
  compound: undefined,
  list: "L",
  pcre: "E",
  grain: "G",
  grain_pcre: "P",
  pillar: "I",
  pillar_pcre: "J",
  ipcidr: "S",
  nodegroup: "N",
} as const;

export type MatcherName = keyof typeof PREFIXES;

export interface Leaf {
  readonly kind: Exclude<MatcherName, "compound" | "nodegroup">;
  readonly pattern: string;
}

export type Expression =
  | Leaf
  | { readonly kind: "not"; readonly operand: Expression }
  | { readonly kind: "and" | "or"; readonly operands: readonly Expression[] };

const OPERATORS: readonly string[] = ["and", "or", "not", "(", ")"];
const MAX_DEPTH = 50;
/** With every nodegroup written out. */
const MAX_TERMS = 100_000;

export function targetError(message: string, hint?: string): ConfigError {
  return new ConfigError([{ severity: "error", message, hint }]);
}

function isMatcherName(name: string): name is MatcherName {
  return Object.hasOwn(PREFIXES, name);
}

/** Throws a `ConfigError` where Salt would match nothing in silence. */
export function parseTarget(target: string, matcher: string, nodegroups: JsonObject): Expression {
  let terms = 0;

  function term(kind: MatcherName, pattern: string, groups: readonly string[], depth: number): Expression {
    if (++terms > MAX_TERMS) throw targetError(`the target has more than the limit of ${MAX_TERMS} terms`);
    if (kind === "compound") return compound(pattern, groups, depth);
    if (kind !== "nodegroup") return { kind, pattern };
    if (groups.includes(pattern)) {
      throw targetError(`the nodegroups form a loop: ${[...groups, pattern].join(" -> ")}`);
    }
    const members = Object.hasOwn(nodegroups, pattern) ? nodegroups[pattern] : undefined;
    if (members === undefined || members === null) {
      const hint =
        suggest(pattern, Object.keys(nodegroups)) ?? "Define it under nodegroups in the master file.";
      throw targetError(`there is no nodegroup "${pattern}"`, hint);
    }
    const words = wordsOf(members);
    const inner = [...groups, pattern];
    // With no operator, prefix or `*`, Salt reads a list of ids, or a regular expression if it has the signs of one.
    if (!words.some((each) => OPERATORS.includes(each) || /^[A-Z]@|\*/.test(each))) {
      if (!words.some((each) => /[([{\\?}\])]/.test(each))) return term("list", words.join(), inner, depth);
      if (words.length === 1) return term("pcre", words.join(), inner, depth);
    }
    // A list with no operator in it is a list of members.
    if (!isJsonArray(members) || words.some((each) => OPERATORS.includes(each))) {
      return compound(words.join(" "), inner, depth + 1);
    }
    return { kind: "or", operands: words.map((each) => compound(each, inner, depth + 1)) };
  }

  function compound(text: string, groups: readonly string[], outerDepth: number): Expression {
    const words = wordsOf(text);
    let cursor = 0;
    const take = (word: string): boolean => words[cursor] === word && ++cursor > 0;
    const malformed = (fault: string): ConfigError =>
      targetError(
        `the target "${text.slice(0, 200)}" is malformed: ${fault}`,
        `Join terms with "and", "or" and "not", and put spaces around parentheses.`,
      );

    function either(depth: number): Expression {
      const operands = [both(depth)];
      while (take("or")) operands.push(both(depth));
      return joined("or", operands);
    }

    function both(depth: number): Expression {
      const operands = [single(depth)];
      while (take("and") || words[cursor] === "not") operands.push(single(depth));
      return joined("and", operands);
    }

    function single(depth: number): Expression {
      if (depth > MAX_DEPTH) throw malformed(`it nests deeper than the limit of ${MAX_DEPTH} levels`);
      if (take("not")) return { kind: "not", operand: single(depth + 1) };
      if (take("(")) {
        const inner = either(depth + 1);
        if (!take(")")) throw malformed(`a "(" is not closed`);
        return inner;
      }
      const word = words[cursor++];
      if (word === undefined) throw malformed("it ends where a term was expected");
      if (OPERATORS.includes(word)) throw malformed(`"${word}" stands where a term was expected`);
      const [, prefix, pattern = word] = /^([A-Z])@(.+)$/s.exec(word) ?? [];
      if (prefix === undefined && /^\(|\)$/.test(word)) throw malformed(`a parenthesis touches "${word}"`);
      const kind = Object.keys(PREFIXES)
        .filter(isMatcherName)
        .find((name) => PREFIXES[name] === prefix);
      if (!kind)
        throw targetError(`the matcher ${prefix}@ is not supported`, "Use one of L@ E@ G@ P@ I@ J@ S@ N@.");
      return term(kind, pattern, groups, depth);
    }

    const whole = either(outerDepth);
    if (cursor < words.length) throw malformed(`"${words[cursor]}" stands where "and" or "or" was expected`);
    return whole;
  }

  if (isMatcherName(matcher)) return term(matcher, target, [], 0);
  const names = Object.keys(PREFIXES);
  throw targetError(
    `the matcher "${matcher}" is not supported`,
    suggest(matcher, names) ?? `There are ${names.join(", ")}.`,
  );
}

function joined(kind: "and" | "or", operands: readonly Expression[]): Expression {
  return (operands.length === 1 && operands[0]) || { kind, operands };
}

function wordsOf(value: Json): string[] {
  if (isJsonArray(value)) return value.flatMap(wordsOf);
  if (typeof value === "object") throw targetError("a nodegroup is a compound target or a list of names");
  return String(value).split(/\s+/).filter(Boolean);
}
