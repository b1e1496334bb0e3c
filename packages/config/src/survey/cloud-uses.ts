// Finds where a Salt site uses the cloud. What becomes of each use is for the engine to say.
import { basename } from "node:path";
import { type Position, suggest } from "@spindrift/core";
import type { Globals } from "../paths.ts";
import { itemsOf, mapping } from "../tree.ts";
import { argumentsAt, callsIn, pythonTokens, spells, splitTemplate, type Token, UNKNOWN } from "./code.ts";
import {
  descendants,
  type Entry,
  entriesOf,
  functionsRunBy,
  outline,
  statesIn,
  valuesOf,
} from "./outline.ts";
import { commandsIn } from "./shell.ts";
import type { Site } from "./site.ts";
import type { SiteFile } from "./walk.ts";

export interface CloudUse {
  /** `function` is an execution function, `file` a cloud file that a state writes, and `module` one of the site's own. */
  readonly kind:
    | "state"
    | "function"
    | "runner"
    | "command"
    | "python"
    | "event"
    | "roster"
    | "pillar"
    | "file"
    | "module";
  /** Such as `cloud.profile`, a tag or a path. `…` stands for a part that Jinja works out. */
  readonly name: string;
  readonly at: Position;
  /** Those that it names literally. */
  readonly profile?: string | undefined;
  readonly provider?: string | undefined;
  /** A command's, without their values. */
  readonly flags?: readonly string[] | undefined;
  readonly scheduled?: true | undefined;
}

type Found = Omit<CloudUse, "at"> & { readonly line: number };
type Side = "state" | "function" | "runner";

const words = (text: string): readonly string[] => text.split(/\s+/);
const IN_BOTH =
  words(`list_sizes list_images list_locations query full_query select_query profile map_run destroy
  action create`);

/** What Salt 3006 has under the name `cloud`. */
export const CLOUD_FUNCTIONS: Readonly<Record<Side, readonly string[]>> = {
  state: words("present absent profile volume_present volume_absent volume_attached volume_detached"),
  function: [
    ...IN_BOTH,
    ...words(`has_instance get_instance volume_list volume_delete volume_create volume_attach volume_detach
      network_list network_create virtual_interface_list virtual_interface_create`),
  ],
  runner: IN_BOTH,
};

/** Functions that run the one that an argument names. */
const RELAYS: ReadonlyMap<string, Side> = new Map([
  ["saltutil.runner", "runner"],
  ["publish.runner", "runner"],
  ["state.single", "state"],
  ...words("salt.cmd salt.execute saltutil.cmd publish.publish publish.full_data schedule.add").map(
    (name) => [name, "function"] as const,
  ),
]);

const REACTION = /^(runner|local|caller|cmd)\.(\w+\.[\w…]+)$/;
const CLOUD_FUNCTION = /^cloud\.([\w…]+)$/;
const CLOUD_FILE =
  /(^|\/)(cloud\.(providers|profiles|maps|conf|deploy|…)(\.d)?(\/|$)|salt\/cloud$|salt\/cloud\.…)/;
const WRITES_FILES = words("managed recurse serialize copy symlink append prepend blockreplace replace line");
const PROSE = /\.(md|rst|adoc|html?|txt|log|json|lock|example)$|^(README|CHANGELOG|LICENSE)/i;

export function findCloudUses(globals: Globals, site: Site): CloudUse[] {
  const uses = new Map<string, CloudUse>();
  function add(file: string, found: readonly Found[]): void {
    for (const { line, ...use } of found) {
      const key = JSON.stringify([file, line, use.kind, use.name]);
      uses.set(key, { ...uses.get(key), ...use, at: { file, line } });
    }
  }

  for (const [key, node] of globals.master.tree.entries) {
    // Each file of master.d may add to a list or a mapping.
    const isSplit =
      node.kind === "mapping" ? [...node.entries].map((one) => mapping(one[1].at, [one])) : itemsOf(node);
    for (const part of isSplit)
      add(part.at.file, inSettings(entriesOf(mapping(part.at, [[key, part]])), ["master"]));
  }
  for (const each of site.files) {
    if (PROSE.test(basename(each.file))) continue;
    const own = /(?:^|\/)_?(?:(clouds)\/[^_/][^/]*|(?:modules|runners|states|roster)\/cloud)\.py$/.exec(
      each.path,
    );
    if (own && (each.role === "code" || each.path.startsWith("_")))
      add(each.file, [{ kind: "module", name: own[1] ? "driver" : "cloud", line: 1 }]);
    const source = site.read(each.file);
    if (/cloud/i.test(source)) add(each.file, inFile(each, source));
  }
  return [...uses.values()].sort(
    (a, b) => a.at.file.localeCompare(b.at.file) || (a.at.line ?? 0) - (b.at.line ?? 0),
  );
}

function inFile({ role, path }: SiteFile, source: string): Found[] {
  const shebang = /^#!.*/.exec(source)?.[0] ?? "";
  if (path.endsWith(".py") || /^#!\s*(py|.*python)/.test(shebang)) return inPython(source, path);
  const isPlain = /^#!\s*(yaml|json)(\s*\|\s*gpg)?\s*$/.test(shebang);
  const { text, tokens } = isPlain ? { text: source, tokens: [] } : splitTemplate(source);
  // A reactor's Jinja runs on the master, but `salt` holds execution functions there too.
  const found = callsIn(tokens, ["salt"]).flatMap(({ name, line, args }) =>
    inCall("function", name, line, args),
  );
  const isScript =
    /^#!.*\b(ba|da|z|k)?sh\b/.test(shebang) ||
    /\.(sh|bash|service|cron)(\.\w+)?$|cron(\.\w+|tab)\//.test(path);
  if (isScript && !path.endsWith(".sls"))
    return [...found, ...inCommand({ line: 1, value: text, children: [] })];

  const top = outline(text);
  const minion = role === "pillar" || /(^|\/)minion[^/]*(\/[^/]*)?$/.test(path);
  found.push(...inSettings(top, minion ? [] : ["master"]));
  if (role === "pillar") return [...found, ...inPillar(top)];
  const mayHoldStates = role === "reactor" || /\.(sls|jinja2?|j2)$/.test(path);
  return mayHoldStates && basename(path) !== "top.sls" ? [...found, ...inStates(top)] : found;
}

function inPillar(top: readonly Entry[]): Found[] {
  return valuesOf(top, "cloud")
    .filter(({ key = "" }) => ["providers", "profiles", "maps"].includes(key))
    .map(({ key, line }) => ({ kind: "pillar", name: `cloud:${key}`, line }));
}

/** Reactors' tags, schedules and rosters: in the master's settings, and in pillar and templates that become settings. */
function inSettings(entries: readonly Entry[], path: readonly string[]): Found[] {
  const parent = path.at(-1) ?? "";
  return entries.flatMap((entry): Found[] => {
    const { key = "", value = "", line, children } = entry;
    if (/^reactors?$/.test(parent) && key.startsWith("salt/cloud"))
      return [{ kind: "event", name: key, line }];
    if (key === "roster" && value === "cloud") return [{ kind: "roster", name: "cloud", line }];
    if (key === "cmd" && parent === "script" && path.includes("engines")) return inCommand(entry);
    if (
      parent === "mine_functions" &&
      CLOUD_FUNCTION.test(key) &&
      valuesOf(children, "mine_function").length === 0
    )
      return inCall("function", key, line, children);
    if (key === "mine_function") return inCall("function", value, line, entries);
    if (key === "function" && path.at(-2) === "schedule")
      return scheduled(inCall(path.includes("master") ? "runner" : "function", value, line, entries));
    return inSettings(children, [...path, key]);
  });
}

function scheduled(found: readonly Found[]): Found[] {
  return found.map((use) => ({ ...use, scheduled: true }));
}

function inStates(top: readonly Entry[]): Found[] {
  // A file that another includes may begin below the ID.
  const headless = top.filter(
    ({ key = "", children }) => isKnown("state", key) && !children.some((each) => each.key?.includes(".")),
  );
  const ids = [...top, ...headless.map((entry) => ({ line: entry.line, key: UNKNOWN, children: [entry] }))];
  const reactions = top
    .flatMap(({ children }) => children)
    .flatMap(({ key = "", line, children }) => {
      const [, client, name = ""] = REACTION.exec(key) ?? [];
      return client ? inCall(client === "runner" ? "runner" : "function", name, line, children) : [];
    });
  return [
    ...reactions,
    ...statesIn(ids).flatMap((state): Found[] => {
      const { name, line, args, subjects } = state;
      const [module, fun = ""] = name.split(".");
      const guards = valuesOf(args, "onlyif", "unless", "check_cmd").flatMap((guard) =>
        guard.key === "fun" ? inCall("function", guard.value ?? "", guard.line, []) : inCommand(guard),
      );
      const each = (find: (subject: Entry, text: string) => Found[]): Found[] => [
        ...subjects.flatMap((subject) => find(subject, subject.value ?? "")),
        ...guards,
      ];
      const others = args.filter(({ key }) => key !== "name");
      // Data that Jinja loads may have a key of that shape too.
      if (module === "cloud" && (fun.includes(UNKNOWN) || suggest(fun, CLOUD_FUNCTIONS.state)))
        return [...inCall("state", name, line, args), ...guards];
      if (name === "salt.runner") return each(({ line }, text) => inCall("runner", text, line, others));
      if (name === "salt.function") return each(({ line }, text) => inCall("function", text, line, others));
      if (name === "salt.wait_for_event")
        return each(({ line }, tag) =>
          tag.startsWith("salt/cloud") ? [{ kind: "event", name: tag, line }] : [],
        );
      if (name === "salt.parallel_runners")
        return valuesOf(args, "runners").flatMap(({ key, line, children }) =>
          inCall("runner", valuesOf(children, "name")[0]?.value ?? key ?? "", line, children),
        );
      if (name === "cron.present") return scheduled(each(inCommand));
      if (module === "cmd" && !fun.includes("script")) return each(inCommand);
      if (name === "schedule.present")
        return scheduled(
          valuesOf(args, "function").flatMap(({ value = "", line }) =>
            inCall("function", value, line, others),
          ),
        );
      if (module === "loop") return each(({ line }, text) => inCall("function", text, line, others));
      if (module === "file" && WRITES_FILES.includes(fun))
        return each(({ line }, path) => (CLOUD_FILE.test(path) ? [{ kind: "file", name: path, line }] : []));
      return [
        ...functionsRunBy(state).flatMap((run) => inCall("function", run.name, run.line, run.args)),
        ...guards,
      ];
    }),
  ];
}

function isKnown(side: Side, name: string): boolean {
  return CLOUD_FUNCTIONS[side].includes(CLOUD_FUNCTION.exec(name)?.[1] ?? "");
}

/** One call of a function by name, wherever it is written. */
function inCall(kind: Side, name: string, line: number, args: readonly Entry[]): Found[] {
  if (kind === "runner" && name === "cache.cloud") return [{ kind, name, line }];
  if (!CLOUD_FUNCTION.test(name) && !RELAYS.has(name) && !name.startsWith("cmd.")) return [];
  const all = descendants(args);
  if (name.startsWith("cmd."))
    return name.includes("script") ? [] : all.filter(mayBeCommand).flatMap(inCommand);
  const relay = RELAYS.get(name);
  if (relay) {
    const inner = all.find(({ value = "" }) => CLOUD_FUNCTION.test(value));
    return inner ? inCall(relay, inner.value ?? "", inner.line, args) : [];
  }
  // In `salt.function`, keywords stand under `kwarg`.
  const named = [...args, ...valuesOf(args, "kwarg", "kwargs", "args", "job_kwargs")];
  const literal = (...keys: string[]): string | undefined =>
    valuesOf(named, ...keys).find(({ value }) => value && !value.includes(UNKNOWN))?.value;
  return [
    {
      kind,
      name,
      line,
      profile: literal("profile", "prof"),
      provider: literal("provider", "cloud_provider"),
    },
  ];
}

function mayBeCommand({ key }: Entry): boolean {
  return key === undefined || ["cmd", "name", "arg", "args", "job_args"].includes(key);
}

function inCommand({ value = "", line: first }: Entry): Found[] {
  if (!value.includes("cloud")) return [];
  return commandsIn(value).flatMap(({ words, offset }) => inWords(words, first + offset));
}

function inWords([program = "", ...args]: readonly string[], line: number): Found[] {
  const name = basename(program);
  if (name === "salt-cloud") {
    const flags = args.flatMap((word) => /^(--[a-z-]+|-[a-zA-Z]+)/.exec(word)?.[0] ?? []);
    const profile = args.find((_, index) => /^(-[a-zA-Z]*p|--profile)$/.test(args[index - 1] ?? ""));
    return [{ kind: "command", name: program, line, flags, profile }];
  }
  if (!["salt", "salt-call", "salt-run", "salt-ssh"].includes(name)) return [];
  const roster: Found[] = /(^| )--roster[ =]cloud( |$)/.test(args.join(" "))
    ? [{ kind: "roster", name: "cloud", line }]
    : [];
  // The function is the first word that looks like one, unless that is the target.
  const plain = args
    .filter((word) => !word.startsWith("-"))
    .slice(name === "salt" || name === "salt-ssh" ? 1 : 0);
  const at = plain.findIndex((word) => /^\w+\.[\w…]+$/.test(word));
  const rest = plain.slice(at + 1).map((word): Entry => {
    const [, key, value = word] = /^(\w+)=(.*)$/s.exec(word) ?? [];
    return { line, key, value, children: [] };
  });
  return [...roster, ...inCall(name === "salt-run" ? "runner" : "function", plain[at] ?? "", line, rest)];
}

const TABLES: ReadonlyMap<string, Side> = new Map([
  ["salt", "function"],
  ["__salt__", "function"],
  ["__runner__", "runner"],
  ["__runners__", "runner"],
  ["__states__", "state"],
]);

function inPython(source: string, path: string): Found[] {
  const tokens = pythonTokens(source);
  // In a runner, `__salt__` holds the other runners.
  const isRunner = /(^|\/)_?runners\//.test(path);
  const calls = callsIn(tokens, [...TABLES.keys()]).filter(
    ({ table, name }) => table !== "salt" || (path.endsWith(".sls") && isKnown("function", name)),
  );
  const found = calls.flatMap(({ table, name, line, args }) =>
    inCall(isRunner && table === "__salt__" ? "runner" : (TABLES.get(table) ?? "function"), name, line, args),
  );
  const library = tokens.filter(
    (_, index) =>
      namesLibrary(tokens, index) &&
      !calls.some(({ table, line }) => table === "salt" && line === tokens[index]?.line),
  );
  const hasRunnerClient = tokens.some(({ kind, text }) => kind === "name" && text === "RunnerClient");

  tokens.forEach(({ kind, text, line }, index) => {
    const next = tokens[index + 2]?.text ?? "";
    if (kind === "string") {
      const [, client, name = ""] = REACTION.exec(text) ?? [];
      if (client) found.push(...inCall(client === "runner" ? "runner" : "function", name, line, []));
      else if (
        path.endsWith(".sls") &&
        isKnown("state", text) &&
        !spells(tokens, index - 1, "(") &&
        !found.some((use) => use.line === line)
      )
        found.push({ kind: "state", name: text, line });
    } else if (
      path.endsWith(".sls") &&
      (text === "Cloud" || (text === "cloud" && spells(tokens, index - 2, ")", ".")))
    ) {
      if (spells(tokens, index + 1, ".") && isKnown("state", `cloud.${next}`))
        found.push({ kind: "state", name: `cloud.${next}`, line });
    } else if (spells(tokens, index - 1, ".") && /^(cmd(_\w+)?|asynchronous|function)$/.test(text)) {
      const args = argumentsAt(tokens, index + 1);
      const fun = args.find(({ value = "" }) => isKnown("function", value));
      if (fun?.value)
        found.push(
          ...inCall(hasRunnerClient && fun === args[0] ? "runner" : "function", fun.value, fun.line, args),
        );
    } else if (/^(system|popen|Popen|run|call|check_call|check_output|getoutput)$/.test(text)) {
      const args = argumentsAt(tokens, index + 1);
      const [first] = args;
      if (first && spells(tokens, index + 2, "["))
        found.push(
          ...inWords(
            args.map(({ value = "" }) => value),
            first.line,
          ),
        );
      else if (first) found.push(...inCommand(first));
    }
  });
  // One import stands for all that the file does with the library.
  return [
    ...found,
    ...library.slice(0, 1).map(({ line }): Found => ({ kind: "python", name: "salt.cloud", line })),
  ];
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
