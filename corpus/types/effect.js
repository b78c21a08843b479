import { Effect, Schema as S } from "effect";

const Place = S.Struct({ city: S.String }).annotate({ identifier: "Place" });
const Tree = S.Struct({ name: S.String, children: S.Array(S.suspend(() => Tree)) }).annotate({ identifier: "Tree" });
const Filter = S.Union([
  S.Struct({ field: S.String }),
  S.Struct({ all: S.Array(S.suspend(() => Filter)) }),
]).annotate({ identifier: "Filter" });

const types = {
  contact: S.Struct({ name: S.String, email: S.optionalKey(S.String.check(S.isPattern(/^[^@]+@[^@]+$/u))) }),
  patch: S.Struct({ title: S.NullOr(S.String), note: S.optionalKey(S.NullOr(S.String)) }),
  ticket: S.Struct({ priority: S.Literals(["low", "high"]).pipe(S.withDecodingDefaultKey(Effect.succeed("low"))) }),
  rating: S.Struct({
    stars: S.Int.check(S.isBetween({ minimum: 1, maximum: 5 })),
    weight: S.Finite.check(S.isGreaterThan(0), S.isLessThanOrEqualTo(1)),
  }),
  voucher: S.Struct({
    code: S.String.check(S.isPattern(/^[A-Z]{2}-\d+$/u)),
    text: S.String.check(S.isMinLength(1), S.isMaxLength(80)),
  }),
  event: S.Struct({ id: S.String.check(S.isUUID()), day: S.String.annotate({ format: "date" }) }),
  tags: S.Struct({ tags: S.NonEmptyArray(S.String).check(S.isMaxLength(3)) }),
  point: S.Struct({ at: S.Tuple([S.Finite, S.String]) }),
  stock: S.Struct({ stock: S.Record(S.String, S.Int) }),
  switches: S.Struct({ on: S.Record(S.Literals(["fan", "lamp"]), S.optionalKey(S.Boolean)) }),
  shape: S.Struct({
    shape: S.Union([
      S.Struct({ kind: S.Literal("circle"), radius: S.Number }),
      S.Struct({ kind: S.Literal("square"), side: S.Number }),
    ]),
  }),
  key: S.Struct({ key: S.Union([S.String, S.Int]) }),
  tree: Tree,
  trip: S.Struct({ start: Place, end: Place }),
  envelope: S.Struct({ payload: S.Unknown }),
  places: S.Array(Place),
  level: S.Struct({ level: S.Literals([1, 2, 3]) }),
  stamped: S.Struct({ ...Place.fields, year: S.Int }),
  closed: S.Struct({ sku: S.String.annotate({ description: "The stock number." }) }),
  filter: S.Struct({ where: Filter }),
};

const emit = (type) => S.toStandardJSONSchemaV1(type)["~standard"].jsonSchema.input({ target: "draft-2020-12" });

export default { types, emit };
