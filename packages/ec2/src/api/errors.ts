import { DriverError, type ErrorKind, isDriverError } from "@spindrift/core";

/** The code of an error for a reply that is cut short or is not what was asked for. */
const UNREADABLE = "unreadable-reply";

const CHECK_KEYS = "Check the provider's credentials, and that the region is enabled for the account.";
const CHECK_POLICY = "Check the IAM policy, and for a role its trust policy and external_id.";

const KINDS: readonly (readonly [RegExp, ErrorKind, string?])[] = [
  [/^(RequestLimitExceeded|RequestThrottled|Throttling|TooManyRequests|EC2Throttled)/, "throttled"],
  [/^(ExpiredToken|RequestExpired)/, "denied", "Renew the credentials, and check this computer's clock."],
  [
    /^(AuthFailure|InvalidClientTokenId|UnrecognizedClient|InvalidSignature|SignatureDoesNotMatch)/,
    "denied",
    CHECK_KEYS,
  ],
  [/^(UnauthorizedOperation|AccessDenied|InvalidIdentityToken)/, "denied", CHECK_POLICY],
  [/^(OptInRequired|Blocked|PendingVerification)$/, "denied"],
  [/^Insufficient\w*Capacity/, "passing", "Try later, or use another availability_zone or size."],
  [/^InvalidAction$/, "unsupported"],
  [/^IDPCommunicationError$/, "passing"],
  [/LimitExceeded$|^MaxSpotInstanceCountExceeded$/, "fatal", "Free some, or ask AWS for a higher quota."],
  [/NotFound$|DoesNotExist$/, "not-found"],
  [/Duplicate$|AlreadyExists$|AlreadyAssociated$|InUse$|^Idempotent/, "conflict"],
];

interface ErrorReply {
  /** Such as "RunInstances in us-east-1". */
  readonly what: string;
  readonly status: number;
  readonly code: string | undefined;
  readonly message: string | undefined;
  /** Whether sending the request twice does no harm. */
  readonly repeatable: boolean;
}

export function classify({ what, status, code, message, repeatable }: ErrorReply): DriverError {
  const [, known, hint] = KINDS.find(([pattern]) => pattern.test(code ?? "")) ?? [];
  const reason = [code ?? `HTTP ${status}`, message].filter(Boolean).join(": ");
  return new DriverError(known ?? kindOfStatus(status, repeatable), `${what} failed: ${reason}`, {
    code,
    hint,
  });
}

function kindOfStatus(status: number, repeatable: boolean): ErrorKind {
  if (status === 429) return "throttled";
  if (status === 401 || status === 403) return "denied";
  if (status === 404 || status === 501) return "unsupported";
  if (status >= 500) return repeatable ? "passing" : "outcome-unknown";
  return "fatal";
}

export function fatal(message: string, hint?: string): DriverError {
  return new DriverError("fatal", message, { hint });
}

export function conflict(message: string, hint?: string): DriverError {
  return new DriverError("conflict", message, { hint });
}

export function unreadable(what: string, reason: string, kind: ErrorKind = "fatal"): DriverError {
  return new DriverError(kind, `${what} cannot be read: ${reason}`, { code: UNREADABLE });
}

/** Whether a reply came and made no sense. The second code is the kit's, for pages that never end. */
export const isUnreadable = (error: unknown): boolean => hasCode(error, UNREADABLE, "bad-reply");

export function hasCode(error: unknown, ...codes: readonly string[]): error is DriverError {
  return isDriverError(error) && codes.includes(error.code ?? "");
}

/** Whether this login may not ask a question, or this endpoint does not know it. */
export const cannotAsk = (error: unknown): boolean => isDriverError(error, "denied", "unsupported");
