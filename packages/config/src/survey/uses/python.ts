// The uses in Python: custom modules, scripts, and SLS files for Salt's Python renderers.
import { argumentsAt, callsIn, pythonTokens, spells, type Token } from "../code.ts";
import { type Found, inCall, inCommand, inWords, isKnown, REACTION, type Side } from "./calls.ts";

const TABLES: ReadonlyMap<string, Side> = new Map([
  ["salt", "function"],
  ["__salt__", "function"],
  ["__runner__", "runner"],
  ["__runners__", "runner"],
  ["__states__", "state"],
]);

const CLIENT_METHODS = /^(cmd(_\w+)?|asynchronous|function)$/;
const STARTS_PROGRAM = /^(system|popen|Popen|run|call|check_call|check_output|getoutput)$/;

export function inPython(source: string, path: string): Found[] {
  const tokens = pythonTokens(source);
  const isSls = path.endsWith(".sls");
  // In a runner, `__salt__` holds the other runners.
  const isRunner = /(^|\/)_?runners\//.test(path);
  const calls = callsIn(tokens, [...TABLES.keys()])
    .filter(({ table, name }) => table !== "salt" || (isSls && isKnown("function", name)))
    .flatMap(({ table, name, line, args }) =>
      inCall(
        isRunner && table === "__salt__" ? "runner" : (TABLES.get(table) ?? "function"),
        name,
        line,
        args,
      ),
    );
  const taken = new Set(calls.map(({ line }) => line));
  const hasRunnerClient = tokens.some((_, index) => spells(tokens, index, "RunnerClient"));
  const others = tokens.flatMap(({ line }, index) =>
    taken.has(line)
      ? []
      : [...handedOn(tokens, index, hasRunnerClient), ...(isSls ? declared(tokens, index) : [])],
  );
  // One import stands for all that the file does with the library.
  const library = tokens.find(({ line }, index) => !taken.has(line) && namesLibrary(tokens, index));
  const imports: Found[] = library ? [{ kind: "python", name: "salt.cloud", line: library.line }] : [];
  return [...calls, ...others, ...imports];
}

/** What is passed to one of Salt's clients, to the reactor or to the shell. */
function handedOn(tokens: readonly Token[], index: number, hasRunnerClient: boolean): Found[] {
  const { kind, text = "", line = 1 } = tokens[index] ?? {};
  if (kind === "string") {
    const [, client, name = ""] = REACTION.exec(text) ?? [];
    return client ? inCall(client === "runner" ? "runner" : "function", name, line, []) : [];
  }
  const isClient = CLIENT_METHODS.test(text) && spells(tokens, index - 1, ".");
  const args = isClient || STARTS_PROGRAM.test(text) ? argumentsAt(tokens, index + 1) : [];
  const [first] = args;
  if (!first) return [];
  if (isClient) {
    const fun = args.find(({ value = "" }) => isKnown("function", value));
    const side = hasRunnerClient && fun === first ? "runner" : "function";
    return fun?.value ? inCall(side, fun.value, fun.line, args) : [];
  }
  const words = args.map(({ value = "" }) => value);
  return spells(tokens, index + 2, "[") ? inWords(words, first.line) : inCommand(first);
}

/** A state as the `py`, `pyobjects` and `pydsl` renderers write it. */
function declared(tokens: readonly Token[], index: number): Found[] {
  const { kind, text = "", line = 1 } = tokens[index] ?? {};
  const isObject = spells(tokens, index, "Cloud", ".") || spells(tokens, index - 2, ")", ".", "cloud", ".");
  const isKey = kind === "string" && !spells(tokens, index - 1, "(");
  const name = isObject ? `cloud.${tokens[index + 2]?.text}` : text;
  return (isObject || isKey) && isKnown("state", name) ? [{ kind: "state", name, line }] : [];
}

/** `salt.cloud` and `from salt import cloud`, but not its exceptions, which need no driver. */
function namesLibrary(tokens: readonly Token[], index: number): boolean {
  if (spells(tokens, index, "from", "salt", "import"))
    return tokens
      .slice(index + 3, index + 23)
      .some(({ text, line }) => text === "cloud" && line === tokens[index]?.line);
  return (
    spells(tokens, index, "salt", ".", "cloud") &&
    !spells(tokens, index - 1, ".") &&
    !spells(tokens, index + 3, ".", "exceptions")
  );
}
