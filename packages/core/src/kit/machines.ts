import type { PowerAction } from "../machines.ts";
import type { Machine, MachineState } from "../resources.ts";

/** A machine whose state is what `states` gives for its status, and whose other members are empty unless given. */
export function machineOf(
  states: Readonly<Record<string, MachineState>>,
  known: Pick<Machine, "scope" | "id" | "name" | "status"> & Partial<Machine>,
): Machine {
  const state = states[known.status] ?? "unknown";
  return {
    incarnation: "",
    state,
    size: "",
    image: "",
    privateIps: [],
    publicIps: [],
    details: {},
    ...known,
  };
}

/** Whether a power action has anything left to do. A reboot always has. */
export function needsPower({ state }: Pick<Machine, "state">, action: PowerAction): boolean {
  return action === "reboot" || state !== (action === "start" ? "running" : "stopped");
}
