// libvirt lists a pool as it last saw it, and will not look again while it builds a volume there.
import { retry, type WaitOptions, waitFor } from "@spindrift/core";
import { type CallOptions, ErrorCode, type Host, hasCode, type Pool } from "./rpc/index.ts";

const COPY_TIMEOUT_MS = 1_800_000;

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

/** Repeats `look`, which answers undefined while a pool that it must refresh is busy. */
export async function outwaitCopies<T>(
  host: Host,
  look: () => Promise<T | undefined>,
  { signal }: CallOptions,
): Promise<T> {
  const wait: WaitOptions = {
    what: "a busy pool to show which disks are overlays",
    hint: "No volume was deleted. Run this again when libvirt has finished copying volumes.",
    clock: host.clock,
    signal,
    timeoutMs: COPY_TIMEOUT_MS,
  };
  // Settled, or `waitFor` would spend the whole wait on a host that cannot be reached.
  const outcome = await waitFor(async () => {
    const [settled] = await Promise.allSettled([look()]);
    if (settled.status === "rejected") return settled;
    return settled.value === undefined ? undefined : { value: settled.value };
  }, wait);
  if ("reason" in outcome) throw outcome.reason;
  return outcome.value;
}
