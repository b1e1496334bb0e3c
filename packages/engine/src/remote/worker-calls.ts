// A worker's side of a call.
import { setImmediate } from "node:timers/promises";
import { compileTarget, type Device, type Provider, type SaltFiles } from "@spindrift/config";
import { isConfigError, usageError } from "@spindrift/core";
import { tidy } from "../runtime/settings/diagnostics.ts";
import { SALTUTIL_FUNCTIONS } from "../salt/builtins/saltutil.ts";
import { callOne } from "../salt/call/call.ts";
import { type Caller, type RunOptions, requireKnown, withRun } from "../salt/call/caller.ts";
import type { CallResult } from "../salt/call/results.ts";
import { endpointOf, matchHere } from "../salt/call/targets.ts";
import type { Changed } from "../salt/job/job.ts";
import type { SiteTargets } from "./agreement.ts";
import type { CallHeader, Matches, MatchRequest, TaskRequest, TaskResult } from "./messages.ts";
import { packed, unpacked } from "./packing.ts";

interface CallWorker {
  match(request: MatchRequest, options: RunOptions): Promise<Matches>;
  call(header: CallHeader, request: TaskRequest, options: RunOptions): Promise<Omit<TaskResult, "key">>;
}

export function callWorker(caller: Caller, files: SaltFiles, targets: SiteTargets): CallWorker {
  const { session } = caller;
  let reloaded: Promise<Changed> | undefined;
  return {
    match({ targeting, ids, name, timeoutMs }, options) {
      return withRun(caller, options, async (run) => {
        const failures: CallResult[] = [];
        const candidates: (Provider | Device)[] = [];
        for (const id of ids) {
          // Rendering thousands of pillars must not keep the worker's heartbeats waiting.
          await setImmediate();
          const [own] = await Promise.allSettled([targets.own(id)]);
          if (own.status === "fulfilled") candidates.push(own.value);
          else
            failures.push({
              target: id,
              ok: false,
              error: { code: "refused", message: targets.refusal(own.reason).message },
            });
        }
        const matcher = compileTarget(
          session.config,
          targeting.target,
          targeting.matcher,
          targeting.delimiter,
        );
        const endpoints = await matchHere(run, files, timeoutMs)(
          candidates,
          (failure) => failures.push(failure),
          matcher,
        );
        const matched = await Promise.all(
          endpoints.map(async ({ id, driver }) => {
            // A driver that does not load says so in its targets' results.
            const [table] = await Promise.allSettled(name === undefined ? [] : [run.table(driver)]);
            const entry = table?.status === "fulfilled" ? table.value.functions.get(name ?? "") : undefined;
            return { id, readOnly: entry?.readOnly === true };
          }),
        );
        try {
          if (name !== undefined && endpoints.length > 0) await requireKnown(run, name, endpoints);
          return { matched, failures };
        } catch (error) {
          if (!isConfigError(error)) throw error;
          return { matched, failures, unknown: tidy(session.masker, error.diagnostics) };
        }
      });
    },
    async call(header, { task }, options) {
      const { name } = header;
      const args = unpacked(header.args);
      const target = await targets.agreed(task.key, task.expected?.provider);
      const reloading = Object.hasOwn(SALTUTIL_FUNCTIONS, name);
      if (reloading) reloaded ??= caller.generations.reload();
      // Each target tells how the reload went.
      await Promise.allSettled([reloaded]);
      return withRun(caller, options, async (run) => {
        if (task.repeatable && (await run.table(target.driver)).functions.get(name)?.readOnly === false)
          throw usageError(`its ${name} may change things, unlike that of another worker there`);
        const conditions = { ...header, signal: run.signal, reloaded: reloading ? reloaded : undefined };
        const result = await callOne(run, files, endpointOf(run, files, target), name, args, conditions);
        return {
          ok: result.ok,
          target: packed(result),
          errorKind: result.error?.code === "unreachable" ? "passing" : undefined,
        };
      });
    },
  };
}
