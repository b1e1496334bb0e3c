import { DriverError, type Machine, type MachineRequest, type PowerAction, waitFor } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { perform } from "../api/tasks.ts";
import type { Parameters } from "../api/transport.ts";
import { type Guest, guestPath, stateOf, toMachine, withGuest } from "./guests.ts";

/** How long the HA manager is given to act. */
export const SETTLE_MS = 300_000;

const VERBS = {
  start: "starting",
  resume: "resuming",
  shutdown: "shutting down",
  stop: "powering off",
  reboot: "rebooting",
};

export async function power(
  client: Client,
  request: MachineRequest & { readonly action: PowerAction },
): Promise<Machine> {
  return toMachine(client, await switchPower(client, request, request.action), request.signal);
}

/** Resolves once the guest is in the new state. `extra` goes to the API as it is. */
export async function switchPower(
  client: Client,
  request: MachineRequest,
  action: PowerAction,
  extra: Parameters = {},
): Promise<Guest> {
  const goal = action === "start" || action === "reboot" ? "running" : "stopped";
  const patience = { timeout: client.settings.shutdown_timeout, ...extra };

  async function step(guest: Guest): Promise<Guest | undefined> {
    const send = (command: keyof typeof VERBS, parameters: Parameters = {}): Promise<void> =>
      perform(client, request, {
        what: `${VERBS[command]} ${guest.name}`,
        path: guestPath(guest, "status", command),
        parameters,
      });
    if (action !== "reboot" && guest.status === goal) return guest;
    if (action === "reboot" && guest.status === "stopped") {
      throw new DriverError("fatal", `Cannot reboot ${guest.name}, which is stopped`, {
        hint: "Start it instead.",
      });
    }
    // A paused guest cannot hear a request to shut down.
    const paused = stateOf(guest.status, undefined) === "paused";
    if (paused && action !== "poweroff") await send("resume", action === "start" ? extra : {});
    if (action === "start" && !paused) await send("start", extra);
    if (action === "stop") await send("shutdown", patience);
    if (action === "poweroff") await send("stop", extra);
    if (action === "reboot") await send("reboot", patience);
    return undefined;
  }

  // Under HA the task only files a request, and the guest may change node before it is met.
  const settled = async (): Promise<Guest | undefined> => {
    const guest = await withGuest(client, request, async (current) => current);
    return guest.status === goal ? guest : undefined;
  };
  return (
    (await withGuest(client, request, step, { once: action === "reboot" })) ??
    waitFor(settled, {
      what: `${request.machine.name} to be ${goal}`,
      hint: "Look at its tasks, and at the HA manager's status if it has one.",
      clock: client.context.clock,
      signal: request.signal,
      timeoutMs: SETTLE_MS,
    })
  );
}
