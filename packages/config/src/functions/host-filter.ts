import { arrayOf } from "@spindrift/core";
import { define, type SaltFunction } from "./define.ts";

/** The sandbox asks for a filter that reads this host as `filters.NAME`. No list of functions shows those. */
export function hostFilter(name: string): SaltFunction {
  return define(
    "",
    {},
    async ({ globals }, _none, { args, kwargs }) => {
      const run = (await import("./host-filters.ts")).HOST_FILTERS.get(name);
      if (!run) throw new Error(`there is no function ${name}`);
      return run([...arrayOf(args)], kwargs, globals);
    },
    // `http_query` may write, and so has the rules of a command.
    { rest: 0, open: true, onHost: true, ...(name === "filters.http_query" && { nature: "runs-command" }) },
  );
}
