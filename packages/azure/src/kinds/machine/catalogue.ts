import { DriverError, defineFunction, type JsonObject, type Operation } from "@spindrift/core";
import * as z from "zod";
import { type Client, get, getAll } from "../../api/client.ts";
import { regionPath } from "../../api/ids.ts";
import { named } from "../../api/wire.ts";
import { orSetting } from "../../model/arguments.ts";
import { byName } from "../../model/salt-shape.ts";
import { region, resourceName } from "../../settings.ts";

const pathOfRegion = (client: Client, location: string | undefined): string =>
  regionPath(client.subscription, orSetting(client, "location", location));

export const locations = defineFunction({
  doc: "Lists the regions that the subscription can use.",
  args: z.object({}),
  readOnly: true,
  async run(client: Client, request) {
    const schema = named.extend({ metadata: z.object({ regionType: z.string().optional() }).optional() });
    const all = await getAll(client, `${client.subscription}/locations`, schema, request);
    return {
      locations: all.filter(({ metadata }) => metadata?.regionType !== "Logical").map(({ name }) => name),
    };
  },
});

export const sizes = defineFunction({
  doc: "Lists a region's VM sizes.",
  args: z.object({ location: region.optional() }),
  readOnly: true,
  run: async (client: Client, request) =>
    byName(await getAll(client, `${pathOfRegion(client, request.args.location)}/vmSizes`, named, request)),
});

/** Calls `visit` for each name at one level of the image tree, or for `only`. */
async function walk(
  client: Client,
  operation: Operation,
  path: string,
  only: string | undefined,
  visit: (name: string, path: string) => Promise<JsonObject>,
): Promise<JsonObject> {
  const entries = only === undefined ? await get(client, path, z.array(named), operation) : [{ name: only }];
  const parts = await Promise.all(entries.map(({ name }) => visit(name, `${path}/${name}`)));
  return Object.fromEntries(parts.flatMap((part) => Object.entries(part)));
}

export const images = defineFunction({
  doc: "Lists a publisher's images, by the names that `image` takes.",
  args: z.object({
    publisher: resourceName.optional(),
    offer: resourceName.optional(),
    sku: resourceName.optional(),
    location: region.optional(),
  }),
  readOnly: true,
  async run(client: Client, request) {
    const { publisher, location, ...only } = request.args;
    if (publisher === undefined) {
      throw new DriverError("unsupported", "Azure has too many images to list them all", {
        hint: "Call avail_images with a publisher, such as publisher=Canonical or publisher=Debian.",
      });
    }
    const offers = `${pathOfRegion(client, location)}/publishers/${publisher}/artifacttypes/vmimage/offers`;
    return walk(client, request, offers, only.offer, (offer, offerPath) =>
      walk(client, request, `${offerPath}/skus`, only.sku, (sku, skuPath) =>
        walk(client, request, `${skuPath}/versions`, undefined, async (version) => ({
          [`${publisher}|${offer}|${sku}|${version}`]: { publisher, offer, sku, version },
        })),
      ),
    );
  },
});
