import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith } from "@spindrift/lab/needs";
import { expect, onTestFinished, test } from "vitest";
import driver from "../src/index.ts";
import { addQuickBase, createRequest, procedureName, startLab } from "./support.ts";

describeWith(libvirtNeeds, "a create", () => {
  test("whose first volume another run discards defines nothing, and can be repeated", async () => {
    const { daemon, recorder, client, stop } = await startLab();
    onTestFinished(stop);
    const { pool, profile } = await addQuickBase(daemon);
    const made = () => readdirSync(pool).filter((name) => name.startsWith("web"));
    let volumes = 0;
    recorder.intercept((call) => {
      if (procedureName(call) === "volumeCreateXml" && ++volumes === 2)
        execFileSync("virsh", ["--connect", daemon.uri, "vol-delete", "--pool", "disks", made()[0]]);
      return "pass";
    });

    const request = createRequest("web", { ...profile, userdata: "#cloud-config\n" });
    await expect(driver.machines.create(client, request)).rejects.toMatchObject({ kind: "passing" });
    expect([await daemon.virsh("list", "--all", "--name"), made()]).toEqual(["base", []]);
    await driver.machines.create(client, request);
    expect(made()).toHaveLength(2);
  });

  test("is undone domain first, and a destroy that is cut short leaves its volumes as leftovers", async () => {
    const { daemon, recorder, client, stop } = await startLab();
    onTestFinished(stop);
    const request = createRequest("web", (await addQuickBase(daemon)).profile);
    const machine = await driver.machines.create(client, request);
    recorder.intercept((call) => (procedureName(call) === "volumeDelete" ? "cut" : "pass"));
    await expect(driver.machines.destroy(client, { ...request, machine })).rejects.toThrow(
      "web is gone, but",
    );
    expect(await daemon.virsh("list", "--all", "--name")).toBe("base");
    expect(await driver.machines.leftovers(client, request)).toMatchObject([
      { kind: "volume", mark: request.mark },
      { kind: "journal entry" },
    ]);
  });
});
