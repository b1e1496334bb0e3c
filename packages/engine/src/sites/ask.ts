import type { Provider } from "@spindrift/config";
import type { EngineEvent } from "../events.ts";
import { type Observation, type Question, unobserved } from "../plan/look.ts";
import type { Session } from "../session.ts";
import type { Work } from "../work.ts";
import { addressOfWork, machineDigest, targetDigest } from "./agreement.ts";
import {
  type Dispatcher,
  type LookInquiry,
  type MatchInquiry,
  MESSAGES_VERSION,
  type Reply,
  siteOf,
} from "./messages.ts";

export interface RemoteSession extends Session {
  readonly dispatcher: Dispatcher;
}

/** Passes on what a worker had to say. A warning that many share is told once. */
export function retell(session: Session, events: readonly EngineEvent[] = []): void {
  for (const event of events) {
    if (event.type === "diagnostic") session.report([event.diagnostic]);
    else session.emit(event);
  }
}

export async function ask(
  session: RemoteSession,
  site: string,
  inquiry: LookInquiry | MatchInquiry,
  signal: AbortSignal,
): Promise<Reply> {
  const reply = await session.dispatcher.ask(site, { ...inquiry, version: MESSAGES_VERSION }, signal);
  retell(session, reply.events);
  return reply;
}

/** As `look`, by a worker of the provider's site. `work` holds only the machines that are wanted there. */
export async function lookAtSite(
  session: RemoteSession,
  provider: Provider,
  question: Question,
  work: Work | undefined,
  signal: AbortSignal,
): Promise<Observation> {
  const names = work?.wanted.map(({ name }) => name) ?? [];
  const gap = (reason: string): Observation => unobserved({ provider: provider.id, reason }, names);
  const [digest] = await Promise.allSettled([targetDigest(session, provider)]);
  if (digest.status === "rejected") return gap(session.explain(digest.reason));

  const machines = names.map((name) => [name, (work && machineDigest(work, name)) ?? ""] as const);
  const inquiry: LookInquiry = {
    kind: "look",
    question,
    work: work && names.length > 0 ? addressOfWork(session, work) : undefined,
    expected: { provider: digest.value, machines },
  };
  const { observation, trouble } = await ask(session, siteOf(provider), inquiry, signal);
  return observation ?? gap(trouble?.message ?? "its site gave no answer");
}
