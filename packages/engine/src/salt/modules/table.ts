import type { UserModule } from "@spindrift/config";
import type { Driver, DriverState } from "@spindrift/core";
import type { Session } from "../../runtime/session.ts";
import { keySetOf } from "../../runtime/settings/key-set.ts";
import { libraryFunctions } from "../builtins/library.ts";
import { machineFunctions } from "../builtins/machines.ts";
import { SALTUTIL_FUNCTIONS } from "../builtins/saltutil.ts";
import { SYSTEM_FUNCTIONS } from "../builtins/system.ts";
import { driverEntry } from "../job/calls.ts";
import type { Entry, ModuleFailure, ScriptedState, Table } from "../job/job.ts";
import { BUILT_IN_STATES } from "../states/builtin/index.ts";
import { STATE_FUNCTIONS } from "../states/functions.ts";
import type { ImportScript } from "./javascript.ts";
import { loadPython, pythonFunction, pythonState } from "./python.ts";

/** What comes with spindrift and the driver. It runs no code of the user's. */
export function buildTable(driver: Driver): Table {
  const own = Object.entries(driver.functions ?? {});
  const functions = new Map<string, Entry>([
    ...libraryFunctions(),
    ...Object.entries(SYSTEM_FUNCTIONS),
    ...Object.entries(SALTUTIL_FUNCTIONS),
    ...Object.entries(STATE_FUNCTIONS),
    ...machineFunctions(driver),
    ...own.map(([name, definition]) => [name, driverEntry(name, definition)] as const),
  ]);
  return {
    driver,
    settingKeys: keySetOf([driver.settings]),
    functions,
    states: new Map(Object.entries({ ...BUILT_IN_STATES, ...driver.states })),
    failures: [],
    shadowed: [],
  };
}

/** Lays the user's modules over a table. A file that fails is recorded, and costs only its own functions. */
export async function withUserModules(
  session: Session,
  builtIn: Table,
  snapshot: readonly UserModule[],
  importScript: ImportScript,
): Promise<Table> {
  const { driver } = builtIn;
  const functions = new Map(builtIn.functions);
  const states = new Map(builtIn.states);
  const failures: ModuleFailure[] = [];
  const shadowed: Table["shadowed"][number][] = [];
  const fail = ({ name, path }: UserModule, reason: string): void =>
    void failures.push({ namespace: name, path, reason });
  function addFunction(name: string, path: string, entry: Entry): void {
    if (builtIn.functions.has(name)) shadowed.push({ name, path });
    functions.set(name, entry);
  }
  function addState(name: string, path: string, state: DriverState<unknown> | ScriptedState): void {
    if (builtIn.states.has(name)) shadowed.push({ name, path });
    states.set(name, state);
  }

  const python: UserModule[] = [];
  for (const module of snapshot) {
    if (module.language === "python" && !driver.loadModules) continue;
    if (module.fault !== undefined) fail(module, module.fault);
    else if (module.language === "python") python.push(module);
    else if (module.kind !== "utils") {
      try {
        const script = await importScript(module);
        for (const [name, each] of script.functions) addFunction(name, module.path, driverEntry(name, each));
        for (const [name, each] of script.states) addState(name, module.path, each);
      } catch (error) {
        fail(module, session.explain(error));
      }
    }
  }

  const table = { ...builtIn, functions, states, failures, shadowed };
  if (python.length === 0) return table;
  try {
    const modules = await loadPython(session, driver, python);
    for (const [name, each] of Object.entries(modules?.functions ?? {}))
      addFunction(name, each.path, pythonFunction(name, each));
    for (const [name, each] of Object.entries(modules?.states ?? {}))
      addState(name, each.path, pythonState(name, each));
    for (const each of modules?.failures ?? [])
      failures.push({ ...each, reason: session.masker.text(each.reason) });
    return { ...table, modules };
  } catch (error) {
    const reason = session.explain(error);
    for (const module of python) fail(module, reason);
    return { ...table, provisional: true };
  }
}
