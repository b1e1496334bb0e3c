// What the checks of a plan have in common.
import { describeError, type Finding } from "@spindrift/core";
import { isUnanswerable } from "../../../api/errors.ts";

/** A login may be allowed to use what it is not allowed to read. `question` completes "Whether … is not known". */
export async function ifAllowed(
  key: string,
  question: string,
  checking: Promise<Finding[]>,
): Promise<Finding[]> {
  try {
    return await checking;
  } catch (error) {
    if (!isUnanswerable(error)) throw error;
    return [
      { severity: "warning", key, message: `Whether ${question} is not known: ${describeError(error)}` },
    ];
  }
}
