import { randomUUID } from "node:crypto";
import { pathToFileURL } from "node:url";
import type { UserModule } from "@spindrift/config";
import {
  type DriverFunction,
  type DriverState,
  flag,
  integer,
  oneOrMany,
  text,
  withDeadline,
} from "@spindrift/core";
import * as z from "zod";

const IMPORT_TIMEOUT_MS = 20_000;

/** What one file defines, under the names that users call. */
interface Script {
  readonly functions: ReadonlyMap<string, DriverFunction<unknown>>;
  readonly states: ReadonlyMap<string, DriverState<unknown>>;
}

/** Given to a default export that is a function, since a state tree has no packages to import. */
const TOOLKIT = { object: z.object, text, integer, flag, oneOrMany };

const method = z.custom((value) => typeof value === "function", "expected a function");
const described = z.object({
  doc: z.string(),
  args: z.custom(
    (value) => typeof value === "object" && value !== null && "_zod" in value,
    "expected a zod 4 schema",
  ),
});
const functionShape = described.extend({ readOnly: z.boolean(), run: method });
const stateShape = described.extend({ read: method, diff: method, apply: method });

export type ImportScript = (module: UserModule) => Promise<Script>;

/** Node never frees a module, so a file is imported again only if it has changed or failed. */
export function createImporter(): ImportScript {
  const imported = new Map<string, { readonly text: string; readonly script: Promise<Script> }>();
  return (module) => {
    const known = imported.get(module.path);
    if (known?.text === module.text) return known.script;
    const script = withDeadline(() => importScript(module), {
      timeoutMs: IMPORT_TIMEOUT_MS,
      expired: () => new Error(`its import did not finish within ${IMPORT_TIMEOUT_MS / 1000} s`),
    });
    imported.set(module.path, { text: module.text, script });
    script.catch(() => (known ? imported.set(module.path, known) : imported.delete(module.path)));
    return script;
  };
}

async function importScript({ kind, name, path }: UserModule): Promise<Script> {
  if (kind === "grains") throw new Error("grains cannot be written in JavaScript");
  const { default: main, ...named } = await import(`${pathToFileURL(path)}?${randomUUID()}`);
  const exported: Record<string, unknown> = {
    ...named,
    ...(typeof main === "function" ? await main(TOOLKIT) : main),
  };

  function checked<Definition>(shape: z.ZodType): Map<string, Definition> {
    const offered = Object.entries(exported).filter(
      ([key]) => !key.startsWith("_") && key !== "module.exports",
    );
    return new Map(
      offered.map(([key, value]) => {
        const faults = shape
          .safeParse(value)
          .error?.issues.map(({ path, message }) => [...path, message].join(": "));
        if (faults) throw new Error(`its export "${key}" is not a definition (${faults.join("; ")})`);
        return [`${name}.${key}`, value as Definition];
      }),
    );
  }
  return kind === "states"
    ? { functions: new Map(), states: checked(stateShape) }
    : { functions: checked(functionShape), states: new Map() };
}
