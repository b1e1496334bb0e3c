import type { MachineAction } from "@spindrift/core";
import type { Client } from "./client.ts";
import { instanceActions } from "./commands/instance.ts";
import { tagActions } from "./commands/tags.ts";
import { volumeActions } from "./commands/volumes.ts";

/** `salt-cloud -a`. */
export const actions: Readonly<Record<string, MachineAction<Client>>> = {
  ...instanceActions,
  ...tagActions,
  ...volumeActions,
};
