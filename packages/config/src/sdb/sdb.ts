import {
  ConfigError,
  formatPosition,
  isJsonObject,
  type JsonObject,
  type Position,
  suggest,
} from "@spindrift/core";
import { readOptional } from "../files.ts";
import { mergeAll } from "../merge.ts";
import { type Globals, resolveUserPath } from "../paths.ts";
import { diagnosticsOf } from "../report.ts";
import { isCredentialName, looksLikeCredential } from "../secrets.ts";
import {
  asMeant,
  child,
  fromObject,
  isNull,
  itemsOf,
  type Mapping,
  mapping,
  type Node,
  type Scalar,
  textOf,
  toJson,
} from "../tree.ts";
import { type Fault, faultIn, standIn } from "../unusable.ts";
import { readStrictly } from "../yaml/read.ts";
import { isAddress, parseAddress } from "./address.ts";

export interface Asking {
  readonly at?: Position | undefined;
  /** The setting that the value is for. */
  readonly key?: string | undefined;
  /** As in Salt, a profile that the main and master files lack is looked for here. */
  readonly pillar?: JsonObject | undefined;
}

export interface Sdb {
  /** What `sdb://PROFILE/KEY` holds, or else a stand-in. */
  get(address: string, asking?: Asking): Promise<Node>;
  /** The same, but a value that would take a connection or a command gets a stand-in too. */
  peek(address: string, asking?: Asking): Node;
}

export function isSdbProfile(node: Node): node is Mapping {
  return textOf(child(node, "driver")) !== undefined;
}

/** Each file of values is read once. */
export function createSdb(globals: Globals): Sdb {
  const profiles = new Map(
    [...globals.master.tree.entries, ...globals.main.tree.entries].filter(
      (entry): entry is [string, Mapping] => isSdbProfile(entry[1]),
    ),
  );
  const stores = new Map<string, Mapping>();

  function storeOf(profile: Mapping): Mapping {
    const id = JSON.stringify(toJson(profile, asMeant));
    const store = stores.get(id) ?? readStore(globals, profile);
    stores.set(id, store);
    return store;
  }

  function find(name: string, key: string, at: Position, pillar: JsonObject): Node | Absence | Fault {
    const written = Object.hasOwn(pillar, name) ? pillar[name] : undefined;
    const profile = profiles.get(name) ?? (isJsonObject(written) ? fromObject(written, at) : undefined);
    if (key === "") return { message: "names no key", hint: "Write sdb://PROFILE/KEY." };
    if (!profile || !isSdbProfile(profile)) {
      const hint = `Define it in the main file, as in \`${name}: {driver: env}\`.`;
      const message = `names the sdb profile "${name}", which is not defined`;
      return { message, hint: suggest(name, profiles.keys()) ?? hint };
    }
    const backend = textOf(child(profile, "driver"));
    if (backend === "env") {
      const value = Object.hasOwn(globals.env, key) ? globals.env[key] : undefined;
      return value === undefined ? { advice: `Export ${key}` } : { kind: "scalar", at, value };
    }
    if (backend !== "yaml") {
      const message = `needs the sdb backend "${backend}", which is not supported`;
      return { message, hint: "Use the env or the yaml backend." };
    }
    try {
      const found = key.split(":").reduce<Node | undefined>(step, storeOf(profile));
      return found && !isNull(found) ? found : { advice: `Add ${key} to a file of "${name}"` };
    } catch (error) {
      const [{ message, hint, at: place } = { message: "" }] = diagnosticsOf(error);
      return { message: `cannot be read: ${place ? `${formatPosition(place)}: ` : ""}${message}`, hint };
    }
  }

  const peek: Sdb["peek"] = (written, { at = { file: "" }, key: setting = "", pillar = {} } = {}) => {
    const { profile: name, key, option, shown: address } = parseAddress(written);
    const isCredential = isCredentialName(key) || isCredentialName(setting.split(".").at(-1) ?? "");
    const refuse = ({ message, hint }: Fault, missingCredential = false): Scalar => ({
      kind: "scalar",
      at,
      value: standIn({ message: `${address} ${message}`, hint, missingCredential }),
    });

    function adopt(node: Node, named: boolean): Node {
      if (node.kind === "list") return { ...node, at, items: node.items.map((item) => adopt(item, named)) };
      if (node.kind === "mapping") {
        const { entries } = node;
        const inner = Array.from(entries, ([each, item]): [string, Node] => [
          each,
          adopt(item, isCredentialName(`${key}:${each}`, entries.keys())),
        ]);
        return { ...node, at, entries: new Map(inner) };
      }
      const credential = named || looksLikeCredential(node.value);
      const fault = faultOfValue(node, credential);
      return fault ? refuse(fault) : { ...node, at, fromSdb: credential ? "credential" : "setting" };
    }

    const found = find(name, key, at, pillar);
    if ("message" in found) return refuse(found, isCredential);
    // A CI system passes a secret that it does not have as empty text.
    const empty = "kind" in found && isCredential && found.kind === "scalar" && found.value === "";
    if ("kind" in found && !empty)
      return { ...adopt(found, isCredential), keyText: undefined, keyValue: undefined, keyQuoted: undefined };
    if (option === "optional") return { kind: "scalar", at, value: null };
    if (option) return adopt({ kind: "scalar", at, value: option.slice("default=".length) }, isCredential);
    const advice = "advice" in found ? found.advice : "Give it a value";
    const hint = `${advice}. If it may be missing, end the address with ?optional or ?default=VALUE.`;
    return refuse({ message: empty ? "is empty" : "is not set", hint }, isCredential);
  };
  return { peek, get: async (address, asking) => peek(address, asking) };
}

/** The profile works, and has no such key. */
interface Absence {
  readonly advice: string;
}

/** One step of Salt's `a:b:0` look-up. */
function step(node: Node | undefined, name: string): Node | undefined {
  if (node?.kind !== "list") return child(node, name);
  if (/^-?\d+$/.test(name)) return node.items.at(Number(name));
  return node.items.map((item) => (item.kind === "mapping" ? child(item, name) : undefined)).find(Boolean);
}

function faultOfValue({ value, bare }: Scalar, isCredential: boolean): Fault | undefined {
  if (typeof value !== "string") {
    if (!isCredential || value === null || bare === undefined || bare === String(value)) return undefined;
    if (typeof value === "boolean" && /^(true|false)$/i.test(bare)) return undefined;
    return {
      message: `is read by YAML as a ${typeof value}, not as it is written`,
      hint: "Put it in quotes.",
    };
  }
  if (isAddress(value)) return { message: "holds another address", hint: "Use that one directly." };
  if (value.startsWith("-----BEGIN PGP MESSAGE-----"))
    return { message: "is still encrypted with gpg", hint: "Decrypt the file first." };
  const fault = faultIn(value);
  return fault && { ...fault, message: fault.message.replace(/^the value /, "") };
}

function readStore({ directory, env }: Globals, profile: Mapping): Mapping {
  const fail = (message: string): never => {
    throw new ConfigError([{ severity: "error", message }]);
  };
  const isOn = (node: Node | undefined): boolean => node?.kind === "scalar" && node.value === true;
  if (isOn(child(profile, "gpg"))) fail("its profile asks for gpg, which is not supported");
  const trees = itemsOf(child(profile, "files")).map((name) => {
    const file = resolveUserPath(directory, textOf(name) ?? "", env);
    const root = readStrictly(readOptional(file) ?? fail(`${file} does not exist`), file);
    if (root.kind === "mapping") return root;
    return isNull(root) ? mapping(root.at) : fail(`${file} does not hold \`name: value\` entries`);
  });
  const rules = child(profile, "merge");
  const depth = textOf(child(rules, "strategy")) === "overwrite" ? 1 : undefined;
  const store = mergeAll(trees, { joinLists: isOn(child(rules, "merge_list")), depth });
  return store ?? fail("its profile lists no files");
}
