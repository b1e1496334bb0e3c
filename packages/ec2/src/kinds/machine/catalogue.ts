import type { JsonObject } from "@spindrift/core";
import * as z from "zod";
import { describeAll } from "../../api/describe.ts";
import * as wire from "../../api/wire.ts";
import { noArgs, regionalFunction } from "../../model/calls.ts";
import { owners } from "../../settings.ts";

export const images = regionalFunction({
  doc: "List an owner's images, by id.",
  args: z.object({
    owner: owners.optional().describe("Account ids, self or amazon. Default: the provider's owner"),
  }),
  readOnly: true,
  async run(aws, { owner }) {
    const Owner = owner ?? aws.client.settings.owner ?? ["amazon"];
    const found = await describeAll(aws, wire.IMAGE_SUMMARIES, { Owner });
    return Object.fromEntries(found.map((item) => [wire.parse(wire.image, item, "An image").imageId, item]));
  },
});

export const sizes = regionalFunction({
  doc: "List the region's instance types, by family.",
  args: noArgs,
  readOnly: true,
  async run(aws) {
    const types = wire.parseAll(wire.TYPES, await describeAll(aws, { ...wire.TYPES, pageSize: 100 }));
    const families = new Map<string, JsonObject>();
    for (const { instanceType: id, vCpuInfo, memoryInfo, instanceStorageInfo } of types) {
      const [family = id] = id.split(".");
      const size = {
        id,
        cores: vCpuInfo?.defaultVCpus ?? null,
        disk: instanceStorageInfo?.totalSizeInGB ? `${instanceStorageInfo.totalSizeInGB} GB` : "EBS",
        ram: memoryInfo?.sizeInMiB ? `${Number(memoryInfo.sizeInMiB) / 1024} GiB` : null,
      };
      families.set(family, { ...families.get(family), [id]: size });
    }
    return Object.fromEntries(families);
  },
});

export const locations = regionalFunction({
  doc: "List the regions that are enabled for the account.",
  args: noArgs,
  readOnly: true,
  async run(aws) {
    const regions = wire.parseAll(wire.REGIONS, await describeAll(aws, wire.REGIONS));
    return Object.fromEntries(
      regions.map(({ regionName: name, regionEndpoint: endpoint = null }) => [name, { name, endpoint }]),
    );
  },
});
