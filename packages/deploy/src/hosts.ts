// What a driver may borrow from the deploy.
import type { HostCommand } from "@spindrift/core";
import type { DeployContext, HostAccess, Reachable } from "@spindrift/engine";
import { cachedMinions } from "./minion-cache.ts";
import { stateDirectory } from "./places.ts";
import { readSettings } from "./settings.ts";
import { connect } from "./ssh/connect.ts";
import { createRemote } from "./ssh/remote.ts";

export const hostAccess: HostAccess = {
  run,
  minions: cachedMinions,
  directory: ({ config }) => stateDirectory(config),
};

/** A host that no provider tells of, and whose address is its `ssh_host`. */
export function bareHost({ machine, settings }: Pick<HostCommand, "machine" | "settings">): Reachable {
  const addresses = { publicIps: [String(settings.ssh_host)], privateIps: [] };
  return {
    machine: {
      ...machine,
      ...addresses,
      state: "running",
      status: "running",
      size: "",
      image: "",
      details: {},
    },
    settings,
    login: {},
    addresses: () => Promise.resolve(addresses),
  };
}

async function run(context: DeployContext, command: HostCommand): Promise<string> {
  const { line, asUser = false, patient = false, readOnly, signal, progress } = command;
  const settings = readSettings(context, command.settings);
  const target = bareHost(command);
  const connection = await connect(context, { target, settings, patient, readOnly, signal, progress });
  try {
    return await createRemote(connection, settings).run(line, { signal, asUser });
  } finally {
    await connection.close();
  }
}
