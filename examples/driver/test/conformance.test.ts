import { testDriver } from "@spindrift/testkit";
import driver from "../src/index.ts";
import { startApi, TOKEN } from "./server.ts";

testDriver(driver, {
  start: startApi,
  stop: (api) => api.close(),
  provider: ({ url }) => ({ url, project: "one", token: TOKEN }),
  writes: (api) => api.writes,
  profile: () => ({ image: "debian-13" }),
  change: () => ({ size: "large" }),
  wrongLogin: () => ({ token: "a-wrong-token" }),
  otherAccount: () => ({ project: "two" }),
  outage: (api) => api.inject({ outage: true }),
  hang: (api) => api.inject({ hang: true }),
  spoil: (api, { id }) => api.inject({ spoiled: id }),
  loseCreateReply: (api) => api.inject({ loseNextCreateReply: true }),
});
