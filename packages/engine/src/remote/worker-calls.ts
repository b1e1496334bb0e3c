// A worker's side of a call.
import { setImmediate } from "node:timers/promises";
import { compileTarget, type Device, findFunction, type Provider } from "@spindrift/config";
import { isConfigError, isJsonObject, usageError } from "@spindrift/core";
import { tidy } from "../runtime/settings/diagnostics.ts";
import { SALTUTIL_FUNCTIONS } from "../salt/builtins/saltutil.ts";
import { callOne } from "../salt/call/call.ts";
import { type RunOptions, requireKnown, type SaltRuntime, withCall } from "../salt/call/context.ts";
import { type CallResult, failedTarget } from "../salt/call/results.ts";
import { endpointOf, matchHere } from "../salt/call/targets.ts";
import type { Arguments } from "../salt/job/arguments.ts";
import type { Changed } from "../salt/job/job.ts";
import type { SiteTargets } from "./agreement.ts";
import type { CallHeader, Matches, MatchRequest, TaskRequest, TaskResult } from "./messages.ts";
import { packed, unpacked } from "./packing.ts";

interface CallWorker {
  match(request: MatchRequest, options: RunOptions): Promise<Matches>;
  call(header: CallHeader, request: TaskRequest, options: RunOptions): Promise<Omit<TaskResult, "key">>;
}

const NAMES_STATES = /^state\.(apply|sls|sls_id|highstate|test|top|show_\w+)$/;
/** With `pillar`, a sender could write states of its own, since a template prints pillar into YAML. */
const HARMLESS = ["mods", "id", "id_", "saltenv", "pillarenv", "test", "exclude", "queue", "topfn"];

/** Whether the site's own files decide all that the call will run on this host. */
function leavesChoiceToSite(name: string, { positional = [], named = {} }: Arguments): boolean {
  if (findFunction(name)) return false;
  const keys = Object.keys(named);
  if (!NAMES_STATES.test(name)) return positional.length === 0 && keys.every((key) => key === "test");
  return (
    positional.length <= 2 && !positional.some(isJsonObject) && keys.every((key) => HARMLESS.includes(key))
  );
}

export function callWorker(salt: SaltRuntime, targets: SiteTargets): CallWorker {
  const { session } = salt;
  let reloaded: Promise<Changed> | undefined;
  return {
    match({ targeting, ids, name, timeoutMs }, options) {
      return withCall(salt, options, async (context) => {
        const failures: CallResult[] = [];
        const fail = (failure: CallResult): void => void failures.push(failure);
        const candidates: (Provider | Device)[] = [];
        for (const id of ids) {
          // Rendering thousands of pillars must not keep the worker's heartbeats waiting.
          await setImmediate();
          await targets.own(id).then(
            (own) => candidates.push(own),
            (error: unknown) => fail(failedTarget(id, "refused", targets.refusal(error).message)),
          );
        }
        const { target, matcher: kind, delimiter } = targeting;
        const matcher = compileTarget(session.config, target, kind, delimiter);
        const endpoints = await matchHere(context, timeoutMs)(candidates, fail, matcher);
        const matched = await Promise.all(
          endpoints.map(async ({ id, driver }) => {
            // A driver that does not load says so in its targets' results.
            const table = name === undefined ? undefined : await context.table(driver).catch(() => undefined);
            return { id, readOnly: table?.functions.get(name ?? "")?.readOnly === true };
          }),
        );
        try {
          if (name !== undefined && endpoints.length > 0) await requireKnown(context, name, endpoints);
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
      if (reloading) reloaded ??= salt.generations.reload();
      // Each target tells how the reload went.
      await Promise.allSettled([reloaded]);
      return withCall(salt, options, async (context) => {
        if (task.repeatable && (await context.table(target.driver)).functions.get(name)?.readOnly === false)
          throw usageError(`its ${name} may change things, unlike that of another worker there`);
        const conditions = { ...header, reloaded: reloading ? reloaded : undefined };
        const sealed = session.config.main.values.worker_commands !== true && !leavesChoiceToSite(name, args);
        const result = await callOne(
          context,
          { ...endpointOf(context, target), sealed },
          name,
          args,
          conditions,
        );
        return {
          ok: result.ok,
          target: packed(result),
          errorKind: result.error?.code === "unreachable" ? "passing" : undefined,
        };
      });
    },
  };
}
