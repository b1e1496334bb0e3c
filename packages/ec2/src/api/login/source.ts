import { type ConnectContext, describeError, isDriverError } from "@spindrift/core";
import { createBatcher } from "../batch.ts";

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string | undefined;
  readonly expiration?: Date | undefined;
}

export interface CredentialSource {
  get(signal: AbortSignal): Promise<Credentials>;
  /** Drops credentials that AWS refused. Says whether asking again could give others. */
  forget(refused: Credentials): boolean;
}

const RENEW_EARLY_MS = 300_000;

function conceal(context: ConnectContext, credentials: Credentials): Credentials {
  context.conceal(credentials.secretAccessKey);
  if (credentials.sessionToken) context.conceal(credentials.sessionToken);
  return credentials;
}

export function fixed(context: ConnectContext, credentials: Credentials): CredentialSource {
  conceal(context, credentials);
  return { get: async () => credentials, forget: () => false };
}

/** Loads on first use and again before expiry, once for all the requests that are waiting. */
export function renewing(
  context: ConnectContext,
  load: (signal: AbortSignal) => Promise<Credentials>,
): CredentialSource {
  const { clock, log } = context;
  let held: Credentials | undefined;
  let renewAt = 0;

  function hold(credentials: Credentials): Credentials {
    const leftMs = (credentials.expiration?.getTime() ?? Infinity) - clock.now();
    renewAt = clock.now() + Math.max(leftMs - RENEW_EARLY_MS, leftMs / 2);
    held = credentials;
    return credentials;
  }

  const renew = createBatcher(
    () => Promise.resolve(),
    async (_, signal) => {
      if (held && clock.now() < renewAt) return held;
      try {
        return hold(conceal(context, await load(signal)));
      } catch (error) {
        if (!held?.expiration || held.expiration.getTime() <= clock.now() || !isDriverError(error))
          throw error;
        log.warn(
          `Credentials were not renewed, but are good until ${held.expiration.toISOString()}: ${describeError(error)}`,
        );
        return hold(held);
      }
    },
  );

  return {
    get: async (signal) => (held && clock.now() < renewAt ? held : renew([], signal)),
    forget(refused) {
      if (held === refused) held = undefined;
      return true;
    },
  };
}
