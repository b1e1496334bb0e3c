// What counts as a use of the cloud in one call or command, wherever that is written.
import { basename } from "node:path";
import type { Position } from "@spindrift/core";
import { descendants, type Entry, valuesOf } from "../outline.ts";
import { commandsIn } from "../shell.ts";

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
  /** Those that it names. */
  readonly profile?: string | undefined;
  readonly provider?: string | undefined;
  /** A command's, without their values, or a function's `hard` and `destroy`. */
  readonly flags?: readonly string[] | undefined;
  readonly scheduled?: true | undefined;
}

export type Found = Omit<CloudUse, "at"> & { readonly line: number };
export type Side = "state" | "function" | "runner";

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

/** Where each function takes a provider among its positional arguments. */
const PROVIDER_PLACES: ReadonlyMap<string, number> = new Map([
  ...words("create list_sizes list_images list_locations").map((fun) => [`cloud.${fun}`, 0] as const),
  ["cloud.has_instance", 1],
  ["cloud.get_instance", 1],
]);

export const REACTION = /^(runner|local|caller|cmd)\.(\w+\.[\w…]+)$/;
export const CLOUD_FUNCTION = /^cloud\.([\w…]+)$/;

export function isKnown(side: Side, name: string): boolean {
  return CLOUD_FUNCTIONS[side].includes(CLOUD_FUNCTION.exec(name)?.[1] ?? "");
}

/** One call of a function by name, wherever it is written. */
export function inCall(kind: Side, name: string, line: number, args: readonly Entry[]): Found[] {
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
  const given = (...keys: string[]): string | undefined => valuesOf(named, ...keys)[0]?.value;
  const flags = ["hard", "destroy"].filter((key) => /^(true|yes)$/i.test(given(key) ?? ""));
  const bare = kind === "state" ? [] : positional(name, args);
  const profile = given("profile", "prof") ?? (name === "cloud.profile" ? bare[0] : undefined);
  const provider = given("provider", "cloud_provider") ?? bare[PROVIDER_PLACES.get(name) ?? -1];
  return [{ kind, name, line, profile, provider, flags }];
}

/** A client or a relay has the function's name before its arguments. */
function positional(name: string, args: readonly Entry[]): (string | undefined)[] {
  const values = [...args, ...valuesOf(args, "arg", "args", "job_args")]
    .filter(({ key }) => key === undefined)
    .map(({ value }) => value);
  return values.slice(values.indexOf(name) + 1);
}

function mayBeCommand({ key }: Entry): boolean {
  return key === undefined || ["cmd", "name", "arg", "args", "job_args"].includes(key);
}

export function inCommand({ value = "", line: first }: Entry): Found[] {
  if (!value.includes("cloud")) return [];
  return commandsIn(value).flatMap(({ words, offset }) => inWords(words, first + offset));
}

export function inWords([program = "", ...args]: readonly string[], line: number): Found[] {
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
