import type { Resource } from "@spindrift/core";
import type { ActiveLease, FinishRequest } from "../lifecycle.ts";
import type { Wanted } from "../wanted/wanted.ts";
import type { Destruction } from "./destroy.ts";
import type { NamesakeLookup } from "./listings.ts";

/** What one create works from. */
export interface Creation {
  readonly wanted: Wanted;
  readonly stack: string | undefined;
  /** The digest of `wanted`, for the mark. */
  readonly made: string | undefined;
  readonly namesakes: NamesakeLookup;
  /** A resource that this one replaces, and that is destroyed by `retire` only once this one exists. */
  readonly predecessor?:
    | { readonly resource: Resource; retire(successor: ActiveLease): Promise<void> }
    | undefined;
  /** In a replacement, what the plan said would stay. It stays if the new resource is destroyed too. */
  readonly inherited?: Pick<Destruction, "keep" | "successor"> | undefined;
  /** As a plan's option. */
  readonly enrol: string | undefined;
  readonly allowPartial: boolean;
  readonly onFailure: "keep" | "destroy";
  readonly master: FinishRequest["master"];
}
