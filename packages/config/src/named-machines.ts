// The machines that a command names, where no map lists them.
import { overlay } from "@spindrift/core";
import { COMMAND_LINE } from "./data.ts";
import { chooseProvider, nameFault, settingsForProfile, whyNoProfile } from "./machines.ts";
import { readOverrides } from "./map-entries.ts";
import { createReport, type Report } from "./report.ts";
import { resolveSdb } from "./sdb/resolve.ts";
import { createSdb } from "./sdb/sdb.ts";
import { settingsAt } from "./settings.ts";
import { fromObject, type Mapping, mapping } from "./tree.ts";
import type { Config, MachineConfig, MachineSet, MachinesRequest } from "./types.ts";

const NOTHING = mapping({ file: COMMAND_LINE });

/** The machines of `create PROFILE NAME...`. */
export function machinesFromProfile(config: Config, profile: string, names: readonly string[]): MachineSet {
  return machinesOf(config, { profile, names }, NOTHING, createReport());
}

/** The same with overrides, or with a provider in place of the profile. */
export async function loadMachines(config: Config, request: MachinesRequest): Promise<MachineSet> {
  const report = createReport();
  const written = fromObject(
    overlay(request.overrides, "provider" in request ? { provider: request.provider } : {}),
    { file: request.writtenIn ?? COMMAND_LINE },
  );
  return machinesOf(
    config,
    request,
    readOverrides(await resolveSdb(written, createSdb(config)), report),
    report,
  );
}

function machinesOf(
  config: Config,
  request: MachinesRequest,
  overrides: Mapping,
  report: Report,
): MachineSet {
  const machines = new Map<string, MachineConfig>();
  const finish = (): MachineSet => ({
    machines: [...machines.values()],
    blanks: [],
    ...report.finish([...config.secrets, ...config.credentials]),
  });
  const named = "profile" in request ? config.profiles.get(request.profile) : undefined;
  if ("profile" in request && !named) {
    const { message, hint } = whyNoProfile(config, request.profile);
    report.error(message, { hint });
    return finish();
  }
  const provider = chooseProvider(config, named?.provider, overrides, report);
  if (!provider) return finish();

  const profile = named ?? { name: "", provider, at: overrides.at, settings: settingsAt("profile", NOTHING) };
  const settings = settingsForProfile(config, provider, profile, overrides);
  for (const name of request.names) {
    const fault = nameFault(name);
    if (fault) report.error(fault.message, { hint: fault.hint });
    else if (machines.has(name)) report.warn(`"${name}" is named twice, and is made once`, {});
    else
      machines.set(name, { name, profile: profile.name, provider, at: profile.at, requires: [], settings });
  }
  return finish();
}
