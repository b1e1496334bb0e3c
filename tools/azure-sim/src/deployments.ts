// A template's validation: roles, policies and Compute's preflight, with nothing made.
import * as z from "zod";
import { enforce } from "./governance.ts";
import { vmBody } from "./model.ts";
import { accepted } from "./operations.ts";
import { type Call, GROUP, ok, parseBody, Refusal, type Reply, type Route, route } from "./protocol.ts";
import { preflight } from "./provision.ts";
import { checkQuota } from "./sizes.ts";
import { groupIdOf, same } from "./world.ts";

const resource = z.looseObject({ type: z.string(), apiVersion: z.string(), name: z.string() });
const deployment = z.object({
  properties: z.object({
    mode: z.enum(["Incremental", "Complete"]),
    parameters: z.record(z.string(), z.object({ value: z.string() })).default({}),
    template: z.object({ $schema: z.string(), contentVersion: z.string(), resources: z.array(resource) }),
  }),
});

/** Text in square brackets is an expression. The only one known here is a parameter. */
function evaluate(value: unknown, parameters: Readonly<Record<string, { value: string }>>): unknown {
  return JSON.parse(JSON.stringify(value), (_, item: unknown) => {
    if (typeof item !== "string" || !/^\[.*\]$/s.test(item)) return item;
    if (item.startsWith("[[")) return item.slice(1);
    const parameter = parameters[/^\[parameters\('(\w+)'\)\]$/.exec(item)?.[1] ?? ""];
    if (!parameter)
      throw new Refusal(400, "InvalidTemplate", `Unable to parse language expression '${item}'.`);
    return parameter.value;
  });
}

function validate(call: Call, { type, name, apiVersion: _, ...body }: z.output<typeof resource>): void {
  const { world } = call;
  const path = `${groupIdOf(call.path)}/providers/${type}/${name}`;
  enforce({ ...call, path, body }, "PUT");
  if (!same(type, "Microsoft.Compute/virtualMachines")) return;
  const vm = parseBody(vmBody, body);
  const existing = world.vms.find(path);
  if (existing && !same(existing.body.location, vm.location))
    throw new Refusal(
      409,
      "InvalidResourceLocation",
      `'${name}' already exists in ${existing.body.location}.`,
    );
  preflight(world, path, vm);
  checkQuota(world, vm, "QuotaExceeded");
}

function resultOf(call: Call): Reply {
  const { template, parameters } = parseBody(deployment, call.body).properties;
  const resources = parseBody(z.array(resource), evaluate(template.resources, parameters));
  try {
    for (const one of resources) validate(call, one);
  } catch (cause) {
    if (!(cause instanceof Refusal)) throw cause;
    const message = "The template deployment is not valid according to the validation procedure.";
    const details = [{ code: cause.code, message: cause.message }];
    return { status: 400, body: { error: { code: "InvalidTemplateDeployment", message, details } } };
  }
  return ok({ properties: { provisioningState: "Succeeded" } });
}

export const deploymentRoute: Route = route(
  "Deployments_Validate",
  "POST",
  `${GROUP}/providers/Microsoft.Resources/deployments/{name}/validate`,
  (call) => {
    const result = resultOf(call);
    if (call.world.polling !== "location") return result;
    return accepted(call, {
      resource: { id: call.path, provisioningState: "Accepted" },
      state: "Creating",
      seconds: 5,
      result,
    });
  },
);
