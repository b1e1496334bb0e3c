import type { DriverFunction } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { tagFunctions } from "../kinds/machine/actions/tags.ts";
import { volumeFunctions } from "../kinds/machine/actions/volumes.ts";
import { catalogueFunctions } from "../kinds/machine/catalogue.ts";
import { keyPairFunctions } from "./keypairs.ts";
import { snapshotFunctions } from "./snapshots.ts";

/** `salt-cloud -f`. */
export const functions: Readonly<Record<string, DriverFunction<Client>>> = {
  ...catalogueFunctions,
  ...keyPairFunctions,
  ...snapshotFunctions,
  ...tagFunctions,
  ...volumeFunctions,
};
