import type { MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { hasCode } from "../../api/errors.ts";
import { forMachine } from "../../model/instances.ts";

const BLOCK = /-----BEGIN SSH HOST KEY KEYS-----(.*?)-----END SSH HOST KEY KEYS-----/gs;
/** A line may begin with a time or a tag, and other messages may come between the lines. */
const KEY = /\b(?:ssh|ecdsa)-[\w-]+ AAAA[A-Za-z0-9+/]+=*/g;

/** The keys that cloud-init last printed on the console. */
export async function hostKeys(client: Client, request: MachineRequest): Promise<string[]> {
  const aws = forMachine(client, request);
  async function printed(params: { Latest?: boolean }): Promise<string[]> {
    const { output } = await aws.ec2("GetConsoleOutput", { InstanceId: request.machine.id, ...params });
    const text = Buffer.from(String(output ?? ""), "base64").toString();
    return [...text.matchAll(BLOCK)].at(-1)?.[1]?.match(KEY) ?? [];
  }
  try {
    // The latest output comes minutes sooner than the copy that is kept of a boot, but only Nitro has it.
    const keys = await printed({ Latest: true });
    if (keys.length > 0) return keys;
  } catch (error) {
    if (!hasCode(error, "UnsupportedOperation")) throw error;
  }
  return printed({});
}
