import { startApi, TOKEN } from "./server.ts";

const { url } = await startApi();
process.stdout.write(`demo:\n  driver: acme\n  url: ${url}\n  project: demo\n  token: ${TOKEN}\n`);
