import {
  type Destroyed,
  DriverError,
  flag,
  isDriverError,
  type JsonObject,
  type MachineRequest,
} from "@spindrift/core";
import * as z from "zod";
import { lockedError, perform, persist } from "./api/tasks.ts";
import type { Client } from "./client.ts";
import { findSame, guestPath } from "./guests.ts";
import { switchPower } from "./power.ts";

export const destroyArgs = z.object({ "destroy-unreferenced-disks": flag.optional() });

export async function destroy(
  client: Client,
  request: MachineRequest & { readonly args: JsonObject },
): Promise<Destroyed> {
  const { data, error } = destroyArgs.safeParse(request.args);
  if (error) throw new DriverError("fatal", "destroy-unreferenced-disks must be true or false");

  try {
    await persist(client, request, async () => {
      const found = await findSame(client, request);
      if (!found) return;
      // Both are checked first, so that a guest which cannot be destroyed is not stopped either.
      if (found.config.protection === "1") {
        throw new DriverError("fatal", `${found.name} (${found.vmid}) has Proxmox's protection switched on`, {
          code: "protected",
          hint: "Switch it off in the guest's options, or with the action `reconfigure protection=0`.",
        });
      }
      if (found.config.lock) throw lockedError(found.name, found.config.lock);
      const guest = found.status === "stopped" ? found : await switchPower(client, request, "poweroff");
      await perform(client, request, {
        what: `destroying ${guest.name}`,
        method: "DELETE",
        path: guestPath(guest),
        parameters: { purge: true, ...data },
      });
    });
  } catch (failure) {
    // Someone else may have got there first.
    if (!isDriverError(failure, "not-found") || (await findSame(client, request))) throw failure;
  }
  return { details: { Destroyed: `${request.machine.name} was destroyed.` } };
}
