import { randomBytes } from "node:crypto";
import { DriverError, describeError, isDriverError, type Resource, retry, waitFor } from "@spindrift/core";
import { encodeMark, type Mark } from "../../runtime/marks/mark.ts";
import { kindOf } from "../../runtime/names.ts";
import type { StepContext } from "../lifecycle.ts";
import type { Creation } from "./creation.ts";
import { isLeasedTo, leased } from "./lease.ts";
import type { Namesakes } from "./listings.ts";

const CREATE_ATTEMPTS = 4;
const RETRY_TIMEOUT_MS = 3_600_000;
/** How long the resource that holds a name may take to reach the listing. */
const TAKEN_NAME_LAG_MS = 10_000;
const LOOK_TIMEOUT_MS = 60_000;

export function requireComplete({ gaps }: Namesakes, { wanted, allowPartial }: Creation): void {
  if (gaps.length === 0 || allowPartial) return;
  const message = `${wanted.name} may already exist where the provider could not be read: ${gaps[0]?.reason}`;
  throw new DriverError("fatal", message, { hint: "Mend that, or go ahead with --allow-partial." });
}

/** Brings the resource into being, once. Returns another run's resource if that took the name first. */
export function launch(context: StepContext, creation: Creation, mark: Mark): Promise<Resource> {
  const { wanted, namesakes } = creation;
  const predecessor = creation.predecessor?.resource;
  const { api, session, owner, signal } = context;
  const { clock } = session;
  // Both stay the same across attempts, so that a provider can recognise a repeat.
  const token = randomBytes(16).toString("hex");
  const text = encodeMark(leased(context, mark));

  async function attempt(): Promise<Resource> {
    try {
      const made = await api.create({ name: wanted.name, spec: wanted.spec, mark: text, token, predecessor });
      return { ...made, mark: text };
    } catch (error) {
      if (!isDriverError(error, "outcome-unknown", "conflict")) throw error;
      context.progress(`looking whether the ${kindOf(wanted)} exists`);
      const listing = await lookFor(error.kind === "conflict" ? TAKEN_NAME_LAG_MS : 0);
      const found = listing.resources.find((resource) => isLeasedTo(resource, owner)) ?? listing.resources[0];
      if (found) return found;
      if (error.kind === "outcome-unknown") requireComplete(listing, creation);
      throw error;
    }
  }

  // A failure here is never `passing`, which would have the create repeated without a look.
  function lookFor(patienceMs: number): Promise<Namesakes> {
    const until = clock.now() + patienceMs;
    async function look(): Promise<Namesakes | undefined> {
      const { resources, gaps } = await namesakes.fresh();
      const present = await api.stillExisting(resources);
      return present.length > 0 || clock.now() >= until ? { resources: present, gaps } : undefined;
    }
    const what = `a listing that says whether ${wanted.name} exists`;
    return waitFor(look, { what, clock, signal, timeoutMs: LOOK_TIMEOUT_MS, intervalMs: 500 });
  }

  return retry(attempt, {
    clock,
    signal,
    timeoutMs: RETRY_TIMEOUT_MS,
    maxAttempts: CREATE_ATTEMPTS,
    shouldRetry: ({ kind }) => ["passing", "throttled", "outcome-unknown"].includes(kind),
    onRetry: (error) => context.progress(`trying again after: ${describeError(error)}`),
  });
}
