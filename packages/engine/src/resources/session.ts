import type { Provider } from "@spindrift/config";
import type { ProviderGap } from "../runtime/providers/providers.ts";
import type { Session } from "../runtime/session.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { WantedSet } from "./wanted/load.ts";
import type { Wanted } from "./wanted/wanted.ts";

/** Something to find out at one provider, from plain data to plain data, so that it can run here or at a worker. */
export interface ProviderRead<Request = unknown, Answer = unknown> {
  /** What a worker knows it by. */
  readonly name: string;
  /** Writes nothing. `wanted` are this provider's. */
  run(
    session: ResourceSession,
    provider: Provider,
    request: Request,
    wanted: readonly Wanted[],
    signal: AbortSignal,
  ): Promise<Answer>;
  /** The answer when the provider cannot be asked. */
  unanswered(gap: ProviderGap, request: Request, wanted: readonly Wanted[]): Answer;
}

/** A session with what the layers above this one supply. */
export interface ResourceSession extends Session {
  readonly machines: Lifecycle;
  /** Set when providers are reached through the workers of their sites. */
  readonly askAtSite?: typeof askProvider | undefined;
}

export function lifecycleOf(session: ResourceSession, kind: string | undefined): Lifecycle {
  return kind === undefined ? session.machines : {};
}

/** Runs a read where the provider is reached. This is all that sets a local command's reads apart from a remote one's. */
export function askProvider<Request, Answer>(
  session: ResourceSession,
  read: ProviderRead<Request, Answer>,
  provider: Provider,
  request: Request,
  wantedSet: WantedSet | undefined,
  signal: AbortSignal,
): Promise<Answer> {
  const wanted = wantedSet?.wanted.filter(({ config }) => config.provider.id === provider.id) ?? [];
  return session.askAtSite
    ? session.askAtSite(session, read, provider, request, wantedSet && { ...wantedSet, wanted }, signal)
    : read.run(session, provider, request, wanted, signal);
}
