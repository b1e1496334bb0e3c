// Frames over one link: matches answers to calls, keeps the link alive and notices when it is not.
import type { Readable, Writable } from "node:stream";
import { type ConnectContext, DriverError } from "@spindrift/core";
import { type DomainEvent, decodeEvent } from "./events.ts";
import { encodeFrame, type Frame, FrameError, FrameStatus, FrameType, frameReader } from "./frames.ts";
import { type Procedure, REMOTE_PROGRAM } from "./procedures.ts";
import { XdrError } from "./xdr.ts";

const KEEPALIVE = { program: 0x6b656570, ping: 1, pong: 2 };
/** The link is given up after this many pings with no sign of life. */
const UNANSWERED_PINGS = 5;

/** A byte stream to a daemon. It can be written to at once, while it is still connecting. */
export interface Link {
  readonly input: Readable;
  readonly output: Writable;
  /** Resolves with the cause once the link has ended, for whatever reason. */
  readonly ended: Promise<DriverError>;
  close(): void;
}

export type LinkContext = Pick<ConnectContext, "env" | "resolvePath">;

/** One call and everything that answers it: a reply, and for a stream the frames after that. */
export interface Exchange {
  /** Resolves once the link has taken the bytes, or has ended. */
  send(type: number, status: number, body: Buffer): Promise<void>;
  /** The next frame, or why there will be none. */
  next(): Promise<Frame | DriverError>;
  /** Whether `next` would resolve at once. */
  ready(): boolean;
  /** Later frames are dropped. */
  end(): void;
}

export interface Channel {
  /** Why the channel ended, once it has. */
  failure(): DriverError | undefined;
  begin(procedure: Procedure): Exchange;
  keepAlive(intervalMs: number): void;
  close(cause: DriverError): void;
}

export function openChannel(link: Link, onEvent: (event: DomainEvent) => void): Channel {
  const exchanges = new Map<number, (frame?: Frame) => void>();
  let failure: DriverError | undefined;
  let lastSerial = 0;
  let silentIntervals = 0;
  let timer: NodeJS.Timeout | undefined;

  function close(cause: DriverError): void {
    if (failure) return;
    failure = cause;
    clearInterval(timer);
    link.close();
    for (const wake of exchanges.values()) wake();
  }

  function sendKeepalive(procedure: number): void {
    const { program } = KEEPALIVE;
    const body = Buffer.alloc(0);
    link.output.write(
      encodeFrame({ program, procedure, type: FrameType.event, serial: 0, status: FrameStatus.ok, body }),
    );
  }

  const receive = frameReader((frame) => {
    if (frame.program === KEEPALIVE.program) {
      if (frame.procedure === KEEPALIVE.ping) sendKeepalive(KEEPALIVE.pong);
    } else if (frame.type === FrameType.event) {
      const event = frame.program === REMOTE_PROGRAM ? decodeEvent(frame) : undefined;
      if (event) onEvent(event);
    } else if (frame.type === FrameType.call || frame.serial < 1 || frame.serial > lastSerial) {
      throw new FrameError("a frame that answers none of our calls");
    } else {
      exchanges.get(frame.serial)?.(frame);
    }
  });

  link.input.on("data", (chunk: Buffer) => {
    silentIntervals = 0;
    try {
      receive(chunk);
    } catch (cause) {
      if (!(cause instanceof FrameError || cause instanceof XdrError)) throw cause;
      const what = cause instanceof XdrError ? `a malformed event (${cause.message})` : cause.message;
      const hint = "Check that the URI leads to a libvirt daemon, and that no login script prints anything.";
      close(new DriverError("fatal", `it sent ${what}`, { code: "protocol", hint, cause }));
    }
  });
  void link.ended.then(close);

  function begin({ program, number: procedure }: Procedure): Exchange {
    const serial = ++lastSerial;
    const frames: Frame[] = [];
    let wake: (() => void) | undefined;
    exchanges.set(serial, (frame) => {
      if (frame) frames.push(frame);
      wake?.();
    });
    return {
      send: (type, status, body) =>
        new Promise((resolve) => {
          link.output.write(encodeFrame({ program, procedure, type, serial, status, body }), () => resolve());
        }),
      async next() {
        for (;;) {
          const found = frames.shift() ?? failure;
          if (found) return found;
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        }
      },
      ready: () => frames.length > 0 || failure !== undefined,
      end: () => exchanges.delete(serial),
    };
  }

  function keepAlive(intervalMs: number): void {
    if (failure) return;
    timer = setInterval(() => {
      silentIntervals++;
      if (silentIntervals > UNANSWERED_PINGS + 1) {
        close(new DriverError("passing", `the daemon answered none of ${UNANSWERED_PINGS} pings`));
      } else if (silentIntervals > 1) {
        sendKeepalive(KEEPALIVE.ping);
      }
    }, intervalMs).unref();
  }

  return { failure: () => failure, begin, keepAlive, close };
}
