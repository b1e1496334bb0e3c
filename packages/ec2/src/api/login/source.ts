import { type ConnectContext, describeError, isDriverError } from "@spindrift/core";
import { createCache, untilRenewal } from "@spindrift/core/kit";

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

function conceal(context: ConnectContext, credentials: Credentials): Credentials {
  context.conceal(credentials.secretAccessKey);
  if (credentials.sessionToken) context.conceal(credentials.sessionToken);
  return credentials;
}

export function unchanging(context: ConnectContext, credentials: Credentials): CredentialSource {
  conceal(context, credentials);
  return { get: async () => credentials, forget: () => false };
}

/** Loads on first use and again before expiry, once for all the requests that are waiting. */
export function renewing(
  context: ConnectContext,
  load: (signal: AbortSignal) => Promise<Credentials>,
): CredentialSource {
  const leftMs = ({ expiration }: Credentials): number =>
    (expiration?.getTime() ?? Infinity) - context.clock.now();
  const cache = createCache<Credentials>(context, (credentials) => untilRenewal(leftMs(credentials)));
  let latest: Credentials | undefined;
  let loading = false;

  async function renew(signal: AbortSignal): Promise<Credentials> {
    loading = true;
    try {
      latest = conceal(context, await load(signal));
    } catch (error) {
      if (!latest?.expiration || leftMs(latest) <= 0 || !isDriverError(error)) throw error;
      const until = latest.expiration.toISOString();
      context.log.warn(`Credentials were not renewed, but are good until ${until}: ${describeError(error)}`);
    } finally {
      loading = false;
    }
    return latest;
  }

  return {
    get: (signal) => cache.get("credentials", signal, renew),
    forget(refused) {
      if (latest === refused) {
        latest = undefined;
        // Of two loads at once, the cache could keep one and `latest` the other, which no refusal would drop.
        if (!loading) cache.forget();
      }
      return true;
    },
  };
}
