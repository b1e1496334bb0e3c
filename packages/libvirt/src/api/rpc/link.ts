import type { Readable, Writable } from "node:stream";
import type { ConnectContext, DriverError } from "@spindrift/core";

/** A byte stream to a daemon. It can be written to at once, while it is still connecting. */
export interface Link {
  readonly input: Readable;
  readonly output: Writable;
  /** Resolves with the cause once the link has ended, for whatever reason. */
  readonly ended: Promise<DriverError>;
  close(): void;
}

export type LinkContext = Pick<ConnectContext, "env" | "resolvePath">;
