import { confine } from "@spindrift/config";
import type { ResourceSession } from "../resources/session.ts";
import type { EngineEvent } from "../runtime/events.ts";
import { withGuards } from "../runtime/guards.ts";
import { afresh, voice } from "../runtime/session.ts";
import type { RunOptions, SaltRuntime } from "../salt/call/context.ts";
import { saltFiles } from "../salt/job/files.ts";
import { siteTargets } from "./agreement.ts";
import {
  MESSAGES_VERSION,
  type MessageHeader,
  type SiteError,
  type SiteReply,
  type SiteRequest,
  type TaskRequest,
  type TaskResult,
} from "./messages.ts";
import { callWorker } from "./worker-calls.ts";
import { resourceWorker } from "./worker-resources.ts";

/** Enough for any step's progress, and a bound on what one task adds to a history. */
const MOST_EVENTS = 200;

/** A worker's side of one run. It keeps the files as it first read them, and rejects only on an abort. */
export interface Site {
  answer(request: SiteRequest, signal: AbortSignal): Promise<SiteReply>;
  /** `events` grows as the task goes on, and ends up in its result. */
  carryOut(request: TaskRequest, signal: AbortSignal, events?: EngineEvent[]): Promise<TaskResult>;
}

export function openSite(salt: SaltRuntime, site: string): Site {
  const view = afresh(salt.session);
  const session = { ...view, site, config: confine(view.config) };
  const files = saltFiles(session);
  const targets = siteTargets(session, files, site);
  const { read, performStep } = resourceWorker(session, targets);
  const { match, call } = callWorker({ ...salt, session: view, files }, targets);

  /** Runs `work`, and gathers what the command's user should hear of it. */
  async function attend<Result>(
    { version, guards }: MessageHeader,
    oldest: number,
    signal: AbortSignal,
    events: EngineEvent[],
    work: (session: ResourceSession, options: RunOptions) => Promise<Result>,
  ): Promise<(Result | { error: SiteError }) & { events: EngineEvent[] }> {
    function onEvent(event: EngineEvent): void {
      session.emit(event);
      if (isForTheCommand(event) && events.length < MOST_EVENTS) events.push(event);
    }
    try {
      if (!(version >= oldest && version <= MESSAGES_VERSION))
        throw new Error(
          `its messages are of version ${MESSAGES_VERSION}, not ${version}. Upgrade whichever is older`,
        );
      const forCommand = { ...withGuards(session, guards), ...voice(session.masker, onEvent) };
      return { ...(await work(forCommand, { signal, onEvent, guards })), events };
    } catch (error) {
      signal.throwIfAborted();
      return { error: targets.refusal(error), events };
    }
  }

  return {
    answer: (request, signal) =>
      attend<SiteReply>(request, MESSAGES_VERSION, signal, [], async (session, options) => ({
        answer: await (request.kind === "match" ? match(request, options) : read(session, request, signal)),
      })),
    async carryOut(request, signal, events = []) {
      const { header, task } = request;
      // A run that an earlier release began may still be going.
      const result = await attend(header, 1, signal, events, (session, options) =>
        header.kind === "call"
          ? call(header, request, options)
          : performStep(session, header, request, signal),
      );
      return { key: task.key, ok: false, ...result };
    },
  };
}

/** Starts and ends are known from the run itself, and stages belong on the worker's own Salt bus. */
function isForTheCommand(event: EngineEvent): boolean {
  if (event.type === "log") return event.level === "warn";
  return event.type === "diagnostic" || event.type === "step-progress";
}
