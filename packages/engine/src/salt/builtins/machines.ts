import { type Driver, DriverError, isJsonArray, type JsonObject, text } from "@spindrift/core";
import * as z from "zod";
import { machineApi } from "../../resources/api.ts";
import { locationsAt } from "../../resources/observe/list.ts";
import { listedMachine } from "../../resources/records.ts";
import { connect } from "../../runtime/providers/connect.ts";
import type { ListedMachine } from "../../runtime/results.ts";
import { driverEntry } from "../job/calls.ts";
import { defineEntry, type Entry, type Job } from "../job/job.ts";

/** What any driver of machines might have. To lack one of these is "unsupported", never "unknown". */
export const MACHINE_FUNCTIONS: readonly string[] = [
  "avail_images",
  "avail_sizes",
  "avail_locations",
  "list_nodes",
  "list_nodes_full",
  "list_nodes_min",
  "list_nodes_select",
];

export function machineFunctions({ machines }: Driver): [string, Entry][] {
  if (!machines) return [];
  const catalogues = {
    avail_images: machines.images,
    avail_sizes: machines.sizes,
    avail_locations: machines.locations,
  };
  return [
    ...Object.entries(catalogues).flatMap(([name, definition]): [string, Entry][] =>
      definition ? [[name, driverEntry(name, definition)]] : [],
    ),
    ["list_nodes", listing("List the machines, with their main fields.", ({ summary }) => summary)],
    ["list_nodes_full", listing("List the machines, with all that the provider says of each.", everyField)],
    [
      "list_nodes_min",
      listing("List the machines, with their ids and states.", ({ id, status }) => ({ state: status, id })),
    ],
    ["list_nodes_select", listing("List the machines, with the fields named in query.selection.", selection)],
  ];
}

function everyField({ summary, details }: ListedMachine): JsonObject {
  return { ...summary, ...details };
}

function selection(machine: ListedMachine, { session }: Job): JsonObject {
  const fields = session.config.main.values["query.selection"];
  const wanted = isJsonArray(fields) ? fields : [fields];
  return Object.fromEntries(Object.entries(everyField(machine)).filter(([key]) => wanted.includes(key)));
}

function listing(doc: string, fields: (machine: ListedMachine, job: Job) => JsonObject): Entry {
  return defineEntry({
    doc,
    args: z.object({ location: text.optional().describe("A location to list beside the provider's own") }),
    readOnly: true,
    // Its keys are names, and each record is already masked.
    verbatim: true,
    async run(job, { location }) {
      const nodes = new Map<string, JsonObject>();
      for (const machine of await listMachines(job, { location, detail: true })) {
        // Names may repeat, and one machine must not hide another.
        let key = machine.name;
        while (nodes.has(key)) key += ` (${machine.id})`;
        nodes.set(key, fields(machine, job));
      }
      return Object.fromEntries(nodes);
    },
  });
}

/** A function's result has no place for gaps, so a listing that has any is an error. */
export async function listMachines(
  job: Job,
  { location, detail }: { readonly location?: string | undefined; readonly detail: boolean },
): Promise<ListedMachine[]> {
  const { session, endpoint } = job;
  if (!endpoint.provider) throw new DriverError("unsupported", `${endpoint.id} has no machines to list`);
  const api = machineApi(session, await connect(session, endpoint.provider), job);
  const locations = locationsAt(session, endpoint.provider, [], location ? [location] : []);
  const { resources, gaps } = await api.list({ locations, detail });
  if (gaps.length === 0) return resources.map((machine) => listedMachine(api, machine));
  const message = `The listing is incomplete: ${gaps.map(({ reason }) => reason).join("; ")}`;
  throw new DriverError("fatal", message, { hint: "`spindrift ls` shows the machines that could be read." });
}
