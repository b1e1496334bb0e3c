import { DriverError, defineFunction, type JsonObject, text } from "@spindrift/core";
import * as z from "zod";
import { type Client, describeAll } from "../../api/client.ts";
import * as wire from "../../api/wire.ts";
import { itemsOf } from "../../api/xml.ts";
import { home, noArgs } from "../../model/calls.ts";
import { owners } from "../../settings.ts";
import { list } from "./list.ts";

export const images = defineFunction({
  doc: "List an owner's images, by id.",
  args: z.object({
    owner: owners.optional().describe("Account ids, self or amazon. Default: the provider's owner"),
  }),
  readOnly: true,
  async run(client: Client, request) {
    const Owner = request.args.owner ?? client.settings.owner ?? ["amazon"];
    const query = { action: "DescribeImages", set: "imagesSet", pageSize: 1000 };
    const found = await describeAll(client, home(client, request), query, { Owner });
    return Object.fromEntries(found.map((item) => [wire.parse(wire.image, item, "An image").imageId, item]));
  },
});

export const sizes = defineFunction({
  doc: "List the region's instance types, by family.",
  args: noArgs,
  readOnly: true,
  async run(client: Client, request) {
    const query = { action: "DescribeInstanceTypes", set: "instanceTypeSet", pageSize: 100 };
    const families = new Map<string, JsonObject>();
    for (const item of await describeAll(client, home(client, request), query)) {
      const {
        instanceType: id,
        vCpuInfo,
        memoryInfo,
        instanceStorageInfo,
      } = wire.parse(wire.instanceType, item, "An instance type");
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

export const locations = defineFunction({
  doc: "List the regions that are enabled for the account.",
  args: noArgs,
  readOnly: true,
  async run(client: Client, request) {
    const found = await describeAll(client, home(client, request), {
      action: "DescribeRegions",
      set: "regionInfo",
    });
    const regions = found.map((item) => wire.parse(wire.region, item, "A region"));
    return Object.fromEntries(
      regions.map(({ regionName: name, regionEndpoint: endpoint = null }) => [name, { name, endpoint }]),
    );
  },
});

export const catalogueFunctions = {
  show_image: defineFunction({
    doc: "Show one image.",
    args: z.object({ image: text.describe("Its id") }),
    readOnly: true,
    async run(client: Client, request) {
      const reply = await client.ec2(home(client, request), "DescribeImages", {
        ImageId: [request.args.image],
      });
      return itemsOf(reply.imagesSet);
    },
  }),

  show_instance: defineFunction({
    doc: "Show one instance's whole record.",
    args: z
      .object({ name: text.optional().describe("Its name"), instance_id: text.optional().describe("Its id") })
      .refine(({ name, instance_id }) => name ?? instance_id, "give name or instance_id"),
    readOnly: true,
    async run(client: Client, request) {
      const wanted = request.args.instance_id ?? request.args.name ?? "";
      const { machines, gaps } = await list(client, {
        ...request,
        locations: [],
        names: [wanted],
        detail: true,
      });
      const [machine, ...others] = machines;
      if (others.length > 0) {
        const ids = machines.map(({ id }) => id).join(", ");
        throw new DriverError("conflict", `Several instances are named ${wanted}: ${ids}`, {
          hint: "Give instance_id.",
        });
      }
      if (machine && (request.args.name ?? wanted) !== wanted && request.args.name !== machine.name)
        throw new DriverError("conflict", `${wanted} is named ${machine.name}, not ${request.args.name}`);
      if (machine) return machine.details;
      if (gaps[0]) throw new DriverError("fatal", `Cannot tell whether ${wanted} exists: ${gaps[0].reason}`);
      throw new DriverError("not-found", `There is no instance ${wanted} in ${client.settings.location}`);
    },
  }),
};
