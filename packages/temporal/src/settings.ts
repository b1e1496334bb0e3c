import { readFileSync } from "node:fs";
import { ConfigError, describeError, flag, integer, secret, text, usageError } from "@spindrift/core";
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
  /** How long a site may have no worker. */
  readonly siteTimeoutMs: number;
  /** How many steps and targets one worker takes at once. */
  readonly workerConcurrency: number;
}

/** Reads the main file's `temporal` mapping. A mistake there is a `ConfigError`. */
export function readSettings(engine: Engine, address: string): Settings {
  if (!/^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?$/i.test(address))
    throw usageError("The address of Temporal must be HOST:PORT", "Leave out any scheme or login.");
  const { main } = engine.config;
  const { resolvePath, conceal } = engine.deployContext();
  const mistake = (path: readonly string[], message: string): ConfigError =>
    new ConfigError([
      {
        severity: "error",
        message: `"${["temporal", ...path].join(".")}": ${message}`,
        at: main.origin(["temporal", ...path]),
      },
    ]);

  const parsed = schema.safeParse(main.values.temporal ?? {});
  if (!parsed.success) {
    throw new ConfigError(
      parsed.error.issues.flatMap(({ path, message }) => mistake(path.map(String), message).diagnostics),
    );
  }
  const { data } = parsed;
  if (data.api_key) conceal(data.api_key);

  function read(key: "ca_file" | "cert_file" | "key_file"): Buffer | undefined {
    const path = data[key];
    try {
      return path === undefined ? undefined : readFileSync(resolvePath(path));
    } catch (error) {
      throw mistake([key], describeError(error));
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
    siteTimeoutMs: data.site_timeout * 1000,
    workerConcurrency: data.worker_concurrency,
  };
}
