import type { DriverFunction } from "@spindrift/core";
import type { Client } from "./client.ts";
import { catalogueFunctions } from "./commands/catalogue.ts";
import { keyPairFunctions } from "./commands/keypairs.ts";
import { snapshotFunctions } from "./commands/snapshots.ts";
import { tagFunctions } from "./commands/tags.ts";
import { volumeFunctions } from "./commands/volumes.ts";

/** `salt-cloud -f`. */
export const functions: Readonly<Record<string, DriverFunction<Client>>> = {
  ...catalogueFunctions,
  ...keyPairFunctions,
  ...snapshotFunctions,
  ...tagFunctions,
  ...volumeFunctions,
};
