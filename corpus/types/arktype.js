import { scope, type } from "arktype";

const Place = type({ city: "string" });
const recursive = scope({
  tree: { name: "string", children: "tree[]" },
  filter: [{ field: "string" }, "|", { all: "filter[]" }],
  query: { where: "filter" },
}).export();

const types = {
  contact: type({ name: "string", "email?": "string.email" }),
  patch: type({ title: "string | null", "note?": "string | null" }),
  ticket: type({ priority: "'low' | 'high' = 'low'" }),
  rating: type({ stars: "1 <= number.integer <= 5", weight: "0 < number <= 1" }),
  voucher: type({ code: /^[A-Z]{2}-\d+$/u, text: "1 <= string <= 80" }),
  event: type({ id: "string.uuid", day: /^\d{4}-\d\d-\d\d$/u }),
  tags: type({ tags: "1 <= string[] <= 3" }),
  point: type({ at: ["number", "string"] }),
  stock: type({ stock: "Record<string, number.integer>" }),
  switches: type({ on: { "fan?": "boolean", "lamp?": "boolean", "+": "reject" } }),
  shape: type({ shape: [{ kind: "'circle'", radius: "number" }, "|", { kind: "'square'", side: "number" }] }),
  key: type({ key: "string | number.integer" }),
  tree: recursive.tree,
  trip: type({ start: Place, end: Place }),
  envelope: type({ payload: "unknown" }),
  places: Place.array(),
  level: type({ level: "1 | 2 | 3" }),
  stamped: Place.and({ year: "number.integer" }),
  closed: type({ "+": "reject", sku: type("string").describe("The stock number.") }),
  filter: recursive.query,
};

export default { types, emit: (type) => type.toJsonSchema() };
