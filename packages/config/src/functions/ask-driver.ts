// A template may be read before there is any provider, so it gets a connection of its own, for one function that only reads.
import {
  type ConnectContext,
  createLoader,
  createMasker,
  DriverError,
  describeError,
  isSecretKey,
  type Json,
  type JsonObject,
  systemClock,
  usageError,
  withDeadline,
} from "@spindrift/core";
import { resolveUserPath } from "../paths.ts";
import { OWN_DRIVERS } from "../salt-drivers.ts";
import type { Caller } from "./caller.ts";

const REQUEST_TIMEOUT_MS = 20_000;
const TIMEOUT_MS = 120_000;

export interface Question {
  readonly driver: string;
  /** As in a provider's block. */
  readonly settings: JsonObject;
  readonly name: string;
  readonly args: JsonObject;
}

export async function askDriver(
  caller: Caller,
  { driver: wanted, settings, name, args }: Question,
): Promise<Json> {
  const { directory, env } = caller.globals;
  const masker = createMasker();
  for (const [key, value] of Object.entries(settings)) if (isSecretKey(key)) masker.add(String(value));

  async function ask(signal: AbortSignal): Promise<Json> {
    const loader = createLoader({ configDir: directory, programDir: import.meta.dirname, own: OWN_DRIVERS });
    const driver = await loader.load(wanted);
    const definition = driver.functions?.[name];
    if (!definition?.readOnly) throw new Error(`the ${wanted} driver has no ${name}. Upgrade it`);
    const [login, given] = [driver.settings.safeParse(settings), definition.args.safeParse(args)];
    const [issue] = (login.error ?? given.error)?.issues ?? [];
    if (issue) throw new Error(`"${issue.path.join(".")}": ${issue.message}`);

    const quiet = (): void => undefined;
    const unavailable = (): never => {
      throw new DriverError("unsupported", "A template's connection has no target");
    };
    const context: ConnectContext = {
      target: caller.id,
      log: { debug: quiet, info: quiet, warn: (message) => caller.warn(masker.text(message)) },
      clock: systemClock,
      signal,
      env,
      concurrency: 1,
      timeoutMs: REQUEST_TIMEOUT_MS,
      resolvePath: (path) => resolveUserPath(directory, path, env),
      conceal: masker.add,
      option: () => undefined,
      shared: unavailable,
    };
    const client = await driver.connect(login.data, context);
    try {
      const target = {
        id: caller.id,
        grains: unavailable,
        pillar: unavailable,
        option: unavailable,
        readFile: unavailable,
        render: unavailable,
      };
      return await definition.run(client, {
        signal,
        progress: quiet,
        args: given.data,
        target,
        call: unavailable,
      });
    } finally {
      await driver.close?.(client);
    }
  }

  try {
    const expired = (): Error => new Error(`it got no answer within ${TIMEOUT_MS / 1000} s`);
    return await withDeadline(ask, { signal: caller.signal, timeoutMs: TIMEOUT_MS, expired });
  } catch (error) {
    caller.signal?.throwIfAborted();
    throw usageError(masker.text(describeError(error)));
  }
}
