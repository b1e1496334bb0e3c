// What the checks of a plan have in common.
import { describeError, type Finding, isDriverError } from "@spindrift/core";

/** A login may be allowed to use what it is not allowed to read. `question` completes "Whether … is not known". */
export async function ifAllowed(
  key: string,
  question: string,
  checking: Promise<Finding[]>,
): Promise<Finding[]> {
  try {
    return await checking;
  } catch (error) {
    if (!isDriverError(error, "denied")) throw error;
    return [
      { severity: "warning", key, message: `Whether ${question} is not known: ${describeError(error)}` },
    ];
  }
}
