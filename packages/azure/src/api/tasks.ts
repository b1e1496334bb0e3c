import { DriverError, isDriverError, type Operation, retry, waitFor } from "@spindrift/core";
import { parseJson, type Reply } from "@spindrift/http";
import { type ArmRequest, type Client, find } from "./client.ts";
import { isBusy, operationError, tryJson } from "./errors.ts";
import { nameOf } from "./ids.ts";
import { operationReply, provisioned } from "./wire.ts";

/** Azure itself gives up on a VM's provisioning or extension within 90 minutes. */
const OPERATION_TIMEOUT_MS = 95 * 60_000;
/** Long enough for the longest `Retry-After`, and for the three minutes that an interface stays reserved. */
const BUSY_TIMEOUT_MS = 11 * 60_000;

const RUNNING = "running";

export const isFinal = (state: string | null | undefined): boolean =>
  /^(Succeeded|Failed|Canceled)$/i.test(state ?? "Succeeded");

/** Polls no faster, in the long run, than Compute allows for one VM or one operation. */
export function poll<Found>(
  { context: { clock } }: Client,
  what: string,
  { signal }: Operation,
  look: () => Promise<Found | undefined>,
): Promise<Found> {
  const hint = "Azure may still finish it. Run the command again to carry on.";
  const pace = { timeoutMs: OPERATION_TIMEOUT_MS, intervalMs: 250, maxIntervalMs: 10_000 };
  let answeredAt = clock.now();
  async function lookWhileAnswering(): Promise<Found | undefined> {
    try {
      const found = await look();
      answeredAt = clock.now();
      return found;
    } catch (cause) {
      if (!isDriverError(cause, "passing")) throw cause;
      if (cause.code === RUNNING) answeredAt = clock.now();
      if (clock.now() - answeredAt < BUSY_TIMEOUT_MS) throw cause;
      throw new DriverError("fatal", `Lost sight of ${what}: ${cause.message}`, {
        code: cause.code,
        hint,
        cause,
      });
    }
  }
  return waitFor(lookWhileAnswering, { what, hint, clock, signal, ...pace });
}

/** Sends a write, waiting out throttling and a busy resource, and returns once it is accepted. */
export function submit(client: Client, request: ArmRequest, { signal, progress }: Operation): Promise<Reply> {
  return retry(() => client.send(request, { signal }), {
    clock: client.context.clock,
    signal,
    timeoutMs: BUSY_TIMEOUT_MS,
    shouldRetry: (error) => error.kind === "throttled" || isBusy(error),
    onRetry: ({ code }) => progress(`waiting for Azure (${code})`),
  });
}

function running(state: string, { retryAfterMs }: Reply): DriverError {
  return new DriverError("passing", `it is still ${state}`, { code: RUNNING, retryAfterMs });
}

async function lookAtStatus(client: Client, url: string, what: string, operation: Operation): Promise<true> {
  const reply = await client.send({ path: url }, operation);
  const { status, error } = parseJson(reply, operationReply);
  if (!isFinal(status)) throw running(status, reply);
  if (/^Succeeded$/i.test(status)) return true;
  throw operationError(what, error ?? { code: status, message: "Azure gave no reason" });
}

async function lookAtLocation(client: Client, url: string, operation: Operation): Promise<true> {
  const reply = await client.send({ path: url }, operation);
  if (reply.status === 202) throw running("in progress", reply);
  return true;
}

/** Waits until a resource is gone or has a final provisioning state, and gives that state. */
export function settled(client: Client, path: string, operation: Operation): Promise<string> {
  return poll(client, nameOf(path), operation, async () => {
    const found = await find(client, { path }, provisioned, operation);
    const state = found ? (found.properties?.provisioningState ?? "Succeeded") : "Absent";
    return !found || isFinal(state) ? state : undefined;
  });
}

/** Sends a write and follows its operation, in whichever of Azure's three styles, to the end. */
export async function write(
  client: Client,
  what: string,
  request: ArmRequest,
  operation: Operation,
): Promise<void> {
  const reply = await submit(client, request, operation);
  const { "azure-asyncoperation": statusUrl, location } = reply.headers;
  const label = what.charAt(0).toUpperCase() + what.slice(1);
  const url = statusUrl ?? location;
  if (url) {
    await client.context.clock.sleep(Math.min(reply.retryAfterMs ?? 0, BUSY_TIMEOUT_MS), operation.signal);
    await poll(client, what, operation, () =>
      statusUrl ? lookAtStatus(client, url, label, operation) : lookAtLocation(client, url, operation),
    );
    return;
  }
  const told = tryJson(reply.text, provisioned)?.properties?.provisioningState ?? "Succeeded";
  const state = isFinal(told) ? told : await settled(client, request.path, operation);
  if (!/^Succeeded$/i.test(state))
    throw operationError(label, { code: state, message: "Azure gave no reason" });
}

/** Succeeds when the resource is already gone, even with its whole group. */
export async function remove(client: Client, path: string, operation: Operation): Promise<void> {
  try {
    await write(client, `the deletion of ${nameOf(path)}`, { method: "DELETE", path }, operation);
  } catch (error) {
    if (!isDriverError(error, "not-found") || (await find(client, { path }, provisioned, operation)))
      throw error;
  }
}
