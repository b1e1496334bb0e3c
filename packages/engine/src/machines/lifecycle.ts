import type { Machine } from "@spindrift/core";
import type { Lifecycle } from "../resources/lifecycle.ts";
import { withAddresses } from "./addresses.ts";
import { checkDeploy, deployFiles, finishMachine } from "./deploy.ts";
import { discardKey, forgetMachine, keysLeftOver, noteDestroy } from "./minion-keys.ts";
import { powerStep } from "./power.ts";
import { updateExtras } from "./restart.ts";

/** What machines add to the steps that every kind shares. */
export const machineLifecycle: Lifecycle<Machine> = {
  withAddresses,
  check: checkDeploy,
  files: deployFiles,
  finish: finishMachine,
  update: updateExtras,
  power: powerStep,
  leftovers: keysLeftOver,
  discard: discardKey,
  beforeDestroy: noteDestroy,
  afterDestroy: forgetMachine,
};
