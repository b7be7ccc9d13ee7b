// Random numbers, from the counter-based generators Threefry-2x32 and Philox-4x32 of Salmon et al.
// The state and the order of the output are XLA's, so that a seed gives the same numbers as there.
#include "import/rules.h"

#define SHIFT(op, a, count) shift(graph, FRIT_OP_##op, a, count)

static frit_node_t *shift(frit_graph_t *graph, frit_op_t op, frit_node_t *a, int count) {
  return frit_graph_binary(graph, op, a, INTEGER(a, count));
}

// The halves of a u64, the low one first.
static void split(frit_graph_t *graph, frit_node_t *wide, frit_node_t **out_words) {
  out_words[0] = CONVERT(wide, FRIT_U32);
  out_words[1] = CONVERT(SHIFT(SHR_LOGICAL, wide, 32), FRIT_U32);
}

static frit_node_t *join(frit_graph_t *graph, frit_node_t *low, frit_node_t *high) {
  return OR(CONVERT(low, FRIT_U64), SHIFT(SHL, CONVERT(high, FRIT_U64), 32));
}

static void threefry(frit_graph_t *graph, frit_node_t *const *key, frit_node_t **words) {
  static const int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  frit_node_t *parity = BINARY(XOR, BINARY(XOR, key[0], key[1]), INTEGER(key[0], 0x1BD11BDA));
  frit_node_t *schedule[] = {key[0], key[1], parity};
  for (int injection = 0; injection <= 5; injection++) {
    words[0] = ADD(words[0], schedule[injection % 3]);
    words[1] = ADD(words[1], ADD(schedule[(injection + 1) % 3], INTEGER(parity, injection)));
    for (int round = 0; injection < 5 && round < 4; round++) {
      int turn = rotations[injection % 2 * 4 + round];
      words[0] = ADD(words[0], words[1]);
      frit_node_t *turned = OR(SHIFT(SHL, words[1], turn), SHIFT(SHR_LOGICAL, words[1], 32 - turn));
      words[1] = BINARY(XOR, words[0], turned);
    }
  }
}

static void philox(frit_graph_t *graph, frit_node_t **key, frit_node_t **words) {
  static const uint32_t multipliers[] = {0xD2511F53, 0xCD9E8D57},
                        steps[] = {0x9E3779B9, 0xBB67AE85};
  for (int round = 0; round < 10; round++) {
    frit_node_t *products[2][2];
    for (int i = 0; i < 2; i++) {
      frit_node_t *wide = CONVERT(words[2 * i], FRIT_U64);
      split(graph, BINARY(MUL, wide, INTEGER(wide, multipliers[i])), products[i]);
    }
    for (int i = 0; i < 2; i++) {
      words[2 * i] = BINARY(XOR, BINARY(XOR, products[1 - i][1], words[2 * i + 1]), key[i]);
      words[2 * i + 1] = products[1 - i][0];
      key[i] = ADD(key[i], INTEGER(key[i], steps[i]));
    }
  }
}

// Rank-0 u64s. Only Philox uses the high half of the counter.
typedef struct {
  bool is_philox;
  frit_node_t *key, *low, *high;
} generator_t;

static generator_t advance(frit_graph_t *graph, generator_t generator, frit_node_t *count) {
  frit_node_t *low = ADD(REPEAT(generator.low, count->shape), count);
  frit_node_t *high = REPEAT(generator.high, count->shape);
  return (generator_t){generator.is_philox, generator.key, low,
                       generator.is_philox ? ADD(high, CONVERT(LT(low, count), FRIT_U64)) : high};
}

// Generates a block, of 32-bit or 64-bit pieces, for each element of `shape`.
static void generate(frit_graph_t *graph, generator_t *generator, frit_shape_t shape, bool is_wide,
                     frit_node_t **out_pieces) {
  frit_index_t position = frit_shape_flatten(graph, shape, frit_shape_variables(graph, shape));
  generator_t each = advance(graph, *generator, frit_graph_index(graph, FRIT_U64, shape, position));
  frit_node_t *key[2];
  split(graph, REPEAT(generator->key, shape), key);
  split(graph, each.low, out_pieces);
  if (each.is_philox) {
    split(graph, each.high, out_pieces + 2);
    philox(graph, key, out_pieces);
  } else {
    threefry(graph, key, out_pieces);
  }
  *generator = advance(
      graph, *generator,
      frit_graph_index(graph, FRIT_U64, generator->key->shape, frit_shape_elements(graph, shape)));
  for (int i = 0; is_wide && i <= each.is_philox; i++)
    out_pieces[i] = join(graph, out_pieces[2 * i], out_pieces[2 * i + 1]);
}

// The axis along which the two words of a Threefry block lie: the first even one, or the longest.
static int pair_axis(frit_shape_t shape) {
  int longest = 0;
  for (int axis = 0; axis < shape.rank; axis++) {
    if (!frit_index_is_constant(shape.dims[axis])) continue;
    if (shape.dims[axis]->number % 2 == 0) return axis;
    if (shape.dims[axis]->number > shape.dims[longest]->number) longest = axis;
  }
  return longest;
}

// Random u32s or u64s. The pieces of a block are neighbours along one axis.
static frit_node_t *random_words(frit_graph_t *graph, generator_t *generator, frit_shape_t shape,
                                 bool is_wide) {
  frit_shape_t layout = shape;
  if (generator->is_philox || !shape.rank) layout = VECTOR(frit_shape_elements(graph, shape));
  int axis = pair_axis(layout), count = (generator->is_philox ? 4 : 2) >> is_wide;
  frit_domain_t domain = {0};
  for (int i = 0; i < layout.rank; i++) {
    frit_index_t size = layout.dims[i];
    frit_domain_add(graph, &domain, i == axis ? INDEX_DIV_UP(size, SIZE(count)) : size);
    if (i == axis) frit_domain_add(graph, &domain, SIZE(1));
  }
  frit_node_t *pieces[4];
  generate(graph, generator, frit_domain_shape(graph, &domain), is_wide, pieces);
  frit_node_t *stack = frit_graph_join(graph, count, pieces, axis + 1);
  return frit_graph_reshape(graph, frit_build_interleave(graph, stack, axis, layout.dims[axis]),
                            shape);
}

// The state holds a key and a counter, as u64s. XLA takes no other type; in a state of 32-bit words
// the key has its low half first and the counter its high half, as in IREE.
static frit_node_t *read_item(frit_graph_t *graph, frit_node_t *state, int item) {
  if (frit_dtype_bits(state->dtype) == 64)
    return CONVERT(frit_build_pick(graph, state, 0, SIZE(item)), FRIT_U64);
  int low = 2 * item + (item > 0);
  state = CONVERT(state, FRIT_U32);
  return join(graph, frit_build_pick(graph, state, 0, SIZE(low)),
              frit_build_pick(graph, state, 0, SIZE(low ^ 1)));
}

static frit_node_t *write_item(frit_graph_t *graph, frit_dtype_t dtype, frit_node_t *wide,
                               int item) {
  frit_node_t *halves[2];
  wide = REPEAT(wide, VECTOR(SIZE(1)));
  if (frit_dtype_bits(dtype) == 64) return CONVERT(wide, dtype);
  split(graph, wide, halves);
  return CONVERT(
      frit_graph_join(graph, 2, (frit_node_t *[]){halves[item > 0], halves[item == 0]}, 0), dtype);
}

void frit_import_random_bits(frit_step_t *step) {
  static const char *const algorithms[] = {"THREE_FRY", "PHILOX", "DEFAULT", NULL};
  frit_graph_t *graph = step->graph;
  frit_node_t *state = step->operands[0].node, *items[3];
  int width = frit_dtype_bits(state->dtype);
  int64_t length = state->shape.rank == 1 && frit_index_is_constant(state->shape.dims[0])
                       ? state->shape.dims[0]->number
                       : 0;
  FRIT_EXPECT(step, width >= 32 && (length * width == 128 || length * width == 192),
              "the state must be a vector of 128 or 192 bits");
  int count = length * width == 128 ? 2 : 3;
  for (int i = 0; i < 3; i++) items[i] = read_item(graph, state, i % count);
  // In a short state the key is also the high half of the counter.
  generator_t generator = {frit_step_choice(step, "rng_algorithm", NULL, algorithms) > 0, items[0],
                           items[1], items[2]};
  frit_shape_t shape =
      step->variant == FRIT_VARIANT_DYNAMIC
          ? frit_step_dynamic_shape(step, step->operands[1].node, frit_step_type(step, 1))
          : frit_step_shape(step, 1);
  frit_dtype_t dtype = frit_step_dtype(step, 1);
  FRIT_SUPPORT(step, frit_dtype_bits(dtype) >= 8 && frit_dtype_kind(dtype) != FRIT_KIND_COMPLEX,
               "cannot generate %s", frit_dtype_name(dtype));
  frit_node_t *bits = random_words(graph, &generator, shape, frit_dtype_bits(dtype) == 64);
  bits = CONVERT(bits, frit_dtype_integer(frit_dtype_size(dtype), false));
  step->results[1].node = bits->dtype == dtype ? bits : BITCAST(bits, dtype);
  items[1] = generator.low;
  items[2] = generator.high;
  for (int i = 0; i < count; i++) items[i] = write_item(graph, state->dtype, items[i], i);
  step->results[0].node = frit_graph_join(graph, count, items, 0);
}

// From 0 to below 1.
static frit_node_t *random_fractions(frit_graph_t *graph, generator_t *generator,
                                     frit_shape_t shape, frit_dtype_t dtype, int digits) {
  frit_node_t *bits = random_words(graph, generator, shape, digits > 32);
  bits = CONVERT(SHIFT(SHR_LOGICAL, bits, frit_dtype_bits(bits->dtype) - digits), dtype);
  return MUL(bits, REAL(bits, ldexp(1, -digits)));
}

// A u64 that differs from call to call, and from turn to turn of each loop around the op.
static frit_node_t *occasion(frit_importer_t *importer) {
  frit_graph_t *graph = importer->graph;
  if (!importer->call)
    importer->call =
        frit_importer_add_symbol(importer, (frit_symbol_source_t){FRIT_CALL_NUMBER, -1});
  frit_node_t *hash = frit_graph_index(graph, FRIT_U64, RANK_0, importer->call);
  frit_node_t *golden = SPLAT(FRIT_U64, hash->shape, 0x9E3779B97F4A7C15);
  for (frit_region_t *region = importer->region; region; region = region->parent)
    if (region->repeats)
      hash = ADD(BINARY(MUL, hash, golden), CONVERT(frit_build_turn(graph, region), FRIT_U64));
  return hash;
}

// The op has no state. Its place in the program is the key, and the occasion picks the stream.
void frit_import_random(frit_step_t *step) {
  static const char *const distributions[] = {"UNIFORM", "NORMAL", NULL};
  frit_graph_t *graph = step->graph;
  bool is_normal = frit_step_choice(step, "rng_distribution", NULL, distributions);
  frit_node_t *a = step->operands[0].node, *b = step->operands[1].node;
  frit_dtype_t dtype = a->dtype;
  frit_step_same_dtype(step, dtype, frit_value_dtype(step->operands[1]));
  FRIT_EXPECT(step, !a->shape.rank && !b->shape.rank, "the parameters must have rank 0");
  FRIT_EXPECT(step, !is_normal || frit_dtype_is_float(dtype), "a normal distribution is of floats");
  FRIT_SUPPORT(step, !step->importer->is_scalar,
               "cannot be inside a map, combiner or comparator; draw a whole tensor before it");
  frit_shape_t shape =
      frit_step_dynamic_shape(step, step->operands[2].node, frit_step_type(step, 0));
  frit_node_t *zero = SPLAT(FRIT_U64, a->shape, 0);
  generator_t generator = {true, INTEGER(zero, step->importer->step_count), zero,
                           occasion(step->importer)};
  frit_dtype_t wide = frit_dtype_is_float(dtype) ? frit_build_sum_dtype(dtype) : FRIT_U64;
  a = REPEAT(CONVERT(a, wide), shape);
  b = REPEAT(CONVERT(b, wide), shape);
  frit_node_t *result;
  int digits = wide == FRIT_F64 ? 52 : 23;
  if (wide == FRIT_U64) {
    result = ADD(a, BINARY(REM, random_words(graph, &generator, shape, true), SUB(b, a)));
  } else if (is_normal) {
    frit_node_t *centred = FMA(random_fractions(graph, &generator, shape, wide, digits), REAL(a, 2),
                               REAL(a, ldexp(1, -digits) - 1));
    result = FMA(MUL(UNARY(ERF_INV, centred), REAL(a, M_SQRT2)), b, a);
  } else {
    result = FMA(random_fractions(graph, &generator, shape, wide, digits), SUB(b, a), a);
    result = SELECT(LT(CONVERT(CONVERT(result, dtype), wide), b), result, a);  // b is excluded
  }
  step->results[0].node = CONVERT(result, dtype);
}
