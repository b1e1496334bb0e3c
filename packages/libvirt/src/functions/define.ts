// Defining a virt function. Each starts by choosing its connection, as each state does.
import { type CallRequest, type DriverFunction, defineFunction, type Json, type Loss } from "@spindrift/core";
import * as z from "zod";
import { type Client, fatal, type Host, openSession, type TargetSession } from "../api/index.ts";
import { parse, refused } from "../model/values.ts";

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

export const hostArgs = z.object(connectionArgs);

export interface Connected {
  readonly connection?: string | null | undefined;
}

/** Salt ran on the hypervisor, so a URI that names no host means the target, not the machine that we run on. */
function chooseHost(client: Client, uri: string | null | undefined): Host {
  const provider = client.host();
  if (!uri || uri === provider.address.name) return provider;
  if (provider.address.transport !== "unix" && /^\w+:\/\/\/[^?]*$/.test(uri)) {
    throw fatal(
      `The connection ${uri} names no host, and the target is ${provider.label}`,
      "Give the whole URI, with its transport and host.",
    );
  }
  return client.host(uri);
}

export async function openTarget(client: Client, request: CallRequest<Connected>): Promise<TargetSession> {
  const { target, args } = request;
  const key = "virt:connection:uri";
  const host = chooseHost(
    client,
    args.connection || parse(z.string().nullish(), await target.option(key), key),
  );
  return { ...openSession(client, request, host), target };
}

export type Functions = Readonly<Record<string, DriverFunction<Client>>>;

type Run<Args> = (session: TargetSession, args: Args) => Promise<Json>;

export function query<Args extends Connected>(
  doc: string,
  args: z.ZodType<Args>,
  run: Run<Args>,
): DriverFunction<Client, Args> {
  return defineFunction({
    doc,
    args,
    readOnly: true,
    run: async (client: Client, request) => run(await openTarget(client, request), request.args),
  });
}

export type Destroys<Subject> = (session: TargetSession, subject: Subject) => Promise<readonly Loss[]>;

export async function lossesOf<Subject>(
  client: Client,
  request: CallRequest<Connected>,
  destroys: Destroys<Subject>,
  subject: Subject,
): Promise<readonly Loss[]> {
  const session = await openTarget(client, request);
  const losses = await destroys(session, subject);
  return session.host === client.host() ? losses : losses.map((loss) => ({ ...loss, beyondTarget: true }));
}

/** A function that writes. One with nothing to return answers true, as Salt's do. */
export function command<Args extends Connected>(
  doc: string,
  args: z.ZodType<Args>,
  run: (session: TargetSession, args: Args) => Promise<Json | undefined> | Promise<void>,
  destroys?: Destroys<Args>,
): DriverFunction<Client, Args> {
  return {
    ...query(doc, args, async (session, given) => (await run(session, given)) ?? true),
    readOnly: false,
    ...(destroys && {
      destroys: (client, request) => lossesOf(client, request, destroys, request.args),
    }),
  };
}
