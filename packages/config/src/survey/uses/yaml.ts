// The uses in YAML that has not been rendered: states, reactions, pillar and settings.
import { suggest } from "@spindrift/core";
import { UNKNOWN } from "../code.ts";
import { type Entry, functionsRunBy, statesIn, valuesOf, type WrittenState } from "../outline.ts";
import {
  CLOUD_FUNCTION,
  CLOUD_FUNCTIONS,
  type Found,
  inCall,
  inCommand,
  isKnown,
  REACTION,
  type Side,
} from "./calls.ts";

/** Kubernetes has a `cloud.conf` too, and cloud-init a `/etc/cloud`. */
const CLOUD_FILE =
  /(^|\/)cloud\.(providers|profiles|(providers|profiles|maps|conf|deploy|…)\.d)(\/|$)|(^|\/)salt\/cloud($|\.…|\.maps?\b)/;
const WRITES_FILE =
  /^file\.(managed|recurse|serialize|copy|symlink|append|prepend|blockreplace|replace|line)$/;

export function inPillar(top: readonly Entry[]): Found[] {
  return valuesOf(top, "cloud")
    .filter(({ key = "" }) => ["providers", "profiles", "maps"].includes(key))
    .map(({ key, line }) => ({ kind: "pillar", name: `cloud:${key}`, line }));
}

/** Reactors' tags, schedules and rosters: in the master's settings, and in pillar and templates that become settings. */
export function inSettings(entries: readonly Entry[], path: readonly string[]): Found[] {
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

export function inStates(top: readonly Entry[]): Found[] {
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
  return [...reactions, ...statesIn(ids).flatMap((state) => [...inState(state), ...inConditions(state)])];
}

function inState(state: WrittenState): Found[] {
  const { name, line, args, subjects } = state;
  const [module, fun = ""] = name.split(".");
  const others = args.filter(({ key }) => key !== "name");
  const calls = (side: Side, named = subjects): Found[] =>
    named.flatMap(({ value = "", line }) => inCall(side, value, line, others));
  const naming = (kind: Found["kind"], pattern: RegExp): Found[] =>
    subjects.flatMap(({ value = "", line }) => (pattern.test(value) ? [{ kind, name: value, line }] : []));

  if (module === "cloud") {
    // Data that Jinja loads may have a key of that shape too.
    const isMeant = fun.includes(UNKNOWN) || isKnown("function", name) || suggest(fun, CLOUD_FUNCTIONS.state);
    return isMeant ? inCall("state", name, line, args) : [];
  }
  if (name === "salt.runner") return calls("runner");
  if (name === "salt.function" || module === "loop") return calls("function");
  if (name === "salt.wait_for_event") return naming("event", /^salt\/cloud/);
  if (name === "salt.parallel_runners")
    return valuesOf(args, "runners").flatMap(({ key, line, children }) =>
      inCall("runner", valuesOf(children, "name")[0]?.value ?? key ?? "", line, children),
    );
  if (name === "schedule.present") return scheduled(calls("function", valuesOf(args, "function")));
  if (name === "cron.present") return scheduled(subjects.flatMap(inCommand));
  if (module === "cmd" && !fun.includes("script")) return subjects.flatMap(inCommand);
  if (WRITES_FILE.test(name)) return naming("file", CLOUD_FILE);
  return functionsRunBy(state).flatMap((run) => inCall("function", run.name, run.line, run.args));
}

function inConditions({ args }: WrittenState): Found[] {
  return valuesOf(args, "onlyif", "unless", "check_cmd").flatMap((condition) =>
    condition.key === "fun"
      ? inCall("function", condition.value ?? "", condition.line, [])
      : inCommand(condition),
  );
}
