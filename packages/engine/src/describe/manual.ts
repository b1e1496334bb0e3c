import { type Driver, describeKeys, type JsonObject, text } from "@spindrift/core";
import * as z from "zod";
import { MACHINE } from "../runtime/names.ts";
import { DEFAULT_CONCURRENCY } from "../runtime/providers/providers.ts";
import type { Session } from "../runtime/session.ts";
import { machineSettings, providerSettings, resourceSettings } from "../runtime/settings/common.ts";
import { describeFunction, describeTable, type FunctionInfo } from "../salt/job/describe.ts";
import { buildTable } from "../salt/modules/table.ts";
import { editorSchema, type SchemaKind } from "./editor-schemas.ts";
import { describeSettings, type Key, keysOf, type SettingInfo } from "./manual-keys.ts";

/** All that a driver's schemas say about it. */
export interface DriverManual {
  readonly name: string;
  /** Set if its targets are devices, whose settings are a pillar's `proxy` mapping. */
  readonly proxytype?: string | undefined;
  readonly settings: {
    /** Of a provider, or of a device. */
    readonly provider: readonly SettingInfo[];
    /** Both are empty for a driver that manages no machines. */
    readonly machine: readonly SettingInfo[];
    readonly deploy: readonly SettingInfo[];
    /** Those of each other kind, if it has any. */
    readonly kinds?: Readonly<Record<string, readonly SettingInfo[]>> | undefined;
  };
  /** Its functions and states, without those that every driver has. */
  readonly functions: readonly FunctionInfo[];
  /** What `salt-cloud -a` can run. */
  readonly actions: readonly FunctionInfo[];
  /** JSON Schemas for editors, by the kind of file. */
  readonly schemas: Readonly<Partial<Record<SchemaKind, JsonObject>>>;
}

/** The engine reads these for a driver that takes `userdata`. */
const userdataSettings = z.object({
  userdata_file: text.optional().describe("A local file that holds `userdata`"),
  userdata_template: z.literal(["jinja", false]).optional().describe("`jinja` renders the user data first"),
});

export async function describeDriver(session: Session, written: string): Promise<DriverManual> {
  const name = session.loader.canonical(written);
  const driver = await session.loader.load(name);
  const stem = name.replace(/-proxy$/, "");
  const proxytype =
    !driver.machines && stem !== name && session.loader.canonical(stem) === name ? stem : undefined;
  const spec = driver.machines?.spec;

  const own = keysOf(driver.settings);
  const provider = proxytype ? own : merged(own, limitKeys(driver));
  const machine = spec ? entryKeys(spec, machineSettings) : [];
  const kinds = Object.entries(driver.kinds ?? {}).map(
    ([kind, { spec }]) => [kind, entryKeys(spec, resourceSettings)] as const,
  );
  const kind = z.enum([...(spec ? [MACHINE] : []), ...kinds.map(([kind]) => kind)]).optional();
  const kindKeys = keysOf(z.object({ kind: kind.describe("What the profile makes") }));
  const others = kinds.length > 0 ? [kindKeys, ...kinds.map(([, keys]) => keys)] : [];
  const deploy = spec && session.deployer ? keysOf(session.deployer.settings) : [];

  const open = [driver.settings, spec].some((schema) => schema && describeKeys(schema).open);
  // A key may mean something else to each kind, and a file holds profiles of them all.
  function forAnyKind(key: Key): Key {
    const rivals = others.flat().filter((other) => other !== key && other.name === key.name);
    return rivals.length > 0
      ? { ...key, schema: { anyOf: [key, ...rivals].map(({ schema }) => schema) } }
      : key;
  }
  const schema = (kind: SchemaKind, ...keys: readonly Key[][]): [SchemaKind, JsonObject] => [
    kind,
    editorSchema(kind, name, merged(...keys).map(forAnyKind), open),
  ];
  const schemas = [
    proxytype ? schema("pillar", provider) : schema("providers", provider, machine, deploy),
    ...(spec || kinds.length > 0 ? (["profiles", "map"] as const) : []).map((file) =>
      schema(file, machine, deploy, ...others),
    ),
  ];
  return {
    name,
    proxytype,
    settings: {
      provider: describeSettings(provider),
      machine: describeSettings(machine),
      deploy: describeSettings(deploy),
      ...(kinds.length > 0 && {
        kinds: Object.fromEntries(kinds.map(([kind, keys]) => [kind, describeSettings(keys)])),
      }),
    },
    ...callables(driver),
    schemas: Object.fromEntries(schemas),
  };
}

/** Of keys with one name, the first that has an effect. */
function merged(...lists: readonly (readonly Key[])[]): Key[] {
  const keys = new Map<string, Key>();
  for (const key of lists.flat()) if (keys.get(key.name)?.retired ?? true) keys.set(key.name, key);
  return [...keys.values()];
}

function limitKeys({ concurrency = DEFAULT_CONCURRENCY }: Driver): Key[] {
  return keysOf(providerSettings).map((key) =>
    key.name === "concurrency" ? { ...key, schema: { ...key.schema, default: concurrency } } : key,
  );
}

function entryKeys(spec: z.ZodType, common: z.ZodType): Key[] {
  const own = keysOf(spec);
  const takesUserdata = own.some(({ name }) => name === "userdata");
  return merged(own, takesUserdata ? keysOf(userdataSettings) : [], keysOf(common));
}

function callables(driver: Driver): Pick<DriverManual, "functions" | "actions"> {
  const table = buildTable(driver);
  const shared = buildTable({ ...driver, machines: undefined, functions: undefined }).functions;
  const functions = describeTable(table).filter(({ name, kind }) =>
    kind === "state"
      ? Object.hasOwn(driver.states ?? {}, name)
      : !shared.has(name) || Object.hasOwn(driver.functions ?? {}, name),
  );
  const actions = Object.entries(driver.machines?.actions ?? {}).map(([name, action]) =>
    describeFunction("function", name, action),
  );
  return { functions, actions: actions.sort((a, b) => (a.name < b.name ? -1 : 1)) };
}
