import type { Finding } from "../diagnostics.ts";
import { describeError } from "../errors.ts";

export function error(key: string | undefined, message: string, hint?: string): Finding {
  return { severity: "error", key, message, hint };
}

export function warning(key: string | undefined, message: string, hint?: string): Finding {
  return { severity: "warning", key, message, hint };
}

/**
 * A login may be allowed to use what it is not allowed to read. A check that fails with an excused error therefore
 * becomes a warning, which is `unknown` followed by the cause.
 */
export async function orWarning(
  checking: Promise<readonly Finding[]>,
  isExcused: (cause: unknown) => boolean,
  key: string | undefined,
  unknown: string,
): Promise<Finding[]> {
  try {
    return [...(await checking)];
  } catch (cause) {
    if (!isExcused(cause)) throw cause;
    return [warning(key, `${unknown}: ${describeError(cause)}`)];
  }
}
