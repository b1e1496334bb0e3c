import { editDistance } from "@spindrift/core";

const BRAND = Symbol.for("spindrift.TemplateError");

/** A mistake in a template, or a failure of something that it called. */
export class TemplateError extends Error {
  override readonly name = "TemplateError";
  readonly [BRAND] = true;
  /** What went wrong, without the place. */
  readonly reason: string;
  /** The template that holds the line, which may be an included one. */
  readonly template: string | undefined;
  readonly line: number;
  /** What to do, where the template is sound and a value is at fault. */
  readonly hint: string | undefined;

  constructor(
    reason: string,
    template: string | undefined,
    line: number,
    options?: ErrorOptions & { hint?: string },
  ) {
    super(`${template ?? "<template>"}:${line}: ${reason}`, options);
    this.reason = reason;
    this.template = template;
    this.line = line;
    this.hint = options?.hint;
  }
}

/** Recognises the error even when it comes from another copy of this package. */
export function isTemplateError(error: unknown): error is TemplateError {
  return typeof error === "object" && error !== null && BRAND in error;
}

/** Raised by code that does not know where it was called from; the renderer adds the place. */
export class Fault extends Error {}

export function fail(reason: string): never {
  throw new Fault(reason);
}

/** Wraps what the embedding program threw, keeping it as the cause. */
export function hostFault(what: string, cause: unknown): Fault {
  return new Fault(`${what}: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
}

/** A "did you mean" ending for a message, or nothing when no name is near. */
export function suggestion(name: string, known: Iterable<string>): string {
  if (name.length < 3 || name.length > 64) return "";
  let best = "";
  let least = name.length < 6 ? 2 : 3;
  for (const candidate of known) {
    if (candidate === name || Math.abs(candidate.length - name.length) >= least) continue;
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance < least) [best, least] = [candidate, distance];
  }
  return best && `; did you mean '${best}'?`;
}
