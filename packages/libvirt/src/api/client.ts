import { type ConnectContext, untilAborted } from "@spindrift/core";
import type { Settings } from "../settings.ts";
import { createHost, type Host } from "./rpc/host.ts";

export interface Client {
  readonly context: ConnectContext;
  /** The one `Host` for a URI, by default the provider's `url`. Nothing connects until it is called. */
  host(uri?: string | null): Host;
  /**
   * Does `work` once for each key, and shares the result. `work` should obey `signal`. A failure is
   * forgotten, and one caller's abort does not fail the others.
   */
  once<T>(key: string, signal: AbortSignal, work: () => Promise<T>): Promise<T>;
  close(): void;
}

export function connect({ url }: Settings, context: ConnectContext): Client {
  const hosts = new Map<string, Host>();
  const results = new Map<string, { readonly result: Promise<unknown>; readonly signal: AbortSignal }>();

  function host(uri?: string | null): Host {
    context.signal.throwIfAborted();
    const key = uri || url;
    const found = hosts.get(key) ?? createHost(key, context);
    hosts.set(key, found);
    return found;
  }

  async function once<T>(key: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      const shared = results.get(key) ?? { result: work(), signal };
      results.set(key, shared);
      try {
        return (await untilAborted(shared.result, signal)) as T;
      } catch (error) {
        const abandoned = shared.signal.aborted;
        // A caller that merely stopped waiting leaves the work to its owner.
        if ((abandoned || !signal.aborted) && results.get(key) === shared) results.delete(key);
        if (!abandoned) throw error;
      }
    }
  }

  function close(): void {
    context.signal.removeEventListener("abort", close);
    for (const each of hosts.values()) each.close();
  }

  context.signal.addEventListener("abort", close);
  return { context, host, once, close };
}
