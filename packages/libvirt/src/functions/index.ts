// Salt's virt module and virt states.

import { volumeStates } from "../model/volume/plan.ts";
import { domainStates } from "../states/domains.ts";
import { powerStates } from "../states/power.ts";
import type { Functions, States } from "./define.ts";
import { domainQueries } from "./domain-info.ts";
import { domainCommands } from "./domains.ts";
import { networkFunctions, networkStates } from "./networks.ts";
import { poolFunctions, poolStates } from "./pools.ts";
import { snapshotFunctions, snapshotStates } from "./snapshots.ts";
import { volumeFunctions } from "./volumes.ts";

export const functions: Functions = {
  ...domainQueries,
  ...domainCommands,
  ...snapshotFunctions,
  ...networkFunctions,
  ...poolFunctions,
  ...volumeFunctions,
};

export const states: States = {
  ...domainStates,
  ...powerStates,
  ...snapshotStates,
  ...networkStates,
  ...poolStates,
  ...volumeStates,
};
