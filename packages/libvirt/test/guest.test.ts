import { readdirSync } from "node:fs";
import { systemClock, waitFor } from "@spindrift/core";
import { addBaseGuest, guestNeeds, runInGuest } from "@spindrift/lab/libvirt/guest";
import { describeWith } from "@spindrift/lab/needs";
import { expect, onTestFinished, test } from "vitest";
import { machines } from "../src/kinds/machine/index.ts";
import { createRequest, operation, startLab } from "./support.ts";

describeWith(guestNeeds, "a real guest", () => {
  test("is cloned, boots, gets its address, reads its seed, answers SSH and is destroyed", {
    timeout: 600_000,
  }, async () => {
    const { client, daemon, stop } = await startLab();
    onTestFinished(stop);
    const guest = await addBaseGuest(daemon);
    const userdata = "#!/bin/sh\necho hello from $(id -un)\n";
    const request = createRequest("web1", { base_domain: "base", clone_strategy: "quick", userdata });
    const machine = await machines.create(client, request);
    await machines.finish(client, { ...request, machine, start: true });

    const addressFrom = (ip_source) =>
      waitFor(
        async () =>
          (
            await machines.addresses(client, { ...operation, machine, spec: { ...request.spec, ip_source } })
          ).publicIps.join() || undefined,
        {
          what: `an address by ${ip_source}`,
          clock: systemClock,
          signal: operation.signal,
          timeoutMs: 240_000,
          maxIntervalMs: 300,
        },
      );
    const address = await addressFrom("ip-learning");
    expect(address).toMatch(/^192\.168\.213\.\d+$/);
    expect(await addressFrom("qemu-agent")).toBe(address);

    const script = "mount -t iso9660 -o ro /dev/vdb /mnt && sh /mnt/user-data && cat /mnt/meta-data";
    const [greeting, metadata] = (
      await runInGuest(daemon, guest, address, "cat >/tmp/run && sh /tmp/run", script)
    ).split("\n");
    expect(greeting).toBe("hello from root");
    expect(JSON.parse(metadata)).toMatchObject({ "local-hostname": "web1", "instance-id": machine.id });

    // Its lease is still there.
    expect(await machines.power(client, { ...operation, machine, action: "stop" })).toMatchObject({
      state: "stopped",
      publicIps: [],
    });
    await machines.destroy(client, { ...operation, machine, args: {} });
    expect(await daemon.virsh("list", "--all", "--name")).toBe("base");
    expect(readdirSync(`${daemon.folder}/pools/guests`)).toEqual(["base.qcow2"]);
  });
});
