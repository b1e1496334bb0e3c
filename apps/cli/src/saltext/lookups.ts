// The functions that only read. Templates decide by their answers, so one that is incomplete is an error.
import { type JsonObject, usageError } from "@spindrift/core";
import type { ActionResult } from "@spindrift/engine";
import { rosterEntry } from "../output/inventory.ts";
import { reportGaps } from "../output/plan.ts";
import { jsonOf } from "../output/values.ts";
import type { ModeResult } from "../salt-cloud/mode.ts";
import { providersMatching } from "../salt-cloud/modes/configured.ts";
import { listCatalogue } from "../salt-cloud/modes/functions.ts";
import { type Fields, query } from "../salt-cloud/modes/query.ts";
import type { Answer, SaltContext, SaltFunction } from "./reply.ts";
import { type Request, required } from "./request.ts";

const QUERY_TYPES: ReadonlyMap<string, Fields> = new Map([
  ["list_nodes", "query"],
  ["list_nodes_min", "query"],
  ["list_nodes_full", "full_query"],
  ["list_nodes_select", "select_query"],
]);

export function whole({ ok, result = {} }: ModeResult): Answer {
  return ok ? { ok, result } : { ok };
}

export function catalogue(kind: "locations" | "images" | "sizes"): SaltFunction {
  return async (context, { args }) => whole(await listCatalogue(kind, args.provider ?? "all", {})(context));
}

export const listing: SaltFunction = async (context, request) => {
  const type = required(request, "query_type");
  const fields = QUERY_TYPES.get(type);
  if (!fields)
    throw usageError(`There is no query_type ${type}`, `Use ${[...QUERY_TYPES.keys()].join(", ")}.`);
  providersMatching(context.engine.config, "all");
  return whole(await query(fields)({ ...context, options: { ...context.options, map: undefined } }));
};

/** The ids of the providers that a call is confined to. */
export function providersOf({ engine }: SaltContext, { args }: Request): string[] | undefined {
  return args.provider ? providersMatching(engine.config, args.provider).map(({ id }) => id) : undefined;
}

/** Undefined only if there is certainly no such machine. */
async function show(context: SaltContext, request: Request): Promise<ActionResult | undefined> {
  const name = required(request, "name");
  const options = { providers: providersOf(context, request), signal: context.signal };
  const [shown] = await context.engine.act("show_instance", [name], {}, options);
  if (shown?.uncertain) throw usageError(`${name}: ${shown.message}`);
  return shown?.status === "not-found" ? undefined : shown;
}

export const hasInstance: SaltFunction = async (context, request) => ({
  ok: true,
  result: (await show(context, request)) !== undefined,
});

export const getInstance: SaltFunction = async (context, request) => {
  const shown = await show(context, request);
  if (shown && shown.status !== "done") throw usageError(`${shown.selector}: ${shown.message}`);
  return { ok: true, result: shown?.result ?? null };
};

export const roster: SaltFunction = async ({ engine, terminal, signal }, { args }) => {
  providersMatching(engine.config, "all");
  const prefer = args.order?.[0] === "private" ? "private" : undefined;
  const { hosts, gaps } = await engine.inventory({ map: args.path, prefer, profileLogins: true, signal });
  reportGaps(terminal, gaps);
  const entries = hosts.filter(({ address }) => address).map((host) => [host.alias, rosterEntry(host)]);
  return whole({ ok: gaps.length === 0, result: jsonOf(Object.fromEntries(entries)) as JsonObject });
};
