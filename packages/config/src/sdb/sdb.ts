// Leads an address to its profile's backend.
import { formatPosition, isDriverError, isJsonObject, suggest } from "@spindrift/core";
import type { Globals } from "../paths.ts";
import { diagnosticsOf } from "../report.ts";
import { asMeant, child, fromObject, type Mapping, type Node, textOf, toObject } from "../tree.ts";
import { type Fault, faultsIn } from "../unusable.ts";
import { type Address, parseAddress, UNREAD } from "./address.ts";
import { type Backend, fail } from "./backend.ts";
import { fromEnvironment } from "./env.ts";
import { resolveSdb } from "./resolve.ts";
import { createMemo, openStores } from "./stores.ts";
import type { Asking, Sdb } from "./types.ts";
import { settingFrom } from "./value.ts";
import { fromYamlFiles } from "./yaml.ts";

export type { Asking, Sdb };

/** These take a connection or a command, and are loaded when they are first asked. */
const REMOTE: ReadonlyMap<string, Backend> = new Map<string, Backend>([
  ["vault", (lookup) => async () => (await import("./vault/read.ts")).readVault(lookup)],
  ["consul", (lookup) => async () => (await import("./consul.ts")).readConsul(lookup)],
  ["command", (lookup) => async () => (await import("./command.ts")).readCommand(lookup)],
]);
const BACKENDS: ReadonlyMap<string, Backend> = new Map([
  ["env", fromEnvironment],
  ["yaml", fromYamlFiles],
  ...REMOTE,
]);

export function isRemoteProfile(node: Node): boolean {
  return REMOTE.has(textOf(child(node, "driver")) ?? "");
}

export function isSdbProfile(node: Node): node is Mapping {
  return textOf(child(node, "driver")) !== undefined;
}

/** Each file of values is read once. Other stores' answers last as long as `globals.stores` says. */
export function createSdb(globals: Globals): Sdb {
  const profiles = new Map(
    [...globals.master.tree.entries, ...globals.main.tree.entries].filter(
      (entry): entry is [string, Mapping] => isSdbProfile(entry[1]),
    ),
  );
  const { stores = openStores({}) } = globals;
  const shared = { globals, stores, files: createMemo(), answers: stores.answers() };

  /** `waiting` names the profiles whose own settings need this value. */
  function find(
    address: Address,
    { at = { file: "" }, pillar = {} }: Asking,
    waiting: readonly string[],
  ): ReturnType<Backend> | Fault {
    const { profile: name, key } = address;
    const written = Object.hasOwn(pillar, name) ? pillar[name] : undefined;
    const settings = profiles.get(name) ?? (isJsonObject(written) ? fromObject(written, at) : undefined);
    if (key === "") return { message: "names no key", hint: "Write sdb://PROFILE/KEY." };
    if (!settings || !isSdbProfile(settings)) {
      const hint = `Define it in the main file, as in \`${name}: {driver: env}\`.`;
      const message = `names the sdb profile "${name}", which is not defined`;
      return { message, hint: suggest(name, profiles.keys()) ?? hint };
    }
    if (waiting.includes(name))
      return { message: "is needed to reach its own store", hint: "Keep that value in another store." };
    const driver = textOf(child(settings, "driver")) ?? "";
    const backend = BACKENDS.get(driver);
    if (!backend) {
      const message = `needs the sdb backend "${driver}", which is not supported`;
      return { message, hint: `There are ${[...BACKENDS.keys()].join(", ")}. The last runs any program.` };
    }

    async function resolve(own: Mapping): Promise<Mapping> {
      const resolved = await resolveSdb(own, viewFor([...waiting, name]));
      const [fault] = faultsIn(toObject(resolved, asMeant));
      return fault
        ? fail(`its store's "${fault.path.join(".")}" cannot be used: ${fault.message}`, fault.hint)
        : resolved;
    }

    try {
      return backend({ ...address, ...shared, settings, inPillar: !profiles.has(name), at, resolve });
    } catch (error) {
      return faultOf(error);
    }
  }

  function viewFor(waiting: readonly string[]): Sdb {
    const unread = {
      message: UNREAD,
      hint: "In a template, name its top-level key as text, as in pillar['KEY'].",
    };
    return {
      peek(written, asking = {}) {
        const address = parseAddress(written);
        const found = find(address, asking, waiting);
        return settingFrom(address, asking, typeof found === "function" ? unread : found);
      },
      async get(written, asking = {}) {
        const address = parseAddress(written);
        const found = find(address, asking, waiting);
        if (typeof found !== "function") return settingFrom(address, asking, found);
        return settingFrom(address, asking, stores.offline ? unread : await found().catch(faultOf));
      },
    };
  }

  return viewFor([]);
}

function faultOf(error: unknown): Fault {
  if (isDriverError(error)) return { message: `cannot be read: ${error.message}`, hint: error.hint };
  const [{ message, hint, at } = { message: "" }] = diagnosticsOf(error);
  return { message: `cannot be read: ${at ? `${formatPosition(at)}: ` : ""}${message}`, hint };
}
