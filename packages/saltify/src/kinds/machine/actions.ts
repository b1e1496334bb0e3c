import type { MachineAction } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../../api/client.ts";
import { REBOOT } from "../../api/scripts.ts";
import { hostOf, runAndLeave } from "../../model/host.ts";

export const actions: Record<string, MachineAction<Client>> = {
  reboot: {
    doc: "Reboots the host, and does not wait for it to come back.",
    args: z.object({}),
    readOnly: false,
    async run(client, request) {
      await runAndLeave(client, hostOf(client, request.machine), REBOOT, request);
      return { [request.machine.name]: true };
    },
  },
};
