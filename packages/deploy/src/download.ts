import { DriverError, isDriverError } from "@spindrift/core";
import type { DeployContext } from "@spindrift/engine";
import * as z from "zod";
import { type RecordFile, recordFile, sha256 } from "./records.ts";

const MAX_BYTES = 8 * 2 ** 20;
const MAX_REDIRECTS = 5;
const HINT = "Set bootstrap_script_url, or put a copy of bootstrap-salt.sh in cloud.deploy.d.";

const cachedSchema = z.object({ sha256: z.string(), text: z.string() });
export type Downloaded = z.output<typeof cachedSchema>;

export function scriptCache({ config }: DeployContext, url: string): RecordFile<Downloaded> {
  return recordFile(config, "scripts", [url], cachedSchema);
}

/** A release's files are served from another origin, so each hop needs a client of its own. */
async function fetchText(context: DeployContext, start: URL, signal: AbortSignal): Promise<string> {
  const { createHttpClient, statusError } = await import("@spindrift/http");
  const { config, log, clock, resolvePath, conceal } = context;
  const common = { log, clock, resolvePath, conceal, signal, env: config.env, timeoutMs: 60_000 };
  let url = start;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const client = createHttpClient(common, { baseUrl: url.origin, maxBodyBytes: MAX_BYTES });
    const reply = await client
      .request({
        path: url.href,
        signal,
        maxAttempts: 4,
        classify(answer) {
          if (answer.status === 200 || (answer.status < 400 && answer.headers.location)) return answer;
          throw statusError(answer);
        },
      })
      .finally(() => client.close());
    if (reply.status === 200) return reply.text;
    url = new URL(reply.headers.location ?? "", url);
    if (url.protocol !== "https:" && url.protocol !== start.protocol) {
      throw new DriverError("fatal", `${reply.request} redirects to an address that is not HTTPS`);
    }
  }
  throw new DriverError("fatal", `there are more than ${MAX_REDIRECTS} redirects`);
}

/** Replaces the cached copy only with a script that matches its published checksum. */
export async function downloadScript(
  context: DeployContext,
  address: string,
  signal: AbortSignal,
): Promise<Downloaded> {
  const url = new URL(address);
  const checksumUrl = new URL(url);
  checksumUrl.pathname += ".sha256";
  try {
    const text = await fetchText(context, url, signal);
    if (!text.startsWith("#!")) throw new DriverError("fatal", "the reply is not a script");
    const published = /^\s*([0-9a-f]{64})\b/i.exec(await fetchText(context, checksumUrl, signal))?.[1];
    if (!published) throw new DriverError("fatal", "its .sha256 file holds no checksum");
    const script = { sha256: sha256(text), text };
    if (script.sha256 !== published.toLowerCase()) {
      throw new DriverError("fatal", `its checksum is ${script.sha256}, not the published ${published}`);
    }
    await scriptCache(context, address).write(script);
    return script;
  } catch (error) {
    if (!isDriverError(error)) throw error;
    const message = `The bootstrap script cannot be fetched from ${url.origin}${url.pathname}: ${error.message}`;
    throw new DriverError("fatal", message, { code: "download", hint: HINT, cause: error });
  }
}

/** Undefined if there is no sound copy, so that a damaged one is simply fetched again. */
export async function cachedScript(context: DeployContext, url: string): Promise<Downloaded | undefined> {
  try {
    const cached = await scriptCache(context, url).read();
    return cached && sha256(cached.text) === cached.sha256 ? cached : undefined;
  } catch (error) {
    if (!isDriverError(error)) throw error;
    context.log.debug(error.message);
    return undefined;
  }
}

export type ScriptSource = (context: DeployContext, url: string, signal: AbortSignal) => Promise<string>;

/** Machines take turns, so that the first downloads the script and the rest find it cached. */
export function createScriptSource(): ScriptSource {
  let turn: Promise<unknown> = Promise.resolve();
  return (context, url, signal) => {
    const mine = turn.then(async () => {
      signal.throwIfAborted();
      return ((await cachedScript(context, url)) ?? (await downloadScript(context, url, signal))).text;
    });
    turn = Promise.allSettled([mine]);
    return mine;
  };
}
