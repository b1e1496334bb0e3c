// libvirt lists a pool as it last saw it, and will not look again while it builds a volume there.
import { retry } from "@spindrift/core";
import { type CallOptions, ErrorCode, type Host, hasCode, type Pool } from "../../api/rpc/index.ts";

/** False if the pool is busy. */
export async function tryRefresh(host: Host, pool: Pool, { signal }: CallOptions): Promise<boolean> {
  try {
    // Unlike other writes, this one is safe to send twice.
    await retry(() => host.call("poolRefresh", { pool }, { signal }), {
      clock: host.clock,
      signal,
      timeoutMs: Infinity,
      maxAttempts: 3,
      shouldRetry: ({ kind }) => kind === "outcome-unknown",
    });
    return true;
  } catch (error) {
    // A lost connection is passing too, but has no number from the daemon.
    if (hasCode(error, ErrorCode.internal) && error.kind === "passing") return false;
    throw error;
  }
}
