// Makes a random program: a first value, a chain of steps, and some results. Some begin as a layer
// of a network does, since the planner's fast paths need shapes that chance seldom gives.
#include "random/steps.h"

// From `least` to below `limit`, or a symbol.
static dim_t dim_within(builder_t *b, int least, int limit) {
  dim_t symbol = b->symbols[below(b, 2)], dim = {least + below(b, limit - least)};
  return one_in(b, 4) && symbol.symbol && symbol.size < limit ? symbol : dim;
}

static value_t embeddings(builder_t *b, value_t type) {
  type.shape = (shape_t){2, {{1 + below(b, 2000)}, {16 + below(b, 120)}}};
  b->most = 200000;
  return scattering(b, fresh(b, type, true));
}

static value_t dense_layer(builder_t *b, value_t type) {
  type.shape = (shape_t){2, {{1 + below(b, below(b, 2) ? 40 : 5)}, {1 + below(b, 150)}}};
  if (one_in(b, 8)) b->most = 200 * (type.shape.dims[1].size *= 4);
  b->most = FRIT_MAX(b->most, 2 * elements(type.shape));
  return product(b, fresh(b, type, true));
}

static value_t image_layer(builder_t *b, value_t type) {
  shape_t shape = {
      4, {dim_within(b, 1, 3), {6 + below(b, 20)}, dim_within(b, 24, 30), dim_within(b, 24, 30)}};
  axes_t layout = any_layout(b, shape.rank);
  b->most = 200000;
  value_t result = convolved(b, fresh(b, shaped(type, taken(shape, layout)), true), layout);
  b->most = FRIT_MAX(12000, elements(result.shape));
  return result;
}

// Integers in a shape whose second axis is even. They may be stored as the halves of bytes.
static value_t codes(builder_t *b, shape_t shape) {
  value_t type = {PICK(b, frit_dtype_t, FRIT_U8, FRIT_I8, FRIT_I4, FRIT_U4), shape};
  if (frit_dtype_bits(type.dtype) < 8 || !below(b, 3)) return fresh(b, type, true);
  if (!below(b, 3)) return decoded(b, fresh(b, type, true));
  type.shape.dims[1].size /= 2;
  int axis = 1 + below(b, 2);
  value_t bytes = with_axis(b, fresh(b, type, true), axis, (dim_t){1 + below(b, 2)}), halves;
  if (bytes.shape.dims[axis].size == 1) {
    value_t low = decoded(b, bytes);
    halves = joined(b, 2, (value_t[]){low, convert(b, decoded(b, bytes), low.dtype)}, axis);
  } else {
    value_t shifts = convert(b, iota(b, bytes.shape, axis), type.dtype);
    shifts = binary(b, "multiply", shifts, splat(b, shifts, 4));
    halves = binary(b, "shift_right_logical", bytes, shifts);
    halves = binary(b, "and", halves, splat(b, halves, 15));
  }
  return reshape(b, halves, shape);
}

// A few rows times weights that are codes, less a zero and times a scale for each group.
static value_t quantised_layer(builder_t *b, value_t type) {
  shape_t shape = {3, {{1 + below(b, 4)}, {PICK(b, int, 8, 16, 6, 32)}, {100 + below(b, 200)}}};
  axes_t of_group = {2, {0, 2}};
  b->binds = true;
  value_t weights = codes(b, shape);
  if (weights.dtype == FRIT_I32) weights = convert(b, weights, FRIT_I8);
  if (below(b, 2)) weights = convert(b, weights, FRIT_I32);
  if (below(b, 2))
    weights = binary(b, "subtract", weights, splat(b, weights, PICK(b, double, 1, 7, 8)));
  weights = convert(b, weights, PICK(b, frit_dtype_t, FRIT_F32, FRIT_F32, FRIT_I32));
  weights.bound = 512;
  for (int count = below(b, 3); count > 0; count--) {
    value_t each = fresh(b, shaped(weights, taken(shape, of_group)), false);
    weights = binary(b, count > 1 ? "subtract" : "multiply", weights,
                     broadcast(b, each, shape, of_group));
  }
  b->binds = false;
  dim_t depth = {shape.dims[0].size * shape.dims[1].size};
  weights = reshape(b, weights, (shape_t){2, {depth, shape.dims[2]}});
  type = (value_t){weights.dtype, {2, {dim_within(b, 1, 7), depth}}};
  value_t rows = fresh(b, type, false);
  type.shape.dims[1] = shape.dims[2];
  type.bound = rows.bound * weights.bound * (double)depth.size;
  b->most = FRIT_MAX(b->most, elements(type.shape));
  return dot(b, type, rows, weights, (axes_t[2]){{0}}, (axes_t[]){{1, {1}}, {1, {0}}});
}

// Of attention: queries times keys, for each of a batch.
static value_t scores(builder_t *b) {
  shape_t all = {
      4, {dim_within(b, 1, 4), dim_within(b, 16, 140), dim_within(b, 32, 140), {1 + below(b, 40)}}};
  value_t type = {PICK(b, frit_dtype_t, FRIT_F32, FRIT_F32, FRIT_BF16)};
  value_t queries = fresh(b, shaped(type, taken(all, (axes_t){3, {0, 1, 3}})), false);
  value_t keys = fresh(b, shaped(type, taken(all, (axes_t){3, {0, 2, 3}})), false);
  type = (value_t){FRIT_F32, taken(all, first_axes(3)),
                   queries.bound * keys.bound * (double)all.dims[3].size};
  b->most = FRIT_MAX(3000, 2 * elements(type.shape));
  type = dot(b, type, queries, keys, (axes_t[]){{1}, {1}}, (axes_t[]){{1, {2}}, {1, {2}}});
  return below(b, 2) ? mask(b, type) : type;
}

static value_t first_value(builder_t *b) {
  value_t type = {any_dtype(b)};
  if (one_in(b, 100)) return embeddings(b, type);
  if (one_in(b, 30)) return image_layer(b, type);
  if (one_in(b, 30)) return quantised_layer(b, type);
  if (one_in(b, 5)) return dense_layer(b, type);
  for (int rank = PICK(b, int, 1, 2, 2, 2, 3, 3, 4, 4, 5); rank > 0; rank--) {
    int axis = below(b, type.shape.rank + 1);
    int64_t most = room(b, type.shape);
    type.shape = inserted(type.shape, axis, any_dim(b, rank > 1 ? most / 2 : most));
  }
  return fresh(b, type, true);
}

static program_t generate(frit_job_t *job, uint64_t seed, const choices_t *fixed, bool is_static) {
  builder_t builder = {job, .fixed = fixed, .key = scramble(seed), .is_static = is_static};
  builder_t *b = &builder;
  b->program.cores = PICK(b, int, 2, 16);
  b->program.cache_shift = below(b, 7);
  b->program.fences_starts = one_in(b, 4);
  b->most = PICK(b, int, 60, 500, 500, 3000, 3000, 3000, 12000, 12000, 50000);
  b->is_special = one_in(b, 3);
  int sizes[] = {PICK(b, int, 1, 2, 3, 7, 16, 17, 67, 130, 0), 1 + below(b, 40)};
  int symbol_count = PICK(b, int, 0, 0, 0, 0, 1, 2);
  for (int i = 0; i < symbol_count; i++)
    b->symbols[i] =
        argument(b, (value_t){FRIT_I1, {1, {{sizes[i], FRESH}}}}, 0, 1, false).shape.dims[0];
  b->donates = one_in(b, 3);
  if (symbol_count == 1) b->symbols[1] = b->symbols[0];

  b->key = scramble(seed) + 1000;
  bool attends = one_in(b, 30);
  value_t results[3] = {attends ? scores(b) : first_value(b)};
  FRIT_PUSH(job, b->values, results[0]);
  b->key = scramble(seed) + 2000;
  results[0] = take_steps(b, results[0], attends ? 1 : 7, attends);
  double tolerance = 0;
  int count = 1 + below(b, attends ? 1 : 3);
  for (int i = 1; i < count; i++) results[i] = b->values.items[below(b, b->values.count)];
  if (one_in(b, 12) || attends) results[0] = softmax(b, results[0], &tolerance);

  frit_text_t types = {0};
  for (int i = 0; i < count; i++) {
    result_t result = {{results[i].dtype, results[i].shape.rank}, i ? 0 : tolerance};
    for (int axis = 0; axis < result.type.rank; axis++)
      result.type.dims[axis] = results[i].shape.dims[axis].size;
    result.type.bytes = frit_tensor_size(&result.type);
    FRIT_PUSH(job, b->program.results, result);
    frit_text_print(job, &types, "%s%s", i ? ", " : "", type_text(b, results[i]));
  }
  emit(b, "func.return", "", count, results, 0, NULL);
  b->program.cost += count + b->is_special + b->program.cache_shift;
  b->program.text = TEXT("func.func @main(%s) -> (%s) {\n%s}\n",
                         b->signature.length ? b->signature.bytes : "", types.bytes, b->text.bytes);
  b->program.static_text =
      symbol_count && !is_static ? generate(job, seed, fixed, true).text : b->program.text;
  return b->program;
}

program_t generate_program(frit_job_t *job, uint64_t seed, const choices_t *fixed) {
  return generate(job, seed, fixed, false);
}
