import { type Driver, describeKeys, type Kind } from "@spindrift/core";
import type { ZodType } from "zod";
import { machineSettings, providerSettings, resourceSettings, STRUCTURE_KEYS } from "../settings/common.ts";
import { type KeySet, keySetOf } from "../settings/key-set.ts";

/** By name, the keys that are not `observed` or `local`, and whether the schema says so or says nothing. */
type FixedNames = ReadonlyMap<string, "fixed" | "unclassed">;

/** What a driver's schemas read, for one kind of resource. The same for all of its providers. */
export interface DriverKeys {
  /** Undefined if the driver lacks the kind. */
  readonly definition: Kind<unknown, unknown> | undefined;
  /** The driver's own provider keys. */
  readonly connectionKeys: KeySet;
  /** The driver's own keys for this kind. */
  readonly specKeys: KeySet;
  /** Everything that a profile or map entry may set. */
  readonly entryKeys: KeySet;
  /** Everything that a provider may set. */
  readonly everyKey: KeySet;
  /** The keys that count only at creation: the driver's, and the deployer's. */
  readonly fixedKeys: Record<"spec" | "deploy", FixedNames>;
  /** The driver's keys that name a file to send. */
  readonly fileKeys: ReadonlySet<string>;
  /** The driver's keys that name other resources, each with a kind that it may name. */
  readonly references: readonly (readonly [key: string, kind: string])[];
}

export type KeysOf = (driver: Driver, kind?: string) => DriverKeys;

/** Works each out once. `deploy` is the schema of the deployer's settings. */
export function createKeysOf(deploy: ZodType | undefined): KeysOf {
  const known = new Map<Driver, Map<string | undefined, DriverKeys>>();
  return (driver, kind) => {
    const byKind = known.get(driver) ?? new Map<string | undefined, DriverKeys>();
    const keys = byKind.get(kind) ?? readKeys(driver, kind, deploy);
    known.set(driver, byKind.set(kind, keys));
    return keys;
  };
}

function readKeys(driver: Driver, kind: string | undefined, deploy: ZodType | undefined): DriverKeys {
  const kinds = new Map(Object.entries(driver.kinds ?? {}));
  // Machines differ from other kinds in what their requests and listings call them, which only `resourceApi` minds.
  const definition = kind === undefined ? (driver.machines as DriverKeys["definition"]) : kinds.get(kind);
  const spec = definition?.spec;
  const own = spec ? describeKeys(spec).keys : [];
  const specKeys = keySetOf([spec]);
  const structure = [...STRUCTURE_KEYS];
  if (specKeys.known.has("userdata")) structure.push("userdata_file", "userdata_template");
  const specs = [driver.machines, ...kinds.values()].map((one) => one?.spec);
  return {
    definition,
    connectionKeys: keySetOf([providerSettings, driver.settings]),
    specKeys,
    entryKeys: keySetOf(
      kind === undefined ? [machineSettings, spec, deploy] : [resourceSettings, spec],
      structure,
    ),
    everyKey: keySetOf([providerSettings, driver.settings, machineSettings, ...specs, deploy], structure),
    fixedKeys: { spec: fixedNames(spec), deploy: fixedNames(kind === undefined ? deploy : undefined) },
    fileKeys: new Set(own.flatMap(({ name, sentFile }) => (sentFile ? name : []))),
    references: own.flatMap(({ name, refersTo = [name] }) =>
      refersTo.filter((other) => kinds.has(other)).map((other) => [name, other] as const),
    ),
  };
}

function fixedNames(schema: ZodType | undefined): FixedNames {
  return new Map(
    (schema ? describeKeys(schema).keys : []).flatMap(({ name, keyClass }) =>
      keyClass === undefined || keyClass === "fixed" ? [[name, keyClass ?? "unclassed"]] : [],
    ),
  );
}
