import type { ServerChannel } from "ssh2";
import type { Ios } from "./state.ts";

const ACK = "\0";

/** The receiving end of scp: a header line, then the file's bytes and a NUL, each acknowledged. */
export function receiveFile(ios: Ios, file: string, channel: ServerChannel, hangUp: () => void): void {
  const { traffic } = ios.chassis;
  let received = Buffer.alloc(0);
  let size: number | undefined;

  function store(text: string): string {
    ios.flash.set(file, text);
    // Comments alone are no candidate.
    if (!/^\s*[^!\s]/m.test(text)) return ACK;
    traffic.counts.loads++;
    ios.staged.add(file);
    return ACK;
  }

  channel.on("error", hangUp);
  channel.on("end", () => channel.close());
  channel.on("data", async (chunk: Buffer) => {
    received = Buffer.concat([received, chunk]);
    if (size === undefined) {
      if (!received.includes("\n")) return;
      const header = /^C\d{4} (\d+) /.exec(received.toString());
      size = header ? Number(header[1]) : undefined;
      received = Buffer.alloc(0);
      channel.write(ACK);
    } else if (received.length > size) {
      const text = received.toString("utf8", 0, size);
      const reply = await traffic.exchange([`scp -t flash:/${file}`], () => store(text));
      if (reply === undefined) hangUp();
      else channel.write(reply);
    }
  });
  channel.write(ACK);
}
