import { describeError, hasErrorCode, withDeadline } from "@spindrift/core";
import { define, type SaltFunction, type SaltModule, text } from "../define.ts";

const TIMEOUT_MS = 30_000;

function addresses(family: 4 | 6): SaltFunction {
  return define(
    `List the IPv${family} addresses of a name.`,
    { host: text },
    async ({ signal, warn }, { host }) => {
      const { lookup } = await import("node:dns/promises");
      const expired = (): Error => new Error(`no answer within ${TIMEOUT_MS / 1000} s`);
      try {
        const found = await withDeadline(() => lookup(host, { family, all: true }), {
          timeoutMs: TIMEOUT_MS,
          signal,
          expired,
        });
        return [...new Set(found.filter((each) => each.family === family).map(({ address }) => address))];
      } catch (error) {
        // A resolver that is down says nothing of the name.
        if (!hasErrorCode(error, "ENOTFOUND", "ENODATA"))
          throw new Error(`${host} cannot be looked up: ${describeError(error)}`);
        warn(`${host} has no IPv${family} address`);
        return [];
      }
    },
  );
}

export const dnsutil: SaltModule = { A: addresses(4), AAAA: addresses(6) };
