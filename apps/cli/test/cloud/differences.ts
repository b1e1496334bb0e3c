/** Applies `change` to every mapping within a value, innermost first. */
function everywhere(value, change) {
  if (Array.isArray(value)) return value.map((item) => everywhere(item, change));
  if (typeof value !== "object" || value === null) return value;
  return change(
    Object.fromEntries(Object.entries(value).map(([key, item]) => [key, everywhere(item, change)])),
  );
}

const inData = (change) => (run) => ({ ...run, data: everywhere(run.data, change) });

/**
 * Every way in which the comparison finds us to differ from salt-cloud. docs/migrating.md gives each `what`
 * and `why` word for word. `erase` takes the difference out of a run, and is told whose run it is.
 */
export const DIFFERENCES = {
  failure: {
    what: "An unknown profile, action or machine name gives exit 1, not 0",
    why: "A script must be able to see that nothing was done",
    erase: (run, side) => (side === "ours" && run.code === 1 ? { ...run, code: 0 } : run),
  },
  mark: {
    what: "A new EC2 instance has one more tag, `spindrift`",
    why: "It lets the next run finish a machine that was left half made",
    erase: inData((mapping) =>
      Array.isArray(mapping.item) ? { item: mapping.item.filter(({ key }) => key !== "spindrift") } : mapping,
    ),
  },
  token: {
    what: "A new EC2 instance has a `clientToken`",
    why: "It keeps a repeated request from launching a second instance",
    erase: inData(({ clientToken: _, ...rest }) => rest),
  },
  errors: {
    what: "Under `Errors`, `-Q -m` words an unknown profile differently",
    why: "It says why the profile cannot be used",
    erase: inData((mapping) =>
      mapping.Errors ? { ...mapping, Errors: Object.keys(mapping.Errors) } : mapping,
    ),
  },
  sizes: {
    what: "EC2's `--list-sizes` has other families and types, with the same fields",
    why: "It is the region's live list, where Salt's is a fixed and outdated one",
    erase({ data, ...run }) {
      const types = Object.values(data.aws.ec2).flatMap(Object.values);
      return { ...run, data: [...new Set(types.map((type) => Object.keys(type).sort().join()))] };
    },
  },
};
