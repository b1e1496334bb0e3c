import { formatDiagnostic, suggest, usageError } from "@spindrift/core";
import { findProvider, requireUsableConfig } from "../runtime/providers/providers.ts";
import { type SaltRuntime, withCall } from "../salt/call/context.ts";
import { inventoryOf } from "../salt/call/targets.ts";
import { describeTable, type FunctionInfo } from "../salt/job/describe.ts";
import { describeFailure } from "../salt/job/failures.ts";
import { loadInventory } from "../salt/modules/generations.ts";

export interface EngineStatus {
  /** 1, and one more for each reload that succeeded. */
  readonly generation: number;
  readonly devices: number;
  /** Devices that have been called, and so have a connection that their driver looks after. */
  readonly connections: number;
  /** The user's own files. */
  readonly modules: number;
  /** Drivers, modules and pillars that did not load, as masked text. */
  readonly problems: readonly string[];
}

export async function engineStatus(salt: SaltRuntime): Promise<EngineStatus> {
  requireUsableConfig(salt.session);
  return withCall(salt, {}, async ({ session, files, generation, table }) => {
    const { inventory, devices, broken } =
      generation.loaded ?? (await loadInventory(session, await files.devices()));
    const problems = new Set([...inventory.gaps, ...[...broken.values()].flat()].map(formatDiagnostic));
    const targets = [...session.config.providers.values(), ...devices.values()];
    for (const driver of new Set(targets.map((target) => target.driver))) {
      try {
        for (const failure of (await table(driver)).failures) problems.add(describeFailure(failure));
      } catch (error) {
        problems.add(session.explain(error));
      }
    }
    return {
      generation: generation.number,
      devices: devices.size,
      connections: salt.links.count(),
      modules: generation.snapshot.length,
      problems: Array.from(problems, session.masker.text),
    };
  });
}

export function describeFunctions(salt: SaltRuntime, target: string): Promise<FunctionInfo[]> {
  return withCall(salt, {}, async (context) => {
    const { session } = context;
    const provider = findProvider(session, target);
    const inventory = provider ? undefined : await inventoryOf(context);
    const found = provider ?? (await inventory?.device(target));
    if (found) return describeTable(await context.table(found.driver));
    const { providers, directory } = session.config;
    const hint = suggest(target, [...providers.keys(), ...(inventory?.ids ?? [])]);
    throw usageError(`There is no usable provider or device "${target}" in ${directory}`, hint);
  });
}
