// Salt's virt module.
import type { Functions } from "./define.ts";
import { domainQueries } from "./domain-info.ts";
import { domainCommands } from "./domains.ts";
import { hostFunctions } from "./host.ts";
import { networkFunctions } from "./networks.ts";
import { poolFunctions } from "./pools.ts";
import { snapshotFunctions } from "./snapshots.ts";
import { volumeFunctions } from "./volumes.ts";

export const functions: Functions = {
  ...domainQueries,
  ...hostFunctions,
  ...domainCommands,
  ...snapshotFunctions,
  ...networkFunctions,
  ...poolFunctions,
  ...volumeFunctions,
};
