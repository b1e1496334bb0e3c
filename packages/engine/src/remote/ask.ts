import type { Provider } from "@spindrift/config";
import { type Observation, type Question, unobserved } from "../resources/observe/provider.ts";
import type { PartsAnswer, PartsQuestion } from "../resources/plan/parts.ts";
import type { Work } from "../resources/wanted/load.ts";
import type { EngineEvent } from "../runtime/events.ts";
import type { Session } from "../runtime/session.ts";
import { addressOfWork, machineDigest, targetDigest } from "./agreement.ts";
import {
  type Dispatcher,
  type LookInquiry,
  type MatchInquiry,
  MESSAGES_VERSION,
  type PartsInquiry,
  type Reply,
  siteOf,
} from "./messages.ts";

export interface RemoteSession extends Session {
  readonly dispatcher: Dispatcher;
}

/**
 * Passes on what a worker had to say. A warning that many share is told once. It is masked again,
 * because an argument may hold a secret that only this host knows for one.
 */
export function retell(session: Session, events: readonly EngineEvent[] = []): void {
  for (const event of events) {
    if (event.type === "diagnostic") session.report([event.diagnostic]);
    else session.emit("message" in event ? { ...event, message: session.masker.text(event.message) } : event);
  }
}

export async function ask(
  session: RemoteSession,
  site: string,
  inquiry: LookInquiry | PartsInquiry | MatchInquiry,
  signal: AbortSignal,
): Promise<Reply> {
  const reply = await session.dispatcher.ask(
    site,
    { ...inquiry, version: MESSAGES_VERSION, guards: session.guards },
    signal,
  );
  retell(session, reply.events);
  return reply;
}

/** `work` holds only the machines that the question is about. */
async function askAbout(
  session: RemoteSession,
  provider: Provider,
  asked: Pick<LookInquiry, "kind" | "question"> | Pick<PartsInquiry, "kind" | "question">,
  work: Work | undefined,
  signal: AbortSignal,
): Promise<Reply> {
  const names = work?.wanted.map(({ name }) => name) ?? [];
  const [digest] = await Promise.allSettled([targetDigest(session, provider)]);
  if (digest.status === "rejected")
    return { trouble: { kind: "refused", message: session.explain(digest.reason) } };

  const machines = names.map((name) => [name, (work && machineDigest(work, name)) ?? ""] as const);
  const inquiry = {
    ...asked,
    work: work && names.length > 0 ? addressOfWork(session, work) : undefined,
    expected: { provider: digest.value, machines },
  };
  return ask(session, siteOf(provider), inquiry, signal);
}

const NO_ANSWER = "its site gave no answer";

/** As `look`, by a worker of the provider's site. */
export async function lookAtSite(
  session: RemoteSession,
  provider: Provider,
  question: Question,
  work: Work | undefined,
  signal: AbortSignal,
): Promise<Observation> {
  const { observation, trouble } = await askAbout(
    session,
    provider,
    { kind: "look", question },
    work,
    signal,
  );
  const gap = { provider: provider.id, reason: trouble?.message ?? NO_ANSWER };
  return observation ?? unobserved(gap, work?.wanted.map(({ name }) => name) ?? []);
}

/** As `lookAtParts`, by a worker of the provider's site. */
export async function partsAtSite(
  session: RemoteSession,
  provider: Provider,
  question: PartsQuestion,
  work: Work | undefined,
  signal: AbortSignal,
): Promise<readonly PartsAnswer[]> {
  const { parts, trouble } = await askAbout(session, provider, { kind: "parts", question }, work, signal);
  return parts ?? question.removals.map(() => ({ refusal: trouble?.message ?? NO_ANSWER }));
}
