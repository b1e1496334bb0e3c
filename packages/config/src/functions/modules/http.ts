import type { SaltModule } from "../define.ts";
import { hostFilter } from "../host-filter.ts";

export const http: SaltModule = {
  query: {
    ...hostFilter("filters.http_query"),
    doc: "Send an HTTP request from this host, as the filter http_query does.",
  },
};
