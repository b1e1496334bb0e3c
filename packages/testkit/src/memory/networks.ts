// A kind other than machines. Machines depend on it through their `network`, which is called what the kind is called.
import {
  DriverError,
  defineKind,
  type Finding,
  type Operation,
  observed,
  type Resource,
  type ResourceRequest,
  refersTo,
  text,
} from "@spindrift/core";
import { compare, error, needsMark } from "@spindrift/core/kit";
import * as z from "zod";
import { type Client, listAll } from "./client.ts";
import type { Account, CallName, Network } from "./cloud.ts";

const spec = z.object({
  cidr: observed(text).describe("Its addresses, such as 192.0.2.0/24. Others need a new network"),
  parent: refersTo("network", observed(text.optional())).describe("The network that it is a part of"),
  tags: observed(z.record(z.string(), text).default({})).describe("Labels, changed in place"),
});

function toResource({ account }: Client, { id, name, mark, cidr, tags }: Network): Resource {
  return { scope: account, id, incarnation: "", name, mark, details: { cidr, tags } };
}

export function networkNamed({ networks }: Account, name: string): Network | undefined {
  return [...networks.values()].find((network) => network.name === name);
}

/** The id to store for a network's name. */
export function networkId(account: Account, name: string | undefined): string | undefined {
  const id = name && networkNamed(account, name)?.id;
  if (name !== undefined && !id) throw new DriverError("fatal", `There is no network "${name}"`);
  return id;
}

/** An error about `key`, unless the network that it names exists. */
export async function checkNetwork(
  client: Client,
  request: Operation,
  key: string,
  name: string | undefined,
): Promise<Finding[]> {
  if (
    name === undefined ||
    (await client.send("read", name, request, (account) => networkNamed(account, name)))
  )
    return [];
  return [error(key, `There is no network "${name}"`, "Add it to the map.")];
}

function withNetwork<T>(
  client: Client,
  op: CallName,
  request: ResourceRequest,
  effect: (network: Network, account: Account) => T,
): Promise<T> {
  const { id, name } = request.resource;
  return client.send(op, name, request, (account) => {
    const network = account.networks.get(id);
    if (!network) throw new DriverError("not-found", `The network ${name} (id ${id}) does not exist`);
    return effect(network, account);
  });
}

export const network = defineKind<Client, z.output<typeof spec>>({
  spec,

  async list(client, request) {
    const all = await listAll(client, request, ({ networks }) => [...networks.values()]);
    return {
      scope: client.account,
      resources: all.filter(({ damaged }) => !damaged).map((one) => toResource(client, one)),
      gaps: all.filter(({ damaged }) => damaged).map(({ id }) => ({ reason: `Network ${id} is unreadable` })),
    };
  },

  async read(client, request) {
    const { id, name } = request.resource;
    const found = await client.send("read", name, request, ({ networks }) => networks.get(id));
    return found && toResource(client, found);
  },

  check: (client, request) => checkNetwork(client, request, "parent", request.spec.parent),

  async create(client, request) {
    const { name, spec, mark } = request;
    const made = await client.send("create", name, request, (account) => {
      if (networkNamed(account, name)) throw new DriverError("conflict", `The name ${name} is taken`);
      const parent = networkId(account, spec.parent);
      return client.cloud.addNetwork(
        { name, cidr: spec.cidr, tags: { ...spec.tags }, parent, mark },
        account.name,
      );
    });
    return toResource(client, made);
  },

  async mark(client, request) {
    if (!needsMark(await withNetwork(client, "read", request, ({ mark }) => mark), request)) return;
    await withNetwork(client, "mark", request, (network) => {
      if (needsMark(network.mark, request)) network.mark = request.mark;
    });
  },

  usedBy: (client, request) =>
    client.send("read", request.resource.name, request, ({ servers, networks }) => {
      const { id } = request.resource;
      return [
        ...[...servers.values()]
          .filter(({ network }) => network === id)
          .map(({ id, name }) => ({ kind: "machine", id, name })),
        ...[...networks.values()]
          .filter(({ parent }) => parent === id)
          .map(({ id, name }) => ({ kind: "network", id, name })),
      ];
    }),

  // This cloud would delete a network from under its users, so only the engine stands in the way.
  async destroy(client, request) {
    const { id, name } = request.resource;
    if (await client.send("read", name, request, ({ networks }) => networks.has(id)))
      await client.send("delete", name, request, ({ networks }) => networks.delete(id));
    return {};
  },

  diff: (client, request) =>
    withNetwork(client, "read", request, ({ cidr, parent = "", tags }, { networks }) => [
      ...compare("cidr", cidr, request.spec.cidr, "replace"),
      ...compare("parent", networks.get(parent)?.name, request.spec.parent, "replace"),
      ...Object.entries(request.spec.tags).flatMap(([key, to]) => compare(`tags.${key}`, tags[key], to)),
    ]),

  async update(client, request) {
    const fields = request.changes.map(({ field }) => field);
    const now = await withNetwork(client, "read", request, ({ tags }) => tags);
    const tags = Object.entries(request.spec.tags).filter(
      ([key, to]) => fields.includes(`tags.${key}`) && now[key] !== to,
    );
    if (tags.length > 0)
      await withNetwork(client, "update", request, (network) =>
        Object.assign(network.tags, Object.fromEntries(tags)),
      );
  },
});
