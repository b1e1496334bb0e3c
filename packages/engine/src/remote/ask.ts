import type { Provider } from "@spindrift/config";
import type { ProviderRead, ResourceSession } from "../resources/session.ts";
import type { WantedSet } from "../resources/wanted/load.ts";
import type { EngineEvent } from "../runtime/events.ts";
import { siteOf } from "../runtime/providers/providers.ts";
import type { Session } from "../runtime/session.ts";
import { sourceAddressOf, targetDigest } from "./agreement.ts";
import {
  type Dispatcher,
  type MatchRequest,
  MESSAGES_VERSION,
  type ReadRequest,
  type SiteReply,
} from "./messages.ts";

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

/** The answer is of the type that goes with the request, since a worker refuses any other version of either. */
export async function askSite<Answer>(
  session: Session,
  dispatcher: Dispatcher,
  site: string,
  request: ReadRequest | MatchRequest,
  signal: AbortSignal,
): Promise<Omit<SiteReply, "answer"> & { readonly answer?: Answer | undefined }> {
  const header = { version: MESSAGES_VERSION, guards: session.guards };
  const reply = await dispatcher.ask(site, { ...request, ...header }, signal);
  retell(session, reply.events);
  return { ...reply, answer: reply.answer as Answer | undefined };
}

/** The same session, with each provider's reads done by a worker of its site. */
export function remoteSession(local: ResourceSession, dispatcher: Dispatcher): ResourceSession {
  async function askAtSite<Request, Answer>(
    session: ResourceSession,
    read: ProviderRead<Request, Answer>,
    provider: Provider,
    request: Request,
    wantedSet: WantedSet | undefined,
    signal: AbortSignal,
  ): Promise<Answer> {
    const wanted = wantedSet?.wanted ?? [];
    const unanswered = (reason = "its site gave no answer"): Answer =>
      read.unanswered({ provider: provider.id, reason }, request, wanted);
    const [digest] = await Promise.allSettled([targetDigest(session, provider)]);
    if (digest.status === "rejected") return unanswered(session.explain(digest.reason));

    const machines = wanted.map(({ key }) => [key, wantedSet?.exact.get(key) ?? ""] as const);
    const work = wantedSet && wanted.length > 0 ? sourceAddressOf(session, wantedSet) : undefined;
    const expected = { provider: digest.value, machines };
    const asked = { kind: "read", read: read.name, provider: provider.id, request, work, expected } as const;
    const { answer, error } = await askSite<Answer>(session, dispatcher, siteOf(provider), asked, signal);
    return answer ?? unanswered(error?.message);
  }
  return { ...local, isRemote: true, askAtSite };
}
