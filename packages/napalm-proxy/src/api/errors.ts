import { DriverError, isDriverError } from "@spindrift/core";

const SETUP_HINT =
  "Run `spindrift drivers setup napalm-proxy`, or set napalm_python to an interpreter that has NAPALM.";

export function notSetUp(message: string, code = "setup"): DriverError {
  return new DriverError("fatal", message, { hint: SETUP_HINT, code });
}

export function unsupported(message: string, hint?: string): never {
  throw new DriverError("unsupported", message, { hint });
}

/** Salt's functions return the device's failures. Anything else, such as a missing NAPALM, is thrown. */
export function isDeviceFailure(error: unknown): error is DriverError {
  return isDriverError(error) && error.code !== "setup";
}

/** The worker died or did not answer in time. Only the caller knows what that means for the device. */
export class WorkerLost extends Error {
  /** This request is the one that hung. */
  readonly hung: boolean;

  constructor(message: string, hung: boolean) {
    super(message);
    this.hung = hung;
  }
}

export function lostCall(opening: string, lost: WorkerLost, harmless: boolean): DriverError {
  const outcome = harmless
    ? "Nothing was committed."
    : "The outcome is unknown: look at the device before trying again.";
  return new DriverError(harmless ? "passing" : "outcome-unknown", `${opening} ${lost.message}. ${outcome}`);
}
