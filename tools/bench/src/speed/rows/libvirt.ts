import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { libvirtNeeds, startLibvirt } from "@spindrift/lab/libvirt/daemon";
import { writeFiles } from "@spindrift/lab/scratch";
import * as z from "zod";
import { compare, type Side } from "../measure.ts";
import { environment, required, spindrift } from "../programs.ts";
import { atMost, type Bench, LATENCY_MS, numbered, type Row } from "../row.ts";

const listing = z.object({ machines: z.array(z.object({ name: z.string(), state: z.string() })) });

const domainXml = (name: string): string =>
  `<domain type="qemu"><name>${name}</name><memory unit="MiB">64</memory><os><type arch="x86_64">hvm</type></os></domain>`;

/** A socket that leads to `target`, with the latency of a distant host. */
async function delayed({ folder, defer }: Bench, target: string): Promise<string> {
  function relay(from: Socket, to: Socket): void {
    from.on("data", (data) => setTimeout(() => to.write(data), LATENCY_MS / 2));
    from.on("close", () => setTimeout(() => to.destroy(), LATENCY_MS / 2));
    from.on("error", () => to.destroy());
  }
  const path = join(folder, "delayed.sock");
  const server = createServer((client) => {
    const daemon = connect(target);
    relay(client, daemon);
    relay(daemon, client);
  });
  await once(server.listen(path), "listening");
  defer(() => server.close());
  return path;
}

export const libvirt: Row = async (bench) => {
  for (const need of libvirtNeeds) required(need);
  const daemon = await startLibvirt();
  bench.defer(daemon.stop);
  const names = numbered("web", bench.scaled(500));
  writeFiles(daemon.folder, Object.fromEntries(names.map((name) => [`${name}.xml`, domainXml(name)])));
  await daemon.virsh(names.map((name) => `define ${join(daemon.folder, name)}.xml`).join("; "));

  function sides(socket: string, suffix: string): [Side, Side] {
    const url = `qemu+unix:///system?socket=${socket}`;
    const expected = names.toSorted();
    const ours: Side = {
      name: `spindrift${suffix}`,
      expected,
      command() {
        writeFiles(bench.folder, { "cloud.providers": JSON.stringify({ kvm: { driver: "libvirt", url } }) });
        return spindrift(bench, "ls");
      },
      answer: (stdout) =>
        listing
          .parse(JSON.parse(stdout))
          .machines.flatMap(({ name, state }) => (state === "stopped" ? name : []))
          .sort(),
    };
    const virsh: Side = {
      name: `virsh${suffix}`,
      expected,
      command: () => ({ argv: ["virsh", "--connect", url, "list", "--all"], env: environment(bench) }),
      answer: (stdout) => [...stdout.matchAll(/(\S+) +shut off$/gm)].map(([, name]) => name).sort(),
    };
    return [ours, virsh];
  }

  // virsh asks for each domain's state in turn, so latency favours us. The local socket is the harder case.
  const [ours, virsh, oursLocal, virshLocal] = await compare(bench, [
    ...sides(await delayed(bench, daemon.socket), ""),
    ...sides(daemon.socket, ", no latency"),
  ]);
  return {
    work: `ls, ${names.length} libvirt domains`,
    figures: [ours, virsh, oursLocal, virshLocal],
    goals: [atMost("times virsh's time", ours.seconds / virsh.seconds, 2)],
  };
};
