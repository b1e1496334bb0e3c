import { ComputeManagementClient } from "@azure/arm-compute";
import { NetworkManagementClient } from "@azure/arm-network";
import { describeWith, testData } from "@spindrift/lab/needs";
import { expect, onTestFinished, test } from "vitest";
import { createClock, loadSchemas, startAzureSim } from "../src/index.ts";

const data = testData("azure/operations.json");
const schemas = data.remedy ? undefined : loadSchemas(data.path);
const quickly = { updateIntervalInMs: 20 };

async function start(options = {}) {
  const sim = await startAzureSim({ speed: 1000, pageSize: 2, schemas, ...options });
  onTestFinished(() => sim.close());
  const token = sim.identity.issue(sim.principal);
  const credential = { getToken: async () => ({ token, expiresOnTimestamp: Date.now() + 3_600_000 }) };
  const [compute, network] = [ComputeManagementClient, NetworkManagementClient].map((Client) => {
    const client = new Client(credential, sim.provider.subscription_id, {
      endpoint: sim.url,
      tlsOptions: { ca: sim.ca },
      retryOptions: { maxRetries: 0 },
    });
    client.pipeline.removePolicy({ name: "proxyPolicy" });
    return client;
  });
  const subnet = { id: sim.world.subnets.all()[0].id };
  const vm = (osProfile = {}, sku = "Standard") => ({
    location: "westeurope",
    hardwareProfile: { vmSize: "Standard_B1s" },
    storageProfile: {
      imageReference: { publisher: "Debian", offer: "debian-12", sku: "12-gen2", version: "latest" },
      osDisk: { createOption: "FromImage", deleteOption: "Delete" },
      dataDisks: [{ lun: 0, name: "data", createOption: "Empty", diskSizeGB: 8 }],
    },
    osProfile: { computerName: "web", adminUsername: "ops", adminPassword: "Passw0rd!x", ...osProfile },
    networkProfile: {
      networkApiVersion: "2022-11-01",
      networkInterfaceConfigurations: [
        {
          name: "nic",
          deleteOption: "Delete",
          ipConfigurations: [
            {
              name: "ip",
              subnet,
              publicIPAddressConfiguration: {
                name: "ip",
                sku: { name: sku },
                publicIPAllocationMethod: "Static",
                deleteOption: "Delete",
              },
            },
          ],
        },
      ],
    },
  });
  return { sim, compute, vms: compute.virtualMachines, network, vm, subnet };
}

async function all(pages) {
  const items = [];
  for await (const item of pages) items.push(item);
  return items;
}

test("Microsoft's SDK reads what a VM refers to", async () => {
  const { sim, compute, network } = await start();
  const group = `${sim.world.groupId("lab")}/providers/Microsoft`;
  const region = `/subscriptions/${sim.world.subscriptionId}/providers/Microsoft.Compute/locations/westeurope`;
  for (const [id, read] of [
    [`${group}.Compute/images/x`, () => compute.images.get("lab", "x")],
    [`${group}.Compute/availabilitySets/x`, () => compute.availabilitySets.get("lab", "x")],
    [
      `${group}.Compute/galleries/g/images/i/versions/x`,
      () => compute.galleryImageVersions.get("lab", "g", "i", "x"),
    ],
    [
      `${region}/communityGalleries/g/images/x`,
      () => compute.communityGalleryImages.get("westeurope", "g", "x"),
    ],
    [`${region}/sharedGalleries/g/images/x`, () => compute.sharedGalleryImages.get("westeurope", "g", "x")],
    [
      `${group}.Network/loadBalancers/b/backendAddressPools/x`,
      () => network.loadBalancerBackendAddressPools.get("lab", "b", "x"),
    ],
  ]) {
    await expect(read()).rejects.toMatchObject({ statusCode: 404 });
    sim.addReference(id);
    expect(await read()).toMatchObject({ name: "x" });
  }
  expect(
    await network.virtualNetworks.checkIPAddressAvailability("lab", "lab-net", "10.0.0.1"),
  ).toMatchObject({ available: false });
});

test("Microsoft's SDK creates, lists, stops, starts and deletes", async () => {
  const { sim, vms, network, vm } = await start();
  for (const name of ["a", "b", "c"]) sim.addVm(name);
  const power = async () =>
    (await vms.get("LAB", "WEB", { expand: "instanceView" })).instanceView.statuses.at(-1).code;

  expect(await vms.createOrUpdate("lab", "web", vm(), quickly)).toMatchObject({
    provisioningState: "Succeeded",
  });
  const listed = await all(vms.listAll());
  expect(listed.map(({ name }) => name)).toEqual(["a", "b", "c", "web"]);
  expect(listed[3]).toMatchObject({ id: expect.stringContaining("/LAB/"), instanceView: undefined });
  const [status] = await all(vms.listAll({ statusOnly: "true" }));
  expect(status).toMatchObject({ hardwareProfile: undefined, instanceView: { statuses: expect.any(Array) } });
  expect(await all(network.publicIPAddresses.listAll())).toMatchObject([{ ipAddress: "203.0.113.1" }]);

  await vms.powerOff("lab", "web", quickly);
  expect(await power()).toBe("PowerState/stopped");
  await vms.deallocate("lab", "web", quickly);
  expect(await power()).toBe("PowerState/deallocated");
  await vms.start("lab", "web", quickly);
  expect(await power()).toBe("PowerState/running");
  expect((await vms.update("lab", "web", { tags: { a: "b" } }, quickly)).tags).toEqual({ a: "b" });

  await vms.delete("lab", "web", quickly);
  await vms.delete("lab", "web", quickly);
  expect(sim.requests.at(-1).status).toBe(204);
  expect(sim.world.orphans()).toEqual([expect.stringMatching(/disks\/data$/)]);
  expect(sim.violations).toEqual([]);
});

test("a PUT changes an existing VM unless If-None-Match forbids it", async () => {
  const { sim, vms, vm } = await start();
  const existing = sim.addVm("web");
  const tagged = { ...vm(), tags: { a: "b" } };
  await expect(vms.createOrUpdate("lab", "web", tagged, { ifNoneMatch: "*" })).rejects.toMatchObject({
    statusCode: 412,
  });
  expect(await vms.createOrUpdate("lab", "web", tagged, quickly)).toMatchObject({
    vmId: existing.vmId,
    tags: { a: "b" },
  });
});

test("a failed operation raises, and the VM stays", async () => {
  const { sim, vms, vm } = await start();
  sim.inject({ operation: /CreateOrUpdate/, outcome: { status: "Failed", code: "AllocationFailed" } });
  await expect(vms.createOrUpdate("lab", "web", vm(), quickly)).rejects.toThrow("AllocationFailed");
  expect((await vms.get("lab", "web")).provisioningState).toBe("Failed");
});

test("it refuses what Azure refuses", async () => {
  const { sim, vms, network, vm } = await start();
  for (const [body, reason] of [
    [vm({ adminUsername: "root" }), /reserved/],
    [vm({ adminPassword: "password" }), /complexity/],
    [vm({ computerName: "a_b" }), /computer name/],
    [vm({ customData: Buffer.alloc(65_536).toString("base64") }), /Custom data/],
    [vm({}, "Basic"), /Basic/],
  ]) {
    await expect(vms.createOrUpdate("lab", "web", body)).rejects.toThrow(reason);
  }
  expect(sim.world.orphans()).toEqual([]);
  sim.addVm("old");
  await expect(network.networkInterfaces.beginDeleteAndWait("lab", "old-iface0")).rejects.toThrow("in use");
});

test("one VM can be read 36 times, then once in five seconds", async () => {
  const { sim, vms } = await start({ clock: createClock(0) });
  sim.addVm("web");
  for (let count = 0; count < 36; count++) await vms.get("lab", "web");
  await expect(vms.get("lab", "web")).rejects.toMatchObject({ statusCode: 429 });
  sim.clock.advance(5000);
  expect((await vms.get("lab", "web")).name).toBe("web");
});

describeWith([data], "Microsoft's schemas", () => {
  test("catch a misspelt request and a wrong reply", async () => {
    const body = { location: "westeurope", properties: { hardwareProfil: {} } };
    expect(schemas.request("VirtualMachines_CreateOrUpdate", new URLSearchParams("x=1"), body)).toEqual([
      expect.stringContaining("parameter x"),
      expect.stringContaining("hardwareProfil"),
    ]);
    const { sim, vms } = await start();
    sim.addVm("web").body.properties.hardwareProfile.vmSize = 7;
    await vms.get("lab", "web");
    expect(sim.violations).toEqual([expect.stringContaining("vmSize must be string")]);
  });
});
