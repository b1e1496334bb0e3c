import type { Diagnostic, ModuleEntry } from "@spindrift/core";

/** A warning for each of Salt's hooks that an entry's file defines in vain. */
export function ignoredHookWarnings({
  path,
  ignoredHooks = [],
}: Pick<ModuleEntry<unknown, unknown>, "path" | "ignoredHooks">): Diagnostic[] {
  return ignoredHooks.map((hook) => ({
    severity: "warning",
    message: `${hook} is ignored: spindrift does not have this hook of Salt's`,
    hint: "Remove it, and move what is needed into the file's functions.",
    at: { file: path },
  }));
}
