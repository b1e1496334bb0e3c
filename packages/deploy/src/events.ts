import { existsSync } from "node:fs";
import type { Config } from "@spindrift/config";
import {
  createMasker,
  describeError,
  flag,
  hasErrorCode,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  type Logger,
  MASK,
  type Masker,
  maskSecretKeys,
  oneOrMany,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { createSender, type SaltEvent } from "./event-socket.ts";
import { eventSocket, masterOption } from "./places.ts";

export interface EventBus {
  /** Queues `salt/cloud/NAME/STAGE`. Never waits and never throws. */
  emit(name: string, stage: string, fields: JsonObject): void;
  /** Resolves once everything queued has been handed to the master or given up. */
  close(): Promise<void>;
  /** Whether any event has been given up, as it is when no master is running. */
  hasLostEvents(): boolean;
}

const DESCRIPTIONS: Readonly<Record<string, string>> = {
  creating: "starting create",
  requesting: "requesting instance",
  querying: "querying instance",
  tagging: "setting tags",
  waiting_for_spot: "waiting for spot instance",
  waiting_for_ssh: "waiting for ssh",
  attaching_volumes: "attaching volumes",
  deploying: "executing deploy script",
  created: "created instance",
  destroying: "destroying instance",
  destroyed: "destroyed instance",
  starting: "starting instance",
  stopping: "stopping instance",
  cache_node_new: "new node found",
  cache_node_missing: "cached node missing from provider",
  cache_node_diff: "node data differs",
};

/** The stages that `filter_events` applies to. Other fields are sent only when it names them. */
const DEFAULT_FIELDS: Readonly<Record<string, readonly string[]>> = {
  creating: ["name", "profile", "provider", "driver"],
  requesting: ["kwargs", "location"],
  created: ["name", "profile", "provider", "driver", "instance_id"],
};

/** Settings that often carry secrets under no telling name. */
const PRIVATE_FIELDS = /^(user_?data|custom_?data|script_env)$/i;

function maskPrivate(value: Json): Json {
  if (isJsonArray(value)) return value.map(maskPrivate);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, PRIVATE_FIELDS.test(key) ? MASK : maskPrivate(item)]),
  );
}

/** Reactors act on these, so a secret that happens to be part of one does not alter it. */
const NAMING_FIELDS =
  /^(name|id|profile|provider|driver|host|username|location|image|size|script|tmp_dir|ip_address|missing node)$|_(id|name)$|[a-z](Id|Name)$/;

function maskText(masker: Masker, value: Json): Json {
  if (isJsonArray(value)) return value.map((item) => maskText(masker, item));
  if (!isJsonObject(value)) return masker.json(value);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      typeof item === "string" && NAMING_FIELDS.test(key) ? item : maskText(masker, item),
    ]),
  );
}

const filtersSchema = z.record(
  z.string(),
  z.object({ keys: oneOrMany(text).default([]), use_defaults: flag.default(true) }),
);

export function createEventBus(config: Config, log: Logger): EventBus {
  const path = eventSocket(config);
  const masker = createMasker();
  for (const secret of config.secrets) masker.add(secret);
  const filters = filtersSchema.safeParse(masterOption(config, "filter_events") ?? {});
  if (!filters.success) log.warn('filter_events is ignored: each stage takes "keys" and "use_defaults"');
  const deliver = createSender(path);
  let queue = Promise.resolve();
  let givenUp = false;
  let unsent = 0;

  function chosen(stage: string, fields: JsonObject): JsonObject {
    const defaults = DEFAULT_FIELDS[stage];
    if (!defaults) return fields;
    const { keys = [], use_defaults = true } = filters.data?.[stage] ?? {};
    const wanted = [...(use_defaults ? defaults : []), ...keys];
    return Object.fromEntries(Object.entries(fields).filter(([key]) => wanted.includes(key)));
  }

  async function send(event: SaltEvent): Promise<void> {
    if (givenUp || !existsSync(path)) return;
    try {
      await deliver(event);
      unsent--;
    } catch (error) {
      const message = `Events cannot be sent to the Salt master at ${path}: ${describeError(error)}`;
      // A master that has stopped leaves its socket behind, and may start again.
      if (hasErrorCode(error, "ENOENT", "ECONNREFUSED")) return log.debug(message);
      givenUp = true;
      log.warn(message);
    }
  }

  return {
    emit(name, stage, fields) {
      const event =
        stage === "deploy_script" ? `${name} has been deployed at ${fields.host}` : DESCRIPTIONS[stage];
      const safe = maskText(masker, maskSecretKeys(maskPrivate(chosen(stage, fields)))) as JsonObject;
      const time = new Date();
      // A blank line ends the tag.
      const tag = `salt/cloud/${name}/${stage}`.replaceAll("\n", " ");
      unsent++;
      queue = queue.then(() => send({ tag, fields: { ...safe, event: event ?? stage }, time }));
    },
    close: () => queue,
    hasLostEvents: () => unsent > 0,
  };
}
