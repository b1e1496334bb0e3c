// What every virt function and state starts with: choosing the connection.
import {
  type CallRequest,
  type Difference,
  DriverError,
  type DriverFunction,
  type DriverState,
  defineFunction,
  defineState,
  describeError,
  isDriverError,
  type Json,
  type JsonObject,
  type Loss,
  type StateReport,
  type Target,
} from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../api/client.ts";
import type { Host } from "../api/rpc/index.ts";
import { openSession, type Session } from "../api/session.ts";
import { parse, refused } from "../model/values.ts";

export interface Hypervisor extends Session {
  readonly target: Target;
}

const NO_LOGIN = "SASL logins are not supported. Connect over ssh, or over TLS with a client certificate.";

/** The last arguments of every function and state. */
export const connectionArgs = {
  connection: z
    .string()
    .nullish()
    .describe("A libvirt URI. Default: virt:connection:uri, else the provider's url."),
  username: refused(NO_LOGIN),
  password: refused(NO_LOGIN),
};

interface Connected {
  readonly connection?: string | null | undefined;
}

/** Salt ran on the hypervisor, so a URI that names no host means the target, not the machine that we run on. */
function chooseHost(client: Client, uri: string | null | undefined): Host {
  const provider = client.host();
  if (!uri || uri === provider.address.name) return provider;
  if (provider.address.transport !== "unix" && /^\w+:\/\/\/[^?]*$/.test(uri)) {
    throw new DriverError(
      "fatal",
      `The connection ${uri} names no host, and the target is ${provider.label}`,
      {
        hint: "Give the whole URI, with its transport and host.",
      },
    );
  }
  return client.host(uri);
}

async function reach(client: Client, request: CallRequest<Connected>): Promise<Hypervisor> {
  const { target, args } = request;
  const key = "virt:connection:uri";
  const host = chooseHost(
    client,
    args.connection || parse(z.string().nullish(), await target.option(key), key),
  );
  return { ...openSession(client, request, host), target };
}

export type Functions = Readonly<Record<string, DriverFunction<Client>>>;
export type States = Readonly<Record<string, DriverState<Client>>>;

type Run<Args> = (hypervisor: Hypervisor, args: Args) => Promise<Json>;

export function query<Args extends Connected>(
  doc: string,
  args: z.ZodType<Args>,
  run: Run<Args>,
): DriverFunction<Client, Args> {
  return defineFunction({
    doc,
    args,
    readOnly: true,
    run: async (client: Client, request) => run(await reach(client, request), request.args),
  });
}

export type Destroys<Subject> = (hypervisor: Hypervisor, subject: Subject) => Promise<readonly Loss[]>;

async function lossesOf<Subject>(
  client: Client,
  request: CallRequest<Connected>,
  destroys: Destroys<Subject>,
  subject: Subject,
): Promise<readonly Loss[]> {
  const hypervisor = await reach(client, request);
  const losses = await destroys(hypervisor, subject);
  return hypervisor.host === client.host() ? losses : losses.map((loss) => ({ ...loss, beyondTarget: true }));
}

/** A function that writes. One with nothing to return answers true, as Salt's do. */
export function command<Args extends Connected>(
  doc: string,
  args: z.ZodType<Args>,
  run: (hypervisor: Hypervisor, args: Args) => Promise<Json | undefined> | Promise<void>,
  destroys?: Destroys<Args>,
): DriverFunction<Client, Args> {
  return {
    ...query(doc, args, async (hypervisor, given) => (await run(hypervisor, given)) ?? true),
    readOnly: false,
    ...(destroys && {
      destroys: (client, request) => lossesOf(client, request, destroys, request.args),
    }),
  };
}

/** A state whose `read` works out a plan, which `diff` describes and `apply` carries out. */
export function state<Args extends Connected, Plan>(definition: {
  readonly doc: string;
  readonly args: z.ZodType<Args>;
  read(hypervisor: Hypervisor, name: string, args: Args): Promise<Plan>;
  diff(plan: Plan): Difference;
  readonly destroys?: Destroys<Plan>;
  apply(hypervisor: Hypervisor, plan: Plan): Promise<StateReport>;
}): DriverState<Client, Args, Plan> {
  const { doc, args, read, diff, destroys, apply } = definition;
  return defineState({
    doc,
    args,
    read: async (client: Client, request) => read(await reach(client, request), request.name, request.args),
    diff: ({ current }) => diff(current),
    ...(destroys && {
      destroys: (client, request) => lossesOf(client, request, destroys, request.current),
    }),
    apply: async (client, request) => apply(await reach(client, request), request.current),
  });
}

/** The report of a state that failed after it had changed something. A bug or an abort is thrown on. */
export function failedAfter(changes: JsonObject, error: unknown): StateReport {
  if (!isDriverError(error)) throw error;
  return { comment: describeError(error), changes, failed: true };
}

/** The end of a comment, for arguments that are in the definition but not yet in force. */
export function restartNote(awaiting: readonly string[]): string {
  return awaiting.length > 0 ? `; restart it to apply: ${awaiting.join(", ")}` : "";
}
