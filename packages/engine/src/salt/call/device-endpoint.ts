import type { Device, Subject } from "@spindrift/config";
import { type JsonObject, overlay } from "@spindrift/core";
import { cacheGrains, readCachedGrains } from "../devices/grain-cache.ts";
import { writtenGrains } from "../devices/settings.ts";
import { callDriver, inDriverJob } from "../job/calls.ts";
import type { Endpoint, Link } from "../job/endpoint.ts";
import { concealPillar } from "../job/files.ts";
import type { Job } from "../job/job.ts";
import { moduleRequest } from "../modules/python.ts";
import { type CallContext, jobOn } from "./context.ts";

/** A device for the length of one call. */
export function deviceEndpoint(context: CallContext, device: Device): Endpoint {
  const { session, files, generation } = context;
  const { id } = device;
  const written = writtenGrains(device);
  concealPillar(context, device.pillar);
  // Values are kept, not promises: a job that holds the device must never wait for a read queued behind it.
  let pillar: JsonObject | undefined;

  async function connect(): Promise<Link> {
    const link = await context.connect(device);
    session.report(link.warnings);
    return link;
  }

  async function grains(key?: string, inJob?: Link): Promise<JsonObject> {
    if (key !== undefined && Object.hasOwn(written, key)) return written;
    let read = generation.grains.get(id);
    if (!read) {
      // The user's own grains are made from these, and from the pillar as it stands without them.
      const early: Endpoint = {
        ...endpoint,
        connect: async () => inJob ?? connect(),
        grains: async () => written,
        pillar: async () => device.pillar,
      };
      read = await askGrains(await jobOn(context, early, context.signal), written);
      generation.grains.set(id, read);
      await cacheGrains(session, device, read);
    }
    return overlay(read, written);
  }

  const endpoint: Endpoint = {
    id,
    driver: device.driver,
    settings: device.settings.values,
    connect,
    grains,
    async pillar(inJob) {
      pillar ??= concealPillar(context, await files.pillar({ id, grains: (key) => grains(key, inJob) }));
      return pillar;
    },
  };
  return endpoint;
}

async function askGrains(plain: Job, written: JsonObject): Promise<JsonObject> {
  const { driver, modules } = plain.table;
  if (!driver.grains && !modules?.grains) return {};
  return inDriverJob({ ...plain, test: true }, (job, link) =>
    callDriver(job, link, {
      doing: "Reading grains",
      readOnly: true,
      async run(operation) {
        const own = await driver.grains?.(link.client, operation);
        const endpoint = { ...job.endpoint, grains: async () => ({ ...own, ...written }) };
        const request = moduleRequest({ ...job, ...operation, endpoint }, {});
        return overlay(own, await modules?.grains?.(link.client, request));
      },
    }),
  );
}

/** The device as targets see it: cached grains will do, and it is asked only when there are none. */
export function cachedSubject(context: CallContext, device: Device): Subject {
  const { id } = device;
  const written = writtenGrains(device);
  async function grains(key?: string): Promise<JsonObject> {
    if (key !== undefined && Object.hasOwn(written, key)) return written;
    const known = context.generation.grains.get(id) ?? (await readCachedGrains(context.session, device));
    return known ? overlay(known, written) : deviceEndpoint(context, device).grains();
  }
  return {
    id,
    grains,
    async pillar() {
      const pillar = device.pillarUsesGrains ? await context.files.pillar({ id, grains }) : device.pillar;
      // A roster's keys count, so that `I@proxy:driver:junos` means the same wherever that was written.
      return overlay(pillar, { proxy: device.settings.values });
    },
  };
}
