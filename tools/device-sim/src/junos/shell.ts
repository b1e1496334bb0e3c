// The operational mode of the CLI, which netmiko logs in to.
import type { Duplex } from "node:stream";
import { type Commands, dispatch } from "../commands.ts";
import { onMessages } from "../ssh.ts";
import { CLI, hostname } from "./show.ts";
import type { Junos } from "./state.ts";

const SETTINGS: Commands<Junos, string> = [
  [/^set cli screen-width (\d+)$/, (_, width) => `Screen width set to ${width}\n`],
  [/^set cli screen-length (\d+)$/, (_, length) => `Screen length set to ${length}\n`],
  [/^set cli complete-on-space off$/, () => "Disabling complete-on-space\n"],
];

export function serveShell(junos: Junos, channel: Duplex, hangUp: () => void): void {
  const { traffic, username } = junos.chassis;
  const print = (text: string): void => {
    if (channel.writable) channel.write(`${text}\n${username}@${hostname(junos)}> `.replaceAll("\n", "\r\n"));
  };
  print("");
  onMessages(channel, /\r\n|\r|\n/, async (typed) => {
    const line = typed.trim();
    if (line === "") return print("");
    if (line === "exit") return void channel.end();
    const output = await traffic.exchange([line], () => {
      const text = traffic.rejects(line) ? undefined : dispatch([...SETTINGS, ...CLI], junos, line);
      return text ?? "syntax error.\n";
    });
    if (output === undefined) hangUp();
    else print(`${line}\n${output}`);
  });
}
