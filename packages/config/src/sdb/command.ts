// Reads a value from the output of a program, such as sops or pass. No shell is involved.
import * as z from "zod";
import { resolveUserPath } from "../paths.ts";
import { diagnosticsOf } from "../report.ts";
import { child, type Mapping, mapping, type Node } from "../tree.ts";
import { readStrictly } from "../yaml/read.ts";
import { descend, type Found, fail, type Lookup, readJson } from "./backend.ts";
import { createRunner } from "./run.ts";
import { readSettings, seconds } from "./settings.ts";

const KEY = "{key}";
/** Given a folder, pass succeeds, and prints its name above a tree. */
const LISTING = /^.*\n(?:[├└]──|[|`]--) /;

/** A line may stand for the list, if a shell would only split it. */
const wordsOf = (given: unknown): unknown =>
  typeof given === "string" && !/["'\\|&;<>$`*]/.test(given) ? given.trim().split(/\s+/) : given;
const AS_LIST =
  "expected a program and its arguments as a list, such as [pass, show], since no shell reads it";

const profileSchema = z.strictObject({
  driver: z.string(),
  command: z
    .preprocess(
      wordsOf,
      z.array(z.string(), { error: AS_LIST }).refine(([program]) => program, AS_LIST),
    )
    .refine(
      (words) => words.every((each, index) => (each === KEY ? index > 0 : !each.includes(KEY))),
      `${KEY} must be a whole argument, so that it is never read as anything else`,
    ),
  format: z.enum(["text", "line", "json", "yaml"]).default("text"),
  env: z.record(z.string(), z.string()).default({}),
  not_found: z.string().optional(),
  timeout: seconds.default(30),
});

export async function readCommand(lookup: Lookup): Promise<Found> {
  const { profile, key, settings, inPillar, globals, at, answers, stores } = lookup;
  const driver = child(settings, "driver");
  // Pillar may come from a command line or from what a device says of itself, and a store from anyone who writes to it.
  if (inPillar || (driver?.kind === "scalar" && driver.fromSdb)) {
    const hint = "Move the profile to the main, the master or the proxy file.";
    fail(`a profile that comes from ${inPillar ? "pillar" : "sdb"} may not run a command`, hint);
  }
  const given = await readSettings(
    lookup,
    `the profile "${profile}"`,
    withKeyAsText(settings),
    profileSchema,
  );
  const { format, not_found: notFound } = given;
  const isTree = format === "json" || format === "yaml";
  const command = isTree || given.command.includes(KEY) ? given.command : [...given.command, KEY];
  const steps = isTree ? key.split(":") : [key];
  const argument = command.includes(KEY) ? (steps.shift() ?? "") : "";
  if (/^-|\0/.test(argument))
    fail(`its key starts with a dash or holds a NUL, so ${command[0]} is not given it`);

  const expand = (word: string): string =>
    word.startsWith("~/") ? resolveUserPath(globals.directory, word, globals.env) : word;
  const [program = "", ...args] = command.map((word) => (word === KEY ? argument : expand(word)));
  const env = Object.fromEntries(Object.entries(given.env).map(([name, value]) => [name, expand(value)]));
  const run = answers(["command", given], () =>
    createRunner(program, {
      cwd: globals.directory,
      env: { ...globals.env, ...env },
      notFound,
      seconds: given.timeout,
      signal: stores.signal,
    }),
  );
  const root = await answers(["command", given, args], async () => {
    const output = await run(args);
    if (output && !isTree && LISTING.test(output))
      fail(`${program} lists a folder, where a value was expected`, "Name one of the entries in it.");
    return output === undefined ? undefined : parse(output, format, program, at);
  });
  if (!root) return { advice: `${program} does not find ${argument || "it"}` };
  return descend(root, steps) ?? { advice: `The output of ${program} has no ${steps.join(":")}` };
}

/** In a list, YAML reads an unquoted `{key}` as a mapping. */
function withKeyAsText(settings: Mapping): Mapping {
  const command = child(settings, "command");
  if (command?.kind !== "list") return settings;
  const items = command.items.map(
    (item): Node => (child(item, "key") ? { kind: "scalar", at: item.at, value: KEY } : item),
  );
  return mapping(settings.at, [...settings.entries, ["command", { ...command, items }]]);
}

/** No message quotes the output. */
function parse(output: string, format: string, program: string, at: Node["at"]): Node {
  if (format === "text") return { kind: "scalar", at, value: output.replace(/\r?\n$/, "") };
  if (format === "line") return { kind: "scalar", at, value: output.split(/\r?\n/, 1)[0] ?? "" };
  const hint = "Check `format` in the profile.";
  let root: Node | undefined;
  try {
    root = format === "yaml" ? readStrictly(output, program) : readJson(output, at);
  } catch (error) {
    const line = error instanceof SyntaxError ? undefined : diagnosticsOf(error)[0]?.at?.line;
    fail(
      `the output of ${program} is not valid ${format.toUpperCase()}${line ? ` at line ${line}` : ""}`,
      hint,
    );
  }
  return root && root.kind !== "scalar"
    ? root
    : fail(`the output of ${program} is not a mapping or a list`, hint);
}
