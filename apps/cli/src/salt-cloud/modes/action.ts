import type { JsonObject, MachineState } from "@spindrift/core";
import type { ActionResult, Source } from "@spindrift/engine";
import { confirm, group } from "../changes.ts";
import { Refusal } from "../exit.ts";
import { type CloudContext, type Leaf, type Mode, nest, placeOf, profileProviders } from "../mode.ts";
import { findMachines } from "./query.ts";

/** The actions that work on a map, each with the state of the machines that it applies to. */
const MAP_ACTIONS: ReadonlyMap<string, MachineState> = new Map([
  ["start", "stopped"],
  ["stop", "running"],
  ["reboot", "running"],
]);

/** Names, and the providers to look for them on. Default: all. */
type Batch = readonly [names: readonly string[], providers: readonly string[] | undefined];

export function act(
  action: string,
  names: readonly string[],
  kwargs: JsonObject,
  providers?: readonly string[],
): Mode {
  return (context) => actOn(action, [[names, providers ?? profileProviders(context)]], kwargs)(context);
}

function actOn(action: string, batches: readonly Batch[], kwargs: JsonObject, source?: Source): Mode {
  return async (context) => {
    const { engine, terminal, signal } = context;
    const all = batches.flatMap(([names]) => names);
    if (!(await confirm(context, group(`are set to be actioned with "${action}"`, all))))
      return { result: {}, ok: true };
    const acting = batches.map(([names, providers]) =>
      engine.act(action, names, kwargs, { providers, source, signal }),
    );
    const results = (await Promise.all(acting)).flat();
    const undone = results.filter(({ status }) => status !== "done");
    for (const { selector, message } of undone) terminal.error(`${selector}: ${message}`);
    const onlyAbsent = undone.every(({ status, uncertain }) => status === "not-found" && !uncertain);
    return { result: describe(context, action, results), ok: undone.length === 0, onlyAbsent };
  };
}

export function actOnMap(action: string, map: string, names: readonly string[], kwargs: JsonObject): Mode {
  const from = MAP_ACTIONS.get(action);
  if (!from)
    throw new Refusal(`With a map, the only actions are start, stop, reboot and destroy, not '${action}'`);
  return async (context) => {
    const { declared, ok } = await findMachines(context, map, names);
    const due = declared.filter(({ state }) => state === from);
    if (due.length === 0) return { result: {}, ok };
    const batches = [...new Set(due.map(({ provider }) => provider))].map(
      (id): Batch => [due.filter(({ provider }) => provider === id).map(({ name }) => name), [id]],
    );
    const answer = await actOn(action, batches, kwargs, { map, names, skipUnknownProfiles: true })(context);
    return { ...answer, ok: answer.ok && ok };
  };
}

function describe(context: CloudContext, action: string, results: readonly ActionResult[]): JsonObject {
  const having = (...statuses: readonly ActionResult["status"][]): ActionResult[] =>
    results.filter(({ status }) => statuses.includes(status));
  const selectors = (among: readonly ActionResult[]): string[] => among.map(({ selector }) => selector);
  const leaves = having("done", "failed").map(
    ({ provider, selector, status, result = null, message = "" }): Leaf => [
      [...placeOf(context, provider), selector],
      status === "done" ? result : { Error: message },
    ],
  );

  const invalid = having("unknown-action");
  for (const driver of new Set(invalid.map((one) => one.driver))) {
    const own = invalid.filter((one) => one.driver === driver);
    leaves.push([["Invalid Actions", `${driver}.${action}`], selectors(own)]);
  }
  const left = having("not-found", "ambiguous", "unknown-action");
  const missing = having("not-found");
  if (left.length > 0) {
    leaves.push([["Not Actioned/Not Running"], selectors(left)]);
    // With nothing missing, Salt repeats the other list here.
    leaves.push([["Not Found"], selectors(missing.length > 0 ? missing : invalid)]);
  }
  return nest(leaves);
}
