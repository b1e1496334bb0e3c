import { DriverError, defineAction, defineFunction, type Json, text, waitFor } from "@spindrift/core";
import * as z from "zod";
import { type Client, type Place, VISIBILITY_MS } from "../../../api/client.ts";
import { type Tags, tagList } from "../../../api/params.ts";
import { commaList, home } from "../../../model/calls.ts";
import { placeOf } from "../../../model/instances.ts";
import { deleteTags, getTags, isOwnTag, tagsIn } from "../../../model/tags.ts";
import { checkTags, tagValue } from "../spec.ts";

const resource = {
  resource_id: text.optional().describe("Any EC2 resource's id"),
  instance_id: text.optional().describe("Another name for resource_id"),
};
const keys = commaList
  .refine((list) => !list.includes(""), "a tag's name is empty")
  .refine((list) => !list.some(isOwnTag), "spindrift's own tags cannot be deleted")
  .describe("The tags' names, with commas between");

type Named = { resource_id?: string | undefined; instance_id?: string | undefined };

/** The resource that the arguments name, or else an action's own instance. */
function resourceId({ resource_id, instance_id }: Named, own?: string): string {
  const id = resource_id ?? instance_id ?? own;
  if (!id) throw new DriverError("fatal", "Give resource_id or instance_id");
  if ((instance_id ?? id) !== id) throw new DriverError("fatal", "Give resource_id or instance_id, not both");
  return id;
}

const newTags = z.object(resource).catchall(tagValue).superRefine(checkTags);
const oldTags = z.object({ tags: keys, ...resource });

function tagsAmong({ resource_id: _, instance_id: __, ...tags }: z.output<typeof newTags>): Tags {
  return tags;
}

/** The tag list, once it shows the write that was just made. */
function tagsWhen(
  client: Client,
  at: Place,
  id: string,
  shown: (tags: ReadonlyMap<string, string>) => boolean,
): Promise<Json> {
  async function look(): Promise<Json | undefined> {
    const items = await getTags(client, at, id);
    return shown(tagsIn(items)) ? items : undefined;
  }
  return waitFor(look, {
    what: `the tags of ${id}`,
    clock: client.context.clock,
    signal: at.signal,
    timeoutMs: VISIBILITY_MS,
  });
}

async function set(client: Client, at: Place, id: string, tags: Tags): Promise<Json> {
  if (Object.keys(tags).length === 0) throw new DriverError("fatal", "Give at least one tag, as Key=value");
  await client.ec2(at, "CreateTags", { ResourceId: [id], Tag: tagList(tags) });
  return tagsWhen(client, at, id, (now) =>
    Object.entries(tags).every(([key, value]) => now.get(key) === value),
  );
}

async function remove(client: Client, at: Place, id: string, names: readonly string[]): Promise<Json> {
  await deleteTags(client, at, id, names);
  return tagsWhen(client, at, id, (now) => !names.some((name) => now.has(name)));
}

export const tagActions = {
  get_tags: defineAction({
    doc: "List the tags of the instance, or of a resource in its region.",
    args: z.object(resource),
    readOnly: true,
    run: async (client: Client, request) =>
      getTags(client, placeOf(request), resourceId(request.args, request.machine.id)),
  }),
  set_tags: defineAction({
    doc: "Set tags, given as Key=value, on the instance or a resource in its region, and list them all.",
    args: newTags,
    readOnly: false,
    run: async (client: Client, request) =>
      set(client, placeOf(request), resourceId(request.args, request.machine.id), tagsAmong(request.args)),
  }),
  del_tags: defineAction({
    doc: "Delete tags of the instance, or of a resource in its region, and list the rest.",
    args: oldTags,
    readOnly: false,
    run: async (client: Client, request) =>
      remove(client, placeOf(request), resourceId(request.args, request.machine.id), request.args.tags),
  }),
  rename: defineAction({
    doc: "Change the instance's Name tag.",
    args: z.object({ newname: text.pipe(z.string().min(1).max(256)).describe("The new name") }),
    readOnly: false,
    async run(client: Client, request) {
      await set(client, placeOf(request), request.machine.id, { Name: request.args.newname });
      return null;
    },
  }),
};

export const tagFunctions = {
  get_tags: defineFunction({
    doc: "List a resource's tags.",
    args: z.object(resource),
    readOnly: true,
    run: async (client: Client, request) => getTags(client, home(client, request), resourceId(request.args)),
  }),
  set_tags: defineFunction({
    doc: "Set a resource's tags, given as Key=value, and list them all.",
    args: newTags,
    readOnly: false,
    run: async (client: Client, request) =>
      set(client, home(client, request), resourceId(request.args), tagsAmong(request.args)),
  }),
  del_tags: defineFunction({
    doc: "Delete a resource's tags, and list the rest.",
    args: oldTags,
    readOnly: false,
    run: async (client: Client, request) =>
      remove(client, home(client, request), resourceId(request.args), request.args.tags),
  }),
};
