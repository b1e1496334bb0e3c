import { DriverError, type Machine, type PowerAction } from "@spindrift/core";
import { type ResourceApi, unsupported } from "../resources/api.ts";
import { whenFree } from "../resources/apply/lease.ts";
import type { StepContext } from "../resources/lifecycle.ts";
import { distinct, type SelectOptions, select, whyNotOne } from "../resources/observe/selectors.ts";
import { asExisting, type PowerStep, type RunnablePlan } from "../resources/plan/plan.ts";
import { reported, unchanged, vanished } from "../resources/records.ts";
import type { ResourceSession } from "../resources/session.ts";
import { eventually, LOOK_AT_PROVIDER } from "../runtime/eventually.ts";
import { type GuardedLoss, gate } from "../runtime/gate.ts";
import { markOf } from "../runtime/marks/ownership.ts";
import { providerNamed } from "../runtime/providers/providers.ts";
import type { StepReport } from "../runtime/results.ts";

/** Returns once the machine is in the state that the action leads to. `guard` bears only on a stop. */
export async function switchPower(
  api: ResourceApi<Machine>,
  machine: Machine,
  action: PowerAction,
  guard?: Pick<GuardedLoss, "protect">,
): Promise<Machine> {
  const { session, operation, connection } = api;
  const { driver, client } = connection;
  const wanted = action === "stop" || action === "poweroff" ? "stopped" : "running";
  await api.beforeChange();
  const told = await gate(session, operation, {
    doing: `The ${action} of ${machine.name}`,
    effect: "writes",
    target: connection,
    repeatable: action !== "reboot",
    async destroys(op) {
      // A machine that is being made has nothing to lose yet, and needs no guard.
      if (!guard || wanted !== "stopped") return undefined;
      // The caller has this lease, has waited it out, or is cutting the power.
      const run = markOf(machine)?.lease?.run;
      const losses = await driver.machines?.lostByStop?.(client, { ...op, machine });
      return losses?.map((loss) => ({ ...loss, ...guard, run }));
    },
    run: (op) =>
      driver.machines?.power?.(client, { ...op, machine, action }) ??
      unsupported(connection, `${action} a machine`),
  }).then(api.checked);
  if (told.state === wanted) return told;
  const isSettled = ({ state }: Machine): boolean => state === wanted;
  const current = await eventually(api, () => api.refresh(machine), isSettled);
  if (isSettled(current)) return current;
  const message = `${machine.name} is ${current.status}, although its ${action} was accepted`;
  throw new DriverError("fatal", message, { hint: LOOK_AT_PROVIDER });
}

/** The steps of `start`, `stop` or `reboot`, which are then carried out as any plan's are. */
export async function planPower(
  session: ResourceSession,
  action: PowerAction,
  selectors: readonly string[],
  options: SelectOptions = {},
): Promise<RunnablePlan> {
  const steps = distinct(await select(session, selectors, options)).map((one): PowerStep => {
    const step = { key: one.selector, action, after: [] };
    const [match, ...others] = one.matches;
    if (!match || others.length > 0)
      return { ...step, name: one.name, provider: "", driver: "", reason: whyNotOne(one) };
    const { id: provider, driver } = providerNamed(session, match.provider);
    const { resource } = match;
    return { ...step, name: resource.name, provider, driver, ...asExisting(resource), protect: one.protect };
  });
  return { kind: "power", steps, options: {}, gaps: [], warnings: [] };
}

export async function powerStep(
  context: StepContext<Machine>,
  planned: Machine,
  action: PowerAction,
  protect: boolean | undefined,
): Promise<StepReport> {
  const { api, stage } = context;
  // Cutting the power is for emergencies, and waits for no other run.
  const machine =
    (await (action === "poweroff" ? api.reread(planned) : whenFree(context, planned))) ?? vanished(planned);
  // A stop is always sent: a provider may have more than one stopped state, of which one is still billed.
  if (action === "start" && machine.state === "running") return unchanged(api, machine, "already running");
  if (action !== "reboot") stage(action === "start" ? "starting" : "stopping", machine.id);
  const after = await switchPower(api, machine, action, { protect });
  const same = (action === "stop" || action === "poweroff") && after.status === machine.status;
  return same ? unchanged(api, after, "already stopped") : { status: "done", ...reported(api, after) };
}
