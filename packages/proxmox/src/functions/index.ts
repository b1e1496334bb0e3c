import {
  DriverError,
  type DriverFunction,
  defineFunction,
  describeError,
  flag,
  isDriverError,
  type JsonObject,
  text,
} from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../api/client.ts";
import { perform } from "../api/tasks.ts";
import { nodePath } from "../api/transport.ts";
import * as wire from "../api/wire.ts";
import { list } from "../kinds/machine/list.ts";
import { parameter, vmid } from "../kinds/machine/spec.ts";
import { guestPath } from "../model/guests.ts";
import { findSources } from "../model/sources.ts";
import { speaksSaltext } from "../settings.ts";

const keyedBy = (key: string, rows: readonly JsonObject[]): JsonObject =>
  Object.fromEntries(rows.map((row) => [String(row[key]), row]));

export const locations = defineFunction({
  doc: "List the cluster's nodes.",
  args: z.object({}),
  readOnly: true,
  async run({ api, settings }: Client, { signal }) {
    const nodes = await api.get("/nodes", wire.rows, signal);
    return keyedBy(
      "node",
      speaksSaltext(settings) ? nodes.filter(({ status }) => status === "online") : nodes,
    );
  },
});

export const images = defineFunction({
  doc: "List the volumes of one storage on every node, such as container templates and ISO images.",
  args: z.object({ storage: text.default("local").describe("The storage to look in") }),
  readOnly: true,
  async run({ api, settings, context }: Client, { args, signal }) {
    const nodes = await api.get("/nodes", wire.nodes, signal);
    const failures: DriverError[] = [];
    const found = await Promise.all(
      nodes.map(async ({ node }): Promise<[string, JsonObject][]> => {
        try {
          const path = nodePath(node, "storage", args.storage, "content");
          return [[node, keyedBy("volid", await api.get(path, wire.volumes, signal, { impatient: true }))]];
        } catch (error) {
          if (!isDriverError(error) || signal.aborted) throw error;
          failures.push(error);
          return [];
        }
      }),
    );
    if (failures[0] && failures.length === nodes.length) throw failures[0];
    for (const failure of failures) context.log.warn(`Some images are not listed: ${describeError(failure)}`);
    const byNode = found.flat();
    return Object.fromEntries(
      speaksSaltext(settings) ? byNode : byNode.flatMap(([, volumes]) => Object.entries(volumes)),
    );
  },
});

export const functions: Readonly<Record<string, DriverFunction<Client>>> = {
  clone: defineFunction({
    doc: "Clone a guest with the API's own parameters, and wait for it. The clone is neither marked nor started.",
    args: z
      .object({ vmid: vmid.describe("The source"), newid: vmid.describe("The clone's id") })
      .catchall(parameter),
    readOnly: false,
    async run(client: Client, request) {
      const { vmid: from, node, ...parameters } = request.args;
      const [source] = await findSources(client, String(from), request.signal);
      if (node !== undefined && node !== source.node) {
        throw new DriverError(
          "fatal",
          `Guest ${from} is on ${source.node}, not ${node}: use \`target\` for the clone's node`,
          {
            hint: "`node` is where the source is, and may be left out.",
          },
        );
      }
      await perform(client, request, {
        what: `cloning ${from} to ${parameters.newid}`,
        path: guestPath(source, "clone"),
        parameters,
      });
      return { success: true, action: "clone", vmid: parameters.newid };
    },
  }),

  get_resources_nodes: defineFunction({
    doc: "Show each node's row in the cluster's resource list.",
    args: z.object({}),
    readOnly: true,
    run: async ({ api }: Client, { signal }) =>
      keyedBy("node", await api.get("/cluster/resources", wire.rows, signal, { query: { type: "node" } })),
  }),

  get_resources_vms: defineFunction({
    doc: "Show each guest's record, by name. Guests that share a name go by NAME/VMID.",
    args: z.object({
      resFilter: text.optional().describe("Only the guest with this name or id"),
      includeConfig: flag.default(true).describe("Add each guest's configuration"),
    }),
    readOnly: true,
    async run(client: Client, { args, signal, progress }) {
      const names = args.resFilter === undefined ? undefined : [args.resFilter];
      const { machines, gaps } = await list(client, {
        signal,
        progress,
        locations: [],
        names,
        detail: args.includeConfig,
      });
      for (const { reason } of gaps) client.context.log.warn(reason);
      return Object.fromEntries(
        machines.map(({ name, id, details }) => {
          const repeated = machines.some((other) => other.name === name && other.id !== id);
          const { config: _, ...row } = details;
          return [repeated ? `${name}/${id}` : name, args.includeConfig ? details : row];
        }),
      );
    },
  }),
};
