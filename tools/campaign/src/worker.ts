// One worker's part of the campaign, in a process of its own.
import { campaign, openStage } from "./campaign.ts";
import { DRIVERS, oneOf } from "./trial.ts";

const [name, worker, options = ""] = process.argv.slice(2);
const driver = oneOf(DRIVERS, name);
const stage = await openStage(driver);
try {
  for await (const result of campaign(stage, driver, Number(worker), JSON.parse(options))) {
    if (!process.connected) break;
    await new Promise((resolve) => process.send?.({ ...result, trace: [] }, resolve));
  }
} finally {
  await stage.close();
}
