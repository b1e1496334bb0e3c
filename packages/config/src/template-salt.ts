// What stands behind a template's `salt`.
import { isConfigError, isSecretKey, type Json, type JsonObject, type Typed } from "@spindrift/core";
import type { Caller } from "./functions/caller.ts";
import { callFunction } from "./functions/define.ts";
import { findFunction, TEMPLATE_FUNCTIONS } from "./functions/index.ts";
import type { Journal, Once } from "./functions/journal.ts";
import { adviceOnFunction } from "./functions/unavailable.ts";
import { resolveData } from "./sdb/resolve.ts";
import type { Sdb } from "./sdb/sdb.ts";
import { findSecrets, isCredentialName } from "./secrets.ts";
import { fromJson } from "./tree.ts";
import type { Conceal, TemplateRequest } from "./types.ts";
import { type Fault, faultsIn, requireUsable } from "./unusable.ts";

/** What the functions need of the render that calls them. */
export interface Surroundings
  extends Pick<Caller, "globals" | "opts" | "pillar" | "grains" | "render" | "warn" | "sawFile"> {
  readonly sdb: Sdb;
  readonly conceal: Conceal;
  /** As `conceal`, for a credential that is to be masked only if the result holds it. */
  readonly note: Conceal;
  ifEmpty(fault: Fault): void;
  readonly once: Once;
  /** This render's own. */
  readonly journal: Journal;
}

export interface TemplateSalt {
  /** Why there is no such function. */
  whyMissing(name: string): string | undefined;
  call(name: string, args: readonly Json[], kwargs: JsonObject): Promise<Typed>;
}

function callerOf({ name: file, signal, sealed }: TemplateRequest, around: Surroundings): Caller {
  const { sdb, conceal, note, ifEmpty } = around;
  return {
    ...around,
    kind: "template",
    id: String(around.opts.id),
    signal,
    async resolve(found) {
      // Compiling the pillar may be slow or fail, so it is left until a profile may be missing.
      const early = await resolveData(found, sdb, {}, conceal);
      if (early === found || faultsIn(early.value).length === 0) return early;
      const [pillar] = await Promise.allSettled([around.pillar()]);
      return pillar.status === "fulfilled"
        ? resolveData(found, sdb, { pillar: pillar.value }, conceal)
        : early;
    },
    reveal(found, path = []) {
      if (path.some((step) => isSecretKey(step))) findSecrets(fromJson(found.value, { file }), conceal, true);
      return found;
    },
    sawVariable(key, value, hasDefault) {
      if (!isCredentialName(key)) return;
      if (value) note(value, true);
      else if (!hasDefault) {
        const message = `the environment variable ${key} is ${value === "" ? "empty" : "not set"}`;
        const hint = `Export ${key}. If it may be missing, give environ.get a default.`;
        ifEmpty({ message, hint, missingCredential: true });
      }
    },
    async useHost() {
      if (sealed) throw new Error(sealed);
    },
  };
}

/** These read the template's own variables or tell it of secrets, and so never go to the target's table. */
function staysHere(name: string, kwargs: JsonObject): boolean {
  if (name.startsWith("pillar.")) return !kwargs.pillarenv && !kwargs.saltenv;
  return /^(grains\.|log\.|sdb\.get$|environ\.get$)/.test(name);
}

/** A mistake in the arguments has no place of its own, and gets the template's. */
function unplaced(error: unknown, withheld: Iterable<unknown>): unknown {
  if (!isConfigError(error) || [...withheld].includes(error)) return error;
  const said = error.diagnostics.map(({ message, hint, at }) => {
    const place = at ? `${[at.file, at.line ?? []].flat().join(":")}: ` : "";
    return `${place}${message}${hint ? `. ${hint}` : ""}`;
  });
  return new Error(said.join("\n"), { cause: error });
}

export function openTemplateSalt(
  request: TemplateRequest,
  around: Surroundings,
  withheld: ReadonlyMap<string, unknown>,
): TemplateSalt {
  const { call, name: file } = request;
  const caller = callerOf(request, around);
  const unsealed = { ...caller, useHost: async () => undefined };

  async function answer(name: string, args: readonly Json[], kwargs: JsonObject): Promise<Typed> {
    const own = findFunction(name);
    const isHere = own !== undefined && (!call || staysHere(name, kwargs));
    function run(): Promise<Typed> {
      if (isHere) return callFunction(name, own, name === "environ.get" ? unsealed : caller, args, kwargs);
      return call?.(name, args, kwargs) ?? Promise.reject(new Error(whyMissing(name)));
    }
    if (own?.nature === "looks-up") return run();
    if (own?.onHost) requireUsable([args, kwargs]);
    if (own && own.nature === undefined) return run();
    // Only a command or a random value is the same whatever else the file's readers know.
    const journal = (own && own.nature !== "renders" && request.journal) || around.journal;
    return around.once(journal, `${caller.id}\0${file}\0${name}`, [args, kwargs], run);
  }

  function whyMissing(name: string): string | undefined {
    if (findFunction(name)) return undefined;
    if (call) return request.whyMissing?.(name);
    const advice =
      adviceOnFunction(name, TEMPLATE_FUNCTIONS) ??
      "Only a target's own templates can call its driver's functions, or your modules.";
    return `the Salt function ${name} is not available in this kind of template. ${advice}`;
  }

  return {
    whyMissing,
    call: (name, args, kwargs) =>
      answer(name, args, kwargs).catch((error) => Promise.reject(unplaced(error, withheld.values()))),
  };
}
