// What the checks of a plan have in common.
import { type Finding, isDriverError } from "@spindrift/core";
import { error, orWarning } from "@spindrift/core/kit";
import type { RegionClient } from "../../../api/client.ts";
import { cannotAsk } from "../../../api/errors.ts";

/** `question` completes "Whether … is not known". */
export function ifAllowed(key: string, question: string, checking: Promise<Finding[]>): Promise<Finding[]> {
  return orWarning(checking, cannotAsk, key, `Whether ${question} is not known`);
}

/** The finding for what a create would throw. */
export async function failureOf(key: string | undefined, checking: Promise<unknown>): Promise<Finding[]> {
  try {
    await checking;
    return [];
  } catch (cause) {
    if (!isDriverError(cause, "fatal")) throw cause;
    return [error(key, cause.message, cause.hint)];
  }
}

/** `fault` completes "The volume vol-1 …". */
export interface Obstacle {
  readonly fault: string;
  readonly hint?: string;
}

/** A sort of thing that the setting `key` names by its id. */
export interface ResourceType<Resource> {
  readonly key: string;
  readonly noun: string;
  find(aws: RegionClient, id: string): Promise<Resource | undefined>;
}

/** Whether the thing exists, and has no obstacle. `question` completes "Whether the volume "vol-1" … is not known". */
export async function checkResource<Resource>(
  aws: RegionClient,
  { key, noun, find }: ResourceType<Resource>,
  id: string | undefined,
  obstacleIn: (resource: Resource) => Obstacle | undefined | Promise<Obstacle | undefined>,
  question = "can be used",
): Promise<Finding[]> {
  async function look(id: string): Promise<Finding[]> {
    const resource = await find(aws, id);
    if (!resource) return [error(key, `There is no ${noun} "${id}" in ${aws.region}`)];
    const obstacle = await obstacleIn(resource);
    return obstacle ? [error(key, `The ${noun} ${id} ${obstacle.fault}`, obstacle.hint)] : [];
  }
  return id ? ifAllowed(key, `the ${noun} "${id}" ${question}`, look(id)) : [];
}
