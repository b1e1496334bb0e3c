import type { Device, Provider } from "@spindrift/config";
import { DriverError, type Json, usageError } from "@spindrift/core";
import { type Master, reachMaster } from "../resources/apply/apply.ts";
import { createPerformer, type Perform } from "../resources/apply/perform.ts";
import { look, type Observation } from "../resources/observe/provider.ts";
import { lookAtParts } from "../resources/plan/parts.ts";
import { withoutDetails } from "../resources/plan/plan.ts";
import { prepareWork, type Work } from "../resources/wanted/load.ts";
import type { Reachable } from "../runtime/deployer.ts";
import { newOwner } from "../runtime/marks/owner.ts";
import { providerNamed } from "../runtime/providers/providers.ts";
import { type StepResult, succeeded } from "../runtime/results.ts";
import type { Session } from "../runtime/session.ts";
import { isSameWork, sourceAt } from "./agreement.ts";
import {
  type Ending,
  type Expected,
  type Heading,
  type LookInquiry,
  type Order,
  type PartsInquiry,
  type Reply,
  type StepBrief,
  siteOf,
  type WorkAddress,
} from "./messages.ts";

/** Both reject, with nothing touched, if the worker's files disagree with the command's. */
export interface SiteMachines {
  look(heard: Session, inquiry: Heading & (LookInquiry | PartsInquiry), signal: AbortSignal): Promise<Reply>;
  perform(heard: Session, brief: StepBrief, order: Order, signal: AbortSignal): Promise<Omit<Ending, "key">>;
}

interface Share {
  readonly work: Work | undefined;
  readonly perform: Perform;
}

/** A worker's side of planning and applying. */
export function machinesAt(
  session: Session,
  site: string,
  agreedTarget: (id: string, digest: string | undefined) => Promise<Provider | Device>,
): SiteMachines {
  const shares = new Map<string, Promise<Share>>();

  async function readShare(address: WorkAddress | undefined): Promise<Share> {
    const work = address && (await prepareWork(session, sourceAt(session, address), address.purpose, site));
    return { work, perform: createPerformer(session, work?.wanted ?? [], [], session.lifetime.signal) };
  }

  async function agreedShare(provider: string, address?: WorkAddress, expected?: Expected): Promise<Share> {
    const key = JSON.stringify(address ?? null);
    const reading = shares.get(key) ?? readShare(address);
    shares.set(key, reading);
    const share = await reading;
    await agreedTarget(provider, expected?.provider);
    const [name] =
      expected?.machines.find(([name, digest]) => !share.work || !isSameWork(share.work, name, digest)) ?? [];
    if (name !== undefined) throw usageError(`its settings for ${name} are not those that the command read`);
    return share;
  }

  /** Another site's provider cannot be asked from here, so the addresses that came with the order must do. */
  async function reachAnyMaster(
    work: Work | undefined,
    master: Master | undefined,
  ): Promise<Reachable | undefined> {
    const wanted = master && work?.wanted.find(({ name }) => name === work.master);
    if (!master || !wanted) return undefined;
    if (siteOf(wanted.config.provider) === site) return reachMaster(session, work, master);
    const { machine } = master;
    const { machines } = await session.loader.load(wanted.config.provider.driver);
    return {
      machine: { ...machine, details: {} },
      settings: wanted.values,
      login: (wanted.spec !== undefined && machines?.login?.(wanted.spec)) || {},
      async addresses() {
        if (machine.privateIps.length + machine.publicIps.length > 0) return machine;
        throw new DriverError(
          "fatal",
          `The master ${machine.name} is at another site, and is listed with no address`,
          {
            hint: "Set its ssh_host.",
          },
        );
      },
    };
  }

  return {
    async look(heard, { version, kind, question, work: address, expected }, signal) {
      const { work } = await agreedShare(question.provider, address, expected);
      const names = new Set(expected.machines.map(([name]) => name));
      const wanted = work?.wanted.filter(({ name }) => names.has(name)) ?? [];
      const provider = providerNamed(session, question.provider);
      if (kind === "parts") return { parts: await lookAtParts(heard, provider, question, wanted, signal) };
      const observation = await look(heard, provider, question, wanted, signal);
      return { observation: version === 1 ? refusingStrangers(observation) : observation };
    },
    async perform(heard, brief, { turn: { step, expected }, handed }, signal) {
      if (!step) throw new Error("the order has no step");
      const { work, perform } = await agreedShare(step.provider, brief.work, expected);
      // Only `masterIn` hands anything on.
      const master = (handed as Master | undefined) ?? brief.master;
      const result = await perform(step, {
        ...brief,
        session: heard,
        signal,
        // An earlier attempt may still be alive, and only a lease of its own keeps the two apart.
        owner: newOwner(),
        master: () => reachAnyMaster(work, master),
      });
      const handOn = step.key === work?.master ? masterIn(result) : undefined;
      return { ok: succeeded(result), step: result, errorKind: result.errorKind, handOn };
    },
  };
}

/** A command of version 1 would take a namesake in another place for the map's own machine, and destroy it. */
function refusingStrangers(observation: Observation): Observation {
  const refusals = observation.sightings.flatMap(({ machine: { name }, elsewhere }) => {
    const refusal = `a machine of this name is in ${elsewhere}, and this command is too old to tell them apart. Upgrade spindrift`;
    return elsewhere ? [[name, { changes: [], refusal }] as const] : [];
  });
  return { ...observation, verdicts: [...new Map([...observation.verdicts, ...refusals])] };
}

function masterIn({ provider, machine }: StepResult): Json | undefined {
  return (
    machine && JSON.parse(JSON.stringify({ provider, machine: withoutDetails(machine) } satisfies Master))
  );
}
