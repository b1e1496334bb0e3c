// Salt's virt states.
import type { States } from "./define.ts";
import { domainStates } from "./domains.ts";
import { networkStates } from "./networks.ts";
import { poolStates } from "./pools.ts";
import { powerStates } from "./power.ts";
import { snapshotStates } from "./snapshots.ts";
import { volumeStates } from "./volumes.ts";

export const states: States = {
  ...domainStates,
  ...powerStates,
  ...snapshotStates,
  ...networkStates,
  ...poolStates,
  ...volumeStates,
};
