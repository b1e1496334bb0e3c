import { describeError, isConfigError, isDriverError, type JsonObject } from "@spindrift/core";
import { Failure } from "../exit.ts";
import { type Leaf, type Mode, nest } from "../mode.ts";
import { providersMatching } from "./configured.ts";

export function callFunction(name: string, lookup: string, kwargs: JsonObject): Mode {
  return async ({ engine, signal }) => {
    const matching = providersMatching(engine.config, lookup);
    const [provider] = matching;
    if (!provider || matching.length > 1) {
      const choices = matching.map(({ alias, driver }) => `${alias}:${driver}`).join(", ");
      throw new Failure(`More than one results matched '${lookup}'. Please specify one of: ${choices}`);
    }
    try {
      const value = await engine.runFunction(provider.id, name, kwargs, { signal });
      return { result: nest([[[provider.alias, provider.driver], value]]), ok: true };
    } catch (error) {
      if (!isConfigError(error) && !isDriverError(error)) throw error;
      const cause = describeError(error).replace(/^error: /, "");
      throw new Failure(`There was an error running the function: ${cause}`);
    }
  };
}

export function listCatalogue(
  kind: "locations" | "images" | "sizes",
  lookup: string,
  kwargs: JsonObject,
): Mode {
  return async ({ engine, terminal, signal }) => {
    const unloaded = engine.config.problems.filter(
      ({ subject, severity }) => subject?.kind === "provider" && severity === "error",
    );
    let ok = lookup !== "all" || unloaded.length === 0;
    const leaves = await Promise.all(
      providersMatching(engine.config, lookup).map(async ({ id, alias, driver }): Promise<Leaf[]> => {
        try {
          return [[[alias, driver], await engine.runFunction(id, `avail_${kind}`, kwargs, { signal })]];
        } catch (error) {
          if (!isConfigError(error) && !isDriverError(error)) throw error;
          if (lookup === "all" && isDriverError(error, "unsupported")) {
            terminal.warn(`${id}: ${error.message}`);
            return [];
          }
          terminal.error(`Failed to get the ${kind} of ${id}: ${describeError(error)}`);
          ok = false;
          return [[[alias], {}]];
        }
      }),
    );
    return { result: nest(leaves.flat()), ok };
  };
}
