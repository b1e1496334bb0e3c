import { type Clock, type ConnectContext, type MachineRequest, text } from "@spindrift/core";
import { followTask, type TaskState } from "@spindrift/core/kit";
import { createJsonClient, type JsonClient } from "@spindrift/http";
import * as z from "zod";
import type { Settings } from "../settings.ts";

const error = z.object({ code: text, message: text });
/** A server is locked while another action runs, which is worth waiting for. */
const kinds = { locked: "passing" } as const;
const action = z.object({ id: z.int(), status: z.enum(["running", "succeeded", "error"]), message: text });

export type Client = JsonClient & { readonly scope: string; readonly clock: Clock };

export function connect({ url, project, token, ca_file }: Settings, context: ConnectContext): Client {
  const baseUrl = new URL(`${url.replace(/\/$/, "")}/projects/${encodeURIComponent(project)}`).href;
  const headers = { authorization: `Bearer ${token}` };
  const api = createJsonClient(context, { baseUrl, headers, error, kinds, caFile: ca_file, maxAttempts: 5 });
  return { ...api, scope: baseUrl, clock: context.clock };
}

export const close = (client: Client): Promise<void> => client.close();
export const pathOf = ({ machine }: MachineRequest): string => `/servers/${encodeURIComponent(machine.id)}`;

/** The API answers an action at once and does the work later, when it can still fail. */
export async function act(client: Client, request: MachineRequest, name: string, json = {}): Promise<void> {
  const path = `${pathOf(request)}/actions/${name}`;
  const { id } = await client.send(request, { method: "POST", path, json }, action);
  async function look(): Promise<TaskState> {
    const { status, message } = await client.send(request, { path: `/actions/${id}` }, action);
    return status === "error" ? { failed: message } : status;
  }
  await followTask(client, request, { what: `the ${name} of ${request.machine.name}`, look });
}
