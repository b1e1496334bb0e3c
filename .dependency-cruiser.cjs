// The import rule: which of our packages each package's source may import.
const DRIVER = ["core", "http"];
const allowed = {
  "packages/core": [],
  "packages/http": ["core"],
  "packages/jinja": ["core"],
  "packages/config": ["core", "jinja"],
  "packages/engine": ["core", "config"],
  "packages/deploy": ["core", "http", "config", "engine"],
  "packages/testkit": ["core", "engine"],
  "packages/proxmox": DRIVER,
  "packages/ec2": DRIVER,
  "packages/azure": DRIVER,
  "packages/libvirt": DRIVER,
  "packages/napalm-proxy": DRIVER,
  "packages/temporal": ["core", "engine"],
  "apps/cli": ["core", "config", "engine", "deploy", "temporal"],
};

module.exports = {
  forbidden: [
    ...Object.entries(allowed).map(([home, others]) => ({
      name: `imports-of-${home.split("/")[1]}`,
      severity: "error",
      from: { path: `^${home}/src/` },
      to: {
        path: "^(packages|apps|tools)/",
        pathNot: [home, ...others.map((name) => `packages/${name}`)].map((path) => `^${path}/`),
      },
    })),
    {
      name: "package-without-a-rule",
      severity: "error",
      from: { path: "^(packages|apps)/", pathNot: Object.keys(allowed).map((home) => `^${home}/`) },
      to: {},
    },
    {
      name: "temporal-is-optional",
      severity: "error",
      from: { path: "^apps/" },
      to: { path: "^packages/temporal/", dependencyTypesNot: ["type-only"] },
    },
    { name: "unresolved", severity: "error", from: {}, to: { couldNotResolve: true } },
    {
      name: "undeclared-dependency",
      severity: "error",
      from: { path: "/src/" },
      to: { dependencyTypes: ["npm-no-pkg"], dependencyTypesNot: ["npm-peer"] },
    },
    {
      name: "cycle",
      severity: "error",
      // Statements contain statements, so the interpreter's parts call each other.
      from: { pathNot: "^packages/jinja/src/runtime/" },
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    exclude: { path: "^(packages|apps)/[^/]+/(dist/|test/|bin/|tsup\\.config)" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["@spindrift/source", "import", "node", "default"],
    },
  },
};
