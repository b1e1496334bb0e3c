// An sdb address that is not set is an error, unless the template that reads it says what to use instead.
import type { Json, Typed } from "@spindrift/core";
import { faultIn } from "./unusable.ts";

/** What follows the address in `sdb.get('ADDRESS') or x` and `sdb.get('ADDRESS') | default(x, True)`. */
const FALLBACK = /^['"]\s*\)\s*(or\b|\|\s*d(efault)?\([^\n]*?,\s*(boolean\s*=\s*)?[Tt]rue\s*\))/;

/** Turns the stand-in for such an address into Salt's None. A store that cannot be read stays a fault. */
export function allowingFallback(
  answer: Typed,
  address: Json | undefined,
  sources: readonly string[],
): Typed {
  if (typeof address !== "string" || typeof answer.value !== "string") return answer;
  if (!faultIn(answer.value)?.message.endsWith(" is not set")) return answer;
  const uses = sources
    .flatMap((source) => source.split(address).slice(1))
    .filter((rest) => /^['"]/.test(rest));
  return uses.length > 0 && uses.every((rest) => FALLBACK.test(rest)) ? { value: null } : answer;
}
