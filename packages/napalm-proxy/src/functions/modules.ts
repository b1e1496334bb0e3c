import {
  anyMapping,
  type Difference,
  DriverError,
  describeError,
  isJsonArray,
  isJsonObject,
  isTruthy,
  type Json,
  type JsonObject,
  type LoadedModules,
  type LoadModulesRequest,
  type ModuleEntry,
  type ModuleRequest,
  type ModuleSource,
  type Typed,
  untilAborted,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, discardOurs, inJob } from "../api/client.ts";
import { type Slots, send } from "../api/device.ts";
import { lostCall, WorkerLost } from "../api/errors.ts";
import { poolOf } from "../api/pool.ts";
import { findPython } from "../api/python.ts";
import { moduleIndex, moduleReturn, type Question } from "../api/wire.ts";
import type { Request, Worker } from "../api/worker.ts";
import { withoutStrays } from "../model/keywords.ts";
import { whyAbsent } from "./absent.ts";
import { grainsOfSettings } from "./grains.ts";
import { functions } from "./index.ts";
import { createRelay } from "./relay.ts";

const INDEX_TIMEOUT_MS = 60_000;
/** How many files may each end or hang a process before the rest are given up on. */
const MOST_FAULTS = 3;
/** A module's deadline, in units of the device's `timeout`. */
const REPLIES_PER_MODULE = 15;
const DEEPEST_NESTING = 32;

/** A file with a `fault` fails with it, and is never run again. Only a helper has a `name`. */
type Source = Pick<ModuleSource, "kind" | "path" | "text"> & {
  readonly fault?: string;
  readonly name?: string;
};

interface Snapshot {
  readonly key: number;
  readonly sources: readonly Source[];
  /** The functions that the user's files offer, some perhaps in place of ours. */
  readonly offered: ReadonlySet<string>;
}

type Index = z.output<typeof moduleIndex>;

export async function loadModules(request: LoadModulesRequest): Promise<LoadedModules<Client>> {
  const pool = poolOf(request.context);
  const files = request.sources.map(({ kind, path, text }) => ({ kind, path, text }));
  const { sources, index } =
    files.length > 0
      ? await indexOf(request, [...files, ...(request.helpers ?? [])])
      : { sources: [], index: [] };
  const offered = new Set(offersOf(index, "modules").map(({ name }) => name));
  const snapshot = { key: pool.nextKey(), sources, offered };
  const grainFiles = index
    .filter(({ kind, failure }) => kind === "grains" && !failure)
    .map(({ file }) => file);
  const grains = async (client: Client, job: ModuleRequest): Promise<JsonObject> => {
    // Asking the target for its grains would come back here.
    const known = client.device.grains ?? grainsOfSettings(client.device.settings);
    const message = { op: "grains", name: "_grains", files: grainFiles, grains: known };
    const found = await run(client, { ...job, test: true }, snapshot, message);
    return isJsonObject(found) ? found : {};
  };
  return {
    functions: entriesOf(index, "modules", snapshot, (result) => result),
    states: entriesOf(index, "states", snapshot, reportOf),
    failures: index.flatMap(({ namespaces, file, path, failure }) =>
      failure === null ? [] : { namespace: namespaces[0] ?? file, path, reason: failure },
    ),
    ...(grainFiles.length > 0 && { grains }),
    release: async () => pool.forget(snapshot.key),
  };
}

/** In a process of its own, so that a file that crashes or hangs on import costs no device its connection. */
async function indexOf(
  request: LoadModulesRequest,
  sources: readonly Source[],
): Promise<{ sources: readonly Source[]; index: Index }> {
  const { context, signal } = request;
  // Devices may each name an interpreter, and most modules can be listed without NAPALM.
  const worker = poolOf(context).spare(findPython(context) ?? "python3");
  let importing: string | undefined;
  let fault: string;
  async function answer(question: Question): Promise<Typed> {
    if (question.about === "import") importing = question.path;
    return { value: null };
  }
  try {
    await untilAborted(worker.ready, signal);
    const message = { op: "index", sources };
    const listing = worker.request({ message, timeoutMs: INDEX_TIMEOUT_MS, answer });
    return { sources, index: moduleIndex.parse(await untilAborted(listing, signal)) };
  } catch (error) {
    if (!(error instanceof WorkerLost)) throw error;
    fault = describeError(error);
  } finally {
    await worker.stop();
  }
  if (importing === undefined || sources.filter((source) => source.fault).length >= MOST_FAULTS) {
    const place = importing ? ` at ${importing}` : "";
    throw new DriverError("fatal", `Importing the Python modules failed${place}: ${fault}`);
  }
  const marked = sources.map((source) => (source.path === importing ? { ...source, fault } : source));
  return indexOf(request, marked);
}

function offersOf(
  index: Index,
  kind: string,
): (Index[number] & { name: string; fun: string; doc: string })[] {
  return index
    .filter((module) => module.kind === kind)
    .flatMap((module) =>
      module.namespaces.flatMap((namespace) =>
        Object.entries(module.functions).map(([fun, doc]) => ({
          ...module,
          name: `${namespace}.${fun}`,
          fun,
          doc,
        })),
      ),
    );
}

function entriesOf<Result>(
  index: Index,
  kind: string,
  snapshot: Snapshot,
  finish: (result: Json, name: string) => Result,
): Record<string, ModuleEntry<Client, Result>> {
  const offers = offersOf(index, kind);
  const entries: Record<string, ModuleEntry<Client, Result>> = {};
  for (const { name, fun, doc, path, ignoredHooks } of offers) {
    const files = offers.filter((offer) => offer.name === name).map(({ file }) => file);
    entries[name] ??= {
      doc,
      path,
      ignoredHooks,
      async run(client, job) {
        const { args, kwargs, target } = job;
        const grains = await target.grains();
        const message = { op: "run", kind, name, files, function: fun, args, kwargs, grains };
        const { value, failed } = moduleReturn.parse(await run(client, job, snapshot, message));
        if (failed) job.fail();
        return finish(value, name);
      },
    };
  }
  return entries;
}

function commentOf(value: Json): string {
  if (isJsonArray(value)) return value.map(commentOf).join("\n");
  return isJsonObject(value) ? JSON.stringify(value) : String(value ?? "");
}

const stateResult = z.object({
  // Salt takes any value for these two.
  result: z
    .custom<Json>((value) => value !== undefined)
    .transform((value) => (value === null ? null : isTruthy(value))),
  comment: z.custom<Json>((value) => value !== undefined).transform(commentOf),
  changes: anyMapping,
  skip_watch: z.coerce.boolean().optional(),
});

function reportOf(returned: Json, name: string): Difference & { readonly skipWatch: boolean } {
  const parsed = stateResult.safeParse(returned);
  if (!parsed.success) throw new DriverError("fatal", `${name} must return result, comment and changes`);
  const { result, comment, changes, skip_watch = false } = parsed.data;
  return { comment, changes, failed: result === false, pending: result === null, skipWatch: skip_watch };
}

/** The engine knows whether a file failed to load, or the function needs a minion, and says so when it is called. */
async function explainAbsence(job: ModuleRequest, name: string): Promise<string> {
  return (
    whyAbsent(name) ?? job.call(name, [], {}).then(() => `${name} is not offered to modules`, describeError)
  );
}

async function run(
  client: Client,
  job: ModuleRequest,
  snapshot: Snapshot,
  about: JsonObject & { readonly name: string },
): Promise<Json> {
  const { device } = client;
  const { settings } = device;
  const { target, functionNames } = job;
  const test = client.test || job.test;
  const pillar = await target.pillar();
  const proxy = { ...(isJsonObject(pillar.proxy) && pillar.proxy), ...settings.written, proxytype: "napalm" };
  const common = { ...about, test, opts: { id: target.id, test, proxy }, pillar, functionNames };
  const relay = createRelay(job);
  async function answer(question: Question): Promise<Typed> {
    if (question.about === "helper") return relay.resume(question);
    if (question.about === "absence") return { value: await explainAbsence(job, question.name) };
    if (question.about === "function") {
      const { name, args, helpers } = question;
      const builtIn = snapshot.offered.has(name) ? undefined : functions[name];
      const kwargs = builtIn ? withoutStrays(builtIn, question.kwargs) : question.kwargs;
      return helpers.length > 0 ? relay.start({ ...question, kwargs }) : job.callTyped(name, args, kwargs);
    }
    if (question.about !== "option") return { value: null };
    const value = (await target.option(question.name)) ?? null;
    return Number.isInteger(value) ? job.callTyped("config.get", [question.name], {}) : { value };
  }

  return inJob({ ...client, test }, job, async (client) => {
    // A module can reach the driver without us, and must not find a failed job's candidate there.
    if (device.abandoned && device.modules === 0) await discardOurs(client);
    if (device.modules >= DEEPEST_NESTING) {
      const message = `${about.name}: modules call each other more than ${DEEPEST_NESTING} deep`;
      throw new DriverError("fatal", message);
    }
    // A module that another called runs in that one's slot, or a full worker would wait for itself.
    const slots = (worker: Worker): Slots => (device.modules > 0 ? (task) => task() : worker.modules);
    let started = false;
    const request = (worker: Worker): Request => {
      if (!worker.snapshots.has(snapshot.key)) {
        worker.snapshots.add(snapshot.key);
        worker.tell({ op: "remember", snapshot: snapshot.key, sources: snapshot.sources });
      }
      started = true;
      const outermost = device.modules === 0;
      device.modules++;
      const message = { ...common, device: device.key, snapshot: snapshot.key, outermost };
      return { message, timeoutMs: settings.timeout * 1000 * REPLIES_PER_MODULE, answer };
    };
    try {
      return await send(device, job.signal, request, slots);
    } catch (error) {
      throw error instanceof WorkerLost ? lostCall(`${about.name} failed:`, error, test) : error;
    } finally {
      if (started) device.modules--;
    }
  });
}
