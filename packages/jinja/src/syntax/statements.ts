import { suggestion } from "../errors.ts";
import { Cursor } from "./cursor.ts";
import type { Environment } from "./environment.ts";
import {
  CONSTANTS,
  NO_ARGUMENTS,
  parseApplication,
  parseExpression,
  parseOr,
  parseTuple,
} from "./expressions.ts";
import { tokenize } from "./lexer.ts";
import type { Application, Body, Expression, MacroDefinition, Statement, Target, Template } from "./tree.ts";

/** Starts after the tag's name, and stops before the last `%}` of the statement. */
type TagParser = (cursor: Cursor, line: number, tag: string) => Statement;

export function parseTemplate(
  source: string,
  name: string | undefined,
  environment: Environment,
  removedLine?: number,
): Template {
  const cursor = new Cursor(tokenize(source, name, environment, removedLine), name);
  return { name, body: parseStatements(cursor, []), blocks: cursor.blocks };
}

function parseStatements(cursor: Cursor, ends: readonly string[]): Body {
  const body: Statement[] = [];
  while (cursor.peek().kind !== "end") {
    const { kind, text, line } = cursor.next();
    if (kind === "text") body.push({ kind, text, line });
    else if (text === "{{") {
      body.push({ kind: "print", value: parseTuple(cursor), line });
      cursor.expect("}}");
    } else if (ends.some((end) => cursor.at(end))) break;
    else {
      const tag = cursor.name();
      const parse = TAGS.get(tag) ?? refuseTag(cursor, tag, ends);
      body.push(cursor.nested(() => parse(cursor, line, tag)));
      cursor.expect("%}");
    }
  }
  return body;
}

function refuseTag(cursor: Cursor, tag: string, ends: readonly string[]): never {
  if (!/^(end|else$|elif$)/.test(tag)) {
    return cursor.refuse(`unknown tag '${tag}'${suggestion(tag, [...ends, ...TAGS.keys()])}`);
  }
  const advice = ends.length > 0 ? `the open block ends with '${ends.at(-1)}'` : "no block is open";
  return cursor.refuse(`unexpected '${tag}'; ${advice}`);
}

/** Reads the end of an opening tag and its body, and stops at `end` or one of `dividers`. */
function parseSection(cursor: Cursor, line: number, end: string, ...dividers: string[]): Body {
  cursor.accept(":");
  cursor.expect("%}");
  const body = parseStatements(cursor, [...dividers, end]);
  if (cursor.peek().kind === "end") cursor.refuse(`this block is never closed; add '{% ${end} %}'`, line);
  return body;
}

function parseBody(cursor: Cursor, line: number, end: string): Body {
  const body = parseSection(cursor, line, end);
  cursor.expect(end);
  return body;
}

function withinLoop<T>(cursor: Cursor, inLoop: boolean, parse: () => T): T {
  const before = cursor.inLoop;
  cursor.inLoop = inLoop;
  const result = parse();
  cursor.inLoop = before;
  return result;
}

function parseVariable(cursor: Cursor): string {
  const name = cursor.name();
  return CONSTANTS.has(name) ? cursor.refuse(`cannot assign to '${name}'`) : name;
}

function parseTarget(cursor: Cursor): Target {
  const parseOne = (): Target => {
    if (cursor.accept("(")) {
      const inner = cursor.nested(() => parseTarget(cursor));
      cursor.expect(")");
      return inner;
    }
    const name = parseVariable(cursor);
    if (cursor.at("["))
      cursor.refuse(`cannot assign to an item; use '{% do ${name}.update({key: value}) %}'`);
    return cursor.accept(".") ? { kind: "field", name, field: cursor.name() } : { kind: "name", name };
  };
  const first = parseOne();
  if (!cursor.at(",")) return first;
  const items = [first];
  while (cursor.accept(",") && !cursor.at(")")) items.push(parseOne());
  return { kind: "tuple", items };
}

function parseFilters(cursor: Cursor, filters: Application[]): Application[] {
  while (cursor.accept("|")) filters.push(parseApplication(cursor));
  return filters;
}

function parseContext(cursor: Cursor): boolean | undefined {
  if (cursor.accept("with", "context")) return true;
  return cursor.accept("without", "context") ? false : undefined;
}

function parseParameters(cursor: Cursor): MacroDefinition["parameters"] {
  let optional = false;
  cursor.expect("(");
  return cursor.list(")", () => {
    const name = parseVariable(cursor);
    const fallback = cursor.accept("=") ? parseExpression(cursor) : undefined;
    if (optional && !fallback)
      cursor.refuse(`parameter '${name}' needs a default, as an earlier one has one`);
    optional = fallback !== undefined;
    return { name, fallback };
  });
}

function parseMacroBody(cursor: Cursor, line: number, end: string): Pick<MacroDefinition, "body" | "reads"> {
  const outer = cursor.reads;
  const reads = new Set<string>();
  cursor.reads = reads;
  const body = withinLoop(cursor, false, () => parseBody(cursor, line, end));
  for (const name of reads) outer.add(name);
  cursor.reads = outer;
  return { body, reads };
}

const parseIf: TagParser = (cursor, line) => {
  const branches: { test: Expression; body: Body }[] = [];
  do {
    const test = parseTuple(cursor, parseOr);
    branches.push({ test, body: parseSection(cursor, line, "endif", "elif", "else") });
  } while (cursor.accept("elif"));
  const otherwise = cursor.accept("else") ? parseSection(cursor, line, "endif") : [];
  cursor.expect("endif");
  return { kind: "if", branches, otherwise, line };
};

const parseFor: TagParser = (cursor, line) => {
  const target = parseTarget(cursor);
  if (target.kind === "name" && target.name === "loop")
    cursor.refuse("'loop' is taken; give the item another name");
  cursor.expect("in");
  const source = parseTuple(cursor, parseOr);
  const test = cursor.accept("if") ? parseExpression(cursor) : undefined;
  const recursive = cursor.accept("recursive");
  const body = withinLoop(cursor, true, () => parseSection(cursor, line, "endfor", "else"));
  const otherwise = cursor.accept("else") ? parseSection(cursor, line, "endfor") : [];
  cursor.expect("endfor");
  return { kind: "for", target, source, test, recursive, body, otherwise, line };
};

const parseJump: TagParser = (cursor, line, tag) => {
  if (!cursor.inLoop) cursor.refuse(`'${tag}' is outside any loop`);
  return { kind: tag === "break" ? "break" : "continue", line };
};

const parseSet: TagParser = (cursor, line) => {
  const target = parseTarget(cursor);
  if (cursor.accept("=")) return { kind: "set", target, value: parseTuple(cursor), line };
  const filters = parseFilters(cursor, []);
  return { kind: "capture", target, filters, body: parseBody(cursor, line, "endset"), line };
};

const parseFilter: TagParser = (cursor, line) => {
  const filters = parseFilters(cursor, [parseApplication(cursor)]);
  return { kind: "capture", target: undefined, filters, body: parseBody(cursor, line, "endfilter"), line };
};

const parseLoad: TagParser = (cursor, line, tag) => {
  cursor.expect("as");
  const target = parseTarget(cursor);
  const filters = [{ name: tag, args: NO_ARGUMENTS, line }];
  return { kind: "capture", target, filters, body: parseBody(cursor, line, "endload"), line };
};

/** Salt logs how long the body takes. The body shares the scope around it. */
const parseProfile: TagParser = (cursor, line) => {
  cursor.expect("as");
  const test = parseExpression(cursor);
  const body = parseBody(cursor, line, "endprofile");
  return { kind: "if", branches: [{ test, body }], otherwise: body, line };
};

const parseAutoescape: TagParser = (cursor, line) => {
  const wanted = parseExpression(cursor);
  if (wanted.kind !== "constant" || wanted.value)
    cursor.refuse("'autoescape' can only be false, since no text is marked as HTML. Use the filter 'escape'");
  return { kind: "with", bindings: [], body: parseBody(cursor, line, "endautoescape"), line };
};

const parseWith: TagParser = (cursor, line) => {
  const bindings: [Target, Expression][] = [];
  while (!cursor.at("%}")) {
    if (bindings.length > 0) cursor.expect(",");
    const target = parseTarget(cursor);
    cursor.expect("=");
    bindings.push([target, parseExpression(cursor)]);
  }
  return { kind: "with", bindings, body: parseBody(cursor, line, "endwith"), line };
};

const parseMacro: TagParser = (cursor, line) => {
  const name = parseVariable(cursor);
  const parameters = parseParameters(cursor);
  return { kind: "macro", macro: { name, parameters, ...parseMacroBody(cursor, line, "endmacro") }, line };
};

const parseCall: TagParser = (cursor, line) => {
  const parameters = cursor.at("(") ? parseParameters(cursor) : [];
  const call = parseExpression(cursor);
  if (call.kind !== "call") return cursor.refuse("'call' needs a macro call, such as 'name()'");
  const caller = { name: "caller", parameters, ...parseMacroBody(cursor, line, "endcall") };
  return { kind: "call", caller, callee: call.callee, args: call.args, line };
};

const parseInclude: TagParser = (cursor, line) => {
  const source = parseExpression(cursor);
  const optional = cursor.accept("ignore", "missing");
  return { kind: "include", source, optional, withContext: parseContext(cursor) ?? true, line };
};

const parseImport: TagParser = (cursor, line, tag) => {
  const source = parseExpression(cursor);
  cursor.expect("as");
  const name = parseVariable(cursor);
  const filter = tag === "import" ? undefined : tag.replace("import", "load");
  return { kind: "import", source, name, filter, withContext: parseContext(cursor) ?? false, line };
};

const parseFrom: TagParser = (cursor, line) => {
  const source = parseExpression(cursor);
  const names: [string, string][] = [];
  cursor.expect("import");
  do {
    if (cursor.at("context", 1)) break;
    const name = parseVariable(cursor);
    if (name.startsWith("_")) cursor.refuse(`'${name}' starts with an underscore, so it cannot be imported`);
    names.push([name, cursor.accept("as") ? parseVariable(cursor) : name]);
  } while (cursor.accept(","));
  return { kind: "from", source, names, withContext: parseContext(cursor) ?? false, line };
};

const parseBlock: TagParser = (cursor, line) => {
  const name = cursor.name();
  const scoped = cursor.accept("scoped");
  const required = cursor.accept("required");
  const body = withinLoop(cursor, false, () => parseBody(cursor, line, "endblock"));
  cursor.accept(name);
  if (required && body.some((node) => node.kind !== "text" || node.text.trim()))
    cursor.refuse(`the required block '${name}' may hold only comments`, line);
  if (cursor.blocks.has(name)) cursor.refuse(`block '${name}' is defined twice`, line);
  const block = { kind: "block", name, scoped, required, body, line } as const;
  cursor.blocks.set(name, block);
  return block;
};

const TAGS: ReadonlyMap<string, TagParser> = new Map(
  Object.entries<TagParser>({
    if: parseIf,
    for: parseFor,
    break: parseJump,
    continue: parseJump,
    set: parseSet,
    filter: parseFilter,
    with: parseWith,
    macro: parseMacro,
    call: parseCall,
    include: parseInclude,
    import: parseImport,
    from: parseFrom,
    block: parseBlock,
    extends: (cursor, line) => ({ kind: "extends", value: parseExpression(cursor), line }),
    do: (cursor, line) => ({ kind: "do", value: parseTuple(cursor), line }),
    print: (cursor, line) => ({ kind: "print", value: parseExpression(cursor), line }),
    import_yaml: parseImport,
    import_json: parseImport,
    import_text: parseImport,
    load_yaml: parseLoad,
    load_json: parseLoad,
    load_text: parseLoad,
    autoescape: parseAutoescape,
    profile: parseProfile,
  }),
);
