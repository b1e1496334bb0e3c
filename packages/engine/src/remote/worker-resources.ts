// A worker's side of listing, planning and applying.
import { usageError } from "@spindrift/core";
import { readAddresses } from "../machines/addresses.ts";
import { createPerformer, type Perform } from "../resources/apply/perform.ts";
import { observeProvider } from "../resources/observe/provider.ts";
import { queryProvider } from "../resources/observe/query.ts";
import { observeRemovals } from "../resources/observe/removals.ts";
import type { ProviderRead, ResourceSession } from "../resources/session.ts";
import { loadWanted, type WantedSet } from "../resources/wanted/load.ts";
import { newOwner } from "../runtime/marks/owner.ts";
import { providerNamed } from "../runtime/providers/providers.ts";
import { type Session, signalFor } from "../runtime/session.ts";
import { isSameEntry, type SiteTargets, sourceAt } from "./agreement.ts";
import type {
  Expected,
  ReadRequest,
  SourceAddress,
  StepHeader,
  TaskRequest,
  TaskResult,
} from "./messages.ts";

/** Every read that a command may ask of a provider's site. */
const READS: readonly ProviderRead[] = [observeProvider, observeRemovals, queryProvider, readAddresses];

/** This site's part of a map, as the worker's own files give it. */
interface Share {
  readonly wantedSet: WantedSet | undefined;
  readonly perform: Perform;
}

/** Each `session` has the command's guards, and passes its events on to that command. */
interface ResourceWorker {
  read(session: ResourceSession, asked: ReadRequest, signal: AbortSignal): Promise<unknown>;
  performStep(
    session: ResourceSession,
    header: StepHeader,
    request: TaskRequest,
    signal: AbortSignal,
  ): Promise<Omit<TaskResult, "key">>;
}

export function resourceWorker(lasting: Session, targets: SiteTargets): ResourceWorker {
  const shares = new Map<string, Promise<Share>>();

  async function readShare(address: SourceAddress | undefined): Promise<Share> {
    const wantedSet =
      address &&
      (await loadWanted(lasting, sourceAt(lasting, address), address.purpose, {
        firstRelease: address.firstRelease,
      }));
    return { wantedSet, perform: createPerformer(lasting, wantedSet, [], lasting.lifetime.signal) };
  }

  /** Rejects, with nothing touched, if the worker's files disagree with the command's. */
  async function agreedShare(provider: string, address?: SourceAddress, expected?: Expected): Promise<Share> {
    const key = JSON.stringify(address ?? null);
    const reading = shares.get(key) ?? readShare(address);
    shares.set(key, reading);
    const { wantedSet } = await reading;
    await targets.agreed(provider, expected?.provider);
    const [name] = expected?.machines.find((entry) => !wantedSet || !isSameEntry(wantedSet, ...entry)) ?? [];
    if (name !== undefined) throw usageError(`its settings for ${name} are not those that the command read`);
    return reading;
  }

  return {
    async read(session, { read, provider, request, work, expected }, signal) {
      const { wantedSet } = await agreedShare(provider, work, expected);
      const keys = new Set(expected.machines.map(([key]) => key));
      const wanted = wantedSet?.wanted.filter(({ key }) => keys.has(key)) ?? [];
      const known = READS.find(({ name }) => name === read);
      if (!known) throw new Error(`it does not know the read "${read}". Upgrade it`);
      const own = providerNamed(session, provider);
      return known.run(session, own, request, wanted, signalFor(session, signal));
    },
    async performStep(session, header, { task: { step, expected }, handed }, signal) {
      if (!step) throw new Error("the task has no step");
      const { perform } = await agreedShare(step.provider, header.work, expected);
      // An earlier attempt may still be alive, and only a lease of its own keeps the two apart.
      const attempt = { session, signal: signalFor(session, signal), owner: newOwner(), handed };
      const end = await perform(step, { ...header, ...attempt });
      return { ...end, errorKind: end.step.errorKind };
    },
  };
}
