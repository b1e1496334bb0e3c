import { join } from "node:path";
import {
  ConfigError,
  describeError,
  flag,
  integer,
  type Logger,
  readText,
  secret,
  stateHome,
  systemError,
  text,
  usageError,
} from "@spindrift/core";
import type { Engine } from "@spindrift/engine";
import type { TLSConfig } from "@temporalio/client";
import * as z from "zod";

/** The `temporal` mapping of the main file. */
const schema = z
  .strictObject({
    namespace: text.default("default"),
    task_queue: text.default("spindrift"),
    api_key: secret(text).optional(),
    tls: flag.optional(),
    ca_file: text.optional(),
    cert_file: text.optional(),
    key_file: text.optional(),
    server_name: text.optional(),
    encryption_key_file: text.optional(),
    site_timeout: z.coerce.number().min(1).default(120),
    worker_concurrency: integer.pipe(z.int().min(1)).default(128),
  })
  .refine(({ cert_file, key_file }) => (cert_file === undefined) === (key_file === undefined), {
    message: "cert_file and key_file go together",
  });

/** Where the Temporal server is, and how to use it. */
export interface Settings {
  /** `HOST:PORT`. */
  readonly address: string;
  readonly namespace: string;
  /** The first part of every task queue's name. */
  readonly taskQueue: string;
  readonly apiKey?: string | undefined;
  readonly tls: TLSConfig | false;
  /** Holds the keys that encrypt what Temporal stores. It is made on first use. */
  readonly keyFile: string;
  /** Hears of a key that is made, and of trouble with its file. */
  readonly log: Logger;
  /** How long a site may have no worker. */
  readonly siteTimeoutMs: number;
  /** How many steps and targets one worker takes at once. */
  readonly workerConcurrency: number;
}

function mistake({ config }: Engine, path: readonly string[], message: string): ConfigError {
  const key = ["temporal", ...path];
  return new ConfigError([
    { severity: "error", message: `"${key.join(".")}": ${message}`, at: config.main.origin(key) },
  ]);
}

function readMapping(engine: Engine): z.output<typeof schema> {
  const unusable = engine.config.problems.filter(
    ({ subject }) => subject?.kind === "value" && /^temporal\b/.test(subject.name),
  );
  if (unusable.length > 0) throw new ConfigError(unusable);
  const parsed = schema.safeParse(engine.config.main.values.temporal ?? {});
  if (parsed.success) return parsed.data;
  throw new ConfigError(
    parsed.error.issues.flatMap(
      ({ path, message }) => mistake(engine, path.map(String), message).diagnostics,
    ),
  );
}

/** Where this host's keys are. The default is outside the config directory, which is often kept in git. */
export function keyFileOf(engine: Engine): string {
  const path = readMapping(engine).encryption_key_file ?? join(stateHome(engine.config.env), "temporal.keys");
  return engine.deployContext().resolvePath(path);
}

/** Reads the main file's `temporal` mapping. A mistake there is a `ConfigError`. */
export function readSettings(engine: Engine, address: string): Settings {
  if (!/^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?$/i.test(address))
    throw usageError("The address of Temporal must be HOST:PORT", "Leave out any scheme or login.");
  const { resolvePath, conceal, log } = engine.deployContext();
  const data = readMapping(engine);
  if (data.api_key) conceal(data.api_key);

  function read(key: "ca_file" | "cert_file" | "key_file"): Buffer | undefined {
    const path = data[key];
    try {
      return path === undefined ? undefined : Buffer.from(readText(resolvePath(path)));
    } catch (error) {
      throw mistake(engine, [key], describeError(systemError(error)));
    }
  }
  const [crt, key] = [read("cert_file"), read("key_file")];
  const secure = data.tls ?? Boolean(data.api_key ?? data.ca_file ?? data.cert_file ?? data.server_name);
  return {
    address: /:\d+$/.test(address) ? address : `${address}:7233`,
    namespace: data.namespace,
    taskQueue: data.task_queue,
    apiKey: data.api_key,
    tls: secure && {
      serverRootCACertificate: read("ca_file"),
      serverNameOverride: data.server_name,
      clientCertPair: crt && key && { crt, key },
    },
    keyFile: keyFileOf(engine),
    log,
    siteTimeoutMs: data.site_timeout * 1000,
    workerConcurrency: data.worker_concurrency,
  };
}
