// `cloud.profile`, `cloud.present` and `cloud.absent`, with the comments that Salt's own give.
import type { JsonObject } from "@spindrift/core";
import { isIncomplete, isWork, type Plan } from "@spindrift/engine";
import { carryOut, describePlan, planCreates, planDestroys } from "./changes.ts";
import type { Answer, SaltContext, SaltFunction } from "./reply.ts";
import { required } from "./request.ts";

interface Comments {
  readonly already: string;
  readonly needed: string;
  readonly done: string;
  readonly failed: string;
}

export const profileState: SaltFunction = async (context, request) => {
  const [name, profile] = [required(request, "name"), required(request, "profile")];
  const plan = await planCreates(context, { profile, names: [name], overrides: request.kwargs });
  return converge(context, name, plan, creating(name, `profile ${profile}`, plan));
};

export const presentState: SaltFunction = async (context, request) => {
  const [name, provider] = [required(request, "name"), required(request, "provider")];
  const plan = await planCreates(context, { provider, names: [name], overrides: request.kwargs });
  return converge(context, name, plan, creating(name, `provider ${provider}`, plan));
};

export const absentState: SaltFunction = async (context, request) => {
  const name = required(request, "name");
  return converge(context, name, await planDestroys(context, request, { selectors: [name] }), {
    already: `Already absent instance ${name}`,
    needed: `Instance ${name} needs to be destroyed`,
    done: `Destroyed instance ${name}`,
    failed: `Failed to destroy instance ${name}`,
  });
};

function creating(name: string, from: string, { steps }: Plan): Comments {
  const isResumed = steps.some(({ action }) => action === "finish");
  return {
    already: `Already present instance ${name}`,
    needed: `Instance ${name} needs to be ${isResumed ? "finished" : "created"}`,
    done: `${isResumed ? "Finished" : "Created"} instance ${name} using ${from}`,
    failed: `Failed to create instance ${name} using ${from}`,
  };
}

async function converge(context: SaltContext, name: string, plan: Plan, comments: Comments): Promise<Answer> {
  const report = (result: boolean | null, comment: string, changes: JsonObject = {}): Answer => ({
    ok: true,
    result: {
      name,
      result,
      comment: result === false ? `${comment}: ${context.errors()}` : comment,
      changes,
    },
  });
  const steps = plan.steps.filter(isWork);
  if (isIncomplete(plan)) return report(false, comments.failed);
  if (steps.length === 0) return report(true, comments.already);
  if (context.engine.guards.test) return report(null, comments.needed, describePlan({ steps }));
  const { ok, result = {} } = await carryOut(context, plan);
  return ok ? report(true, comments.done, result) : report(false, comments.failed);
}
