import { type Diagnostic, formatDiagnostic } from "./diagnostics.ts";

export type ErrorKind =
  /** Nothing was changed, and the same call may work shortly. */
  | "passing"
  /** As `passing`, because the provider asks for fewer requests. */
  | "throttled"
  /** The login was refused or lacks a right. */
  | "denied"
  | "not-found"
  /** Someone else holds the name, id or mark. */
  | "conflict"
  /** A write may or may not have happened: look before repeating it. */
  | "outcome-unknown"
  /** The driver or the target cannot do this at all. */
  | "unsupported"
  | "fatal";

export interface DriverErrorOptions {
  /** What the user can do about it, as a sentence. */
  readonly hint?: string | undefined;
  /** The provider's own error code. */
  readonly code?: string | undefined;
  readonly retryAfterMs?: number | undefined;
  readonly cause?: unknown;
}

// A driver may bring its own copy of this package, so `instanceof` cannot be trusted.
const BRAND = Symbol.for("spindrift.error");

function brandOf(error: unknown): unknown {
  return typeof error === "object" && error !== null && BRAND in error ? error[BRAND] : undefined;
}

/** A failure that a driver has classified. Any other error is taken for a bug and is never retried. */
export class DriverError extends Error {
  override readonly name = "DriverError";
  readonly kind: ErrorKind;
  readonly hint: string | undefined;
  readonly code: string | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(kind: ErrorKind, message: string, options: DriverErrorOptions = {}) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause });
    Object.defineProperty(this, BRAND, { value: "driver" });
    this.kind = kind;
    this.hint = options.hint;
    this.code = options.code;
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** Mistakes in the user's files or arguments, found before anything was touched. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    super(diagnostics.map(formatDiagnostic).join("\n"));
    Object.defineProperty(this, BRAND, { value: "config" });
    this.diagnostics = diagnostics;
  }
}

/** A mistake in a command's arguments, which has no place in any file. */
export function usageError(message: string, hint?: string): ConfigError {
  return new ConfigError([{ severity: "error", message, hint }]);
}

/** With `kinds`, only an error of one of them. */
export function isDriverError(error: unknown, ...kinds: readonly ErrorKind[]): error is DriverError {
  return brandOf(error) === "driver" && (kinds.length === 0 || kinds.includes((error as DriverError).kind));
}

/** Undefined when the provider says that there is no such thing. Any other failure is thrown. */
export async function ifPresent<Value>(work: Promise<Value>): Promise<Value | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isDriverError(error, "not-found")) return undefined;
    throw error;
  }
}

export function isConfigError(error: unknown): error is ConfigError {
  return brandOf(error) === "config";
}

/** Whether a Node system error has one of these codes, such as `ENOENT`. */
export function hasErrorCode(error: unknown, ...codes: readonly string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** Any thrown value as text for the user, with its hint and without a stack. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (isDriverError(error) && error.hint)
    return `${error.message}${/[.!?]$/.test(error.message) ? "" : "."} ${error.hint}`;
  const named = brandOf(error) === undefined && error.name !== "Error";
  return named ? `${error.name}: ${error.message}` : error.message;
}
