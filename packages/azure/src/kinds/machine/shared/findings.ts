import type { Finding } from "@spindrift/core";
import { orWarning } from "@spindrift/core/kit";
import { fatal, isUnanswerable, isUnserved } from "../../../api/errors.ts";
import type { InterfaceSpec } from "../spec.ts";

/** A login may be allowed to use what it is not allowed to read. */
export const ifAllowed = (checking: Promise<Finding[]>, key?: string): Promise<Finding[]> =>
  orWarning(checking, isUnanswerable, key, `${key ?? "Part of the profile"} could not be checked`);

/** For a check by a call that a private cloud or a gateway may lack. */
export const ifServed = (checking: Promise<Finding[]>, what: string, key?: string): Promise<Finding[]> =>
  orWarning(checking, isUnserved, key, `${what} could not be checked`);

/** For a write that makes a plan's check again. */
export function throwFirst([first]: readonly Finding[]): void {
  if (first) throw fatal(first.message, first.hint);
}

export const nameTaken = (spec: InterfaceSpec, name: string): string =>
  `The group ${spec.resource_group} already has a VM named ${name}`;
