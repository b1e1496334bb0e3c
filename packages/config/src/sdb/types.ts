import type { JsonObject, Position } from "@spindrift/core";
import type { Node } from "../tree.ts";

export interface Asking {
  readonly at?: Position | undefined;
  /** The setting that the value is for. */
  readonly key?: string | undefined;
  /** As in Salt, a profile that the main and master files lack is looked for here. */
  readonly pillar?: JsonObject | undefined;
}

export interface Sdb {
  /** What `sdb://PROFILE/KEY` holds, or else a stand-in. */
  get(address: string, asking?: Asking): Promise<Node>;
  /** The same, but a value that would take a connection or a command gets a stand-in too. */
  peek(address: string, asking?: Asking): Node;
}
