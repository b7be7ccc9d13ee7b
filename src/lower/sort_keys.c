// Finds the keys that a comparator compares, and packs them into entries.
#include "lower/sort.h"

enum {
  // So that a 32-bit key shares a word with its position. A longer row needs over 100 GB of
  // scratch.
  MAX_SYMBOLIC_POSITION_BITS = 32,
  // With the next bit clear and the one after it set, so many bits are a positive, normal f64.
  MAX_FLOAT_BITS = 61,
};

typedef struct finder {
  frit_sort_t *sort;
  frit_table_t answers;
} finder_t;

// Whether `a` uses only the parameters of one side, 0 for the left, and `b` is the same expression
// of the other side's.
static bool mirrors(finder_t *finder, const frit_node_t *a, const frit_node_t *b, int side) {
  const frit_region_t *body = finder->sort->stage->body;
  if (a->region != body || b->region != body) return a == b;
  if (a->kind != b->kind || a->dtype != b->dtype) return false;
  if (a->kind == FRIT_NODE_PARAMETER) return a->number % 2 == side && b->number == (a->number ^ 1);
  if (a->op != b->op) return false;

  frit_job_t *job = finder->sort->scope->job;
  int question[] = {a->id, b->id, side};
  void **answer = frit_table_place(job, &finder->answers, question, sizeof question);
  if (*answer) return *(bool *)*answer;
  bool holds = true;
  for (int i = 0; holds && i < a->operand_count; i++)
    holds = mirrors(finder, a->operands[i], b->operands[i], side);
  if (!holds && frit_op_info(a->op)->traits & FRIT_TRAIT_COMMUTES)
    holds = mirrors(finder, a->operands[0], b->operands[1], side) &&
            mirrors(finder, a->operands[1], b->operands[0], side);
  *answer = FRIT_COPY(job, bool, &holds, 1);
  return holds;
}

// Matches key(left) < key(right), or the reverse.
static bool add_key(finder_t *finder, const frit_node_t *less) {
  frit_sort_t *sort = finder->sort;
  if (!frit_node_applies(less, FRIT_OP_LT) || less->region != sort->stage->body ||
      sort->field_count + 1 == FRIT_SORT_MAX_FIELDS)
    return false;
  frit_node_t *key = less->operands[0];
  bool descends = !mirrors(finder, key, less->operands[1], 0);
  if (descends && !mirrors(finder, key, less->operands[1], 1)) return false;
  int bits = frit_dtype_bits(key->dtype);
  if (frit_dtype_is_float(key->dtype)) bits = FRIT_MAX(bits, 32);
  sort->fields[sort->field_count++] = (frit_sort_field_t){key, descends, bits};
  return true;
}

static bool is_tie_of(const frit_node_t *tie, const frit_node_t *less) {
  if (!frit_node_applies(tie, FRIT_OP_EQ) || !frit_node_applies(less, FRIT_OP_LT)) return false;
  int first = tie->operands[0] != less->operands[0];
  return tie->operands[first] == less->operands[0] && tie->operands[!first] == less->operands[1];
}

// order = less | less or (tie and order) | tie ? order : less
static bool add_keys(finder_t *finder, const frit_node_t *order) {
  frit_node_t *const *operands = order->operands;
  if (frit_node_applies(order, FRIT_OP_SELECT) && is_tie_of(operands[0], operands[2]))
    return add_key(finder, operands[2]) && add_keys(finder, operands[1]);
  for (int i = 0; frit_node_applies(order, FRIT_OP_OR) && i < 2; i++)
    for (int j = 0; frit_node_applies(operands[!i], FRIT_OP_AND) && j < 2; j++)
      if (is_tie_of(operands[!i]->operands[j], operands[i]))
        return add_key(finder, operands[i]) && add_keys(finder, operands[!i]->operands[!j]);
  return add_key(finder, order);
}

bool frit_sort_is_iota(const frit_stage_t *stage, int input) {
  const frit_node_t *formula = stage->formulas[input];
  if (formula->kind != FRIT_NODE_INDEX) return false;
  frit_index_t index = formula->access.at[0];
  return index->kind == FRIT_INDEX_VARIABLE && index->number == stage->ordered_axis;
}

// The input that a key is, if it is one and is not a float, or else -1.
static int integer_input(const frit_sort_t *sort, const frit_sort_field_t *field) {
  const frit_node_t *key = field->key;
  bool is_input = key->kind == FRIT_NODE_PARAMETER && key->region == sort->stage->body;
  return is_input && !frit_dtype_is_float(key->dtype) ? (int)key->number / 2 : -1;
}

static void add_position(frit_sort_t *sort) {
  const frit_stage_t *stage = sort->stage;
  frit_index_t length = stage->domain.dims[stage->ordered_axis];
  int bits = 64 - __builtin_clzll((uint64_t)length->high | 1);
  if (!frit_index_is_constant(length)) bits = FRIT_MIN(bits, MAX_SYMBOLIC_POSITION_BITS);

  const frit_sort_field_t *last = &sort->fields[sort->field_count - 1];
  int input = integer_input(sort, last);
  // Equal integers cannot be told apart, so on their own they need no position.
  if (input >= 0 && stage->count == 1 && sort->field_count == 1 && !sort->group) return;
  // A comparator that breaks ties by position says what an entry does anyway.
  if (input >= 0 && sort->field_count > 1 && frit_sort_is_iota(stage, input) && !last->descends &&
      last->bits >= FRIT_MIN(bits + 1, 32))
    sort->field_count--;
  sort->fields[sort->field_count++] = (frit_sort_field_t){.bits = bits};
}

// Returns whether the fields fit.
static bool place_fields(frit_sort_t *sort) {
  int word = 0, used = 0;
  for (int f = sort->field_count - 1; f >= 0; f--) {
    frit_sort_field_t *field = &sort->fields[f];
    if (used + field->bits > 64) word++, used = 0;
    field->dtype = field->bits > 32 ? FRIT_U64 : FRIT_U32;
    field->word = word;
    field->shift = used;
    used += field->bits;
  }
  sort->words = word + 1;
  sort->word = !word && used <= 32 ? FRIT_I32 : FRIT_I64;
  // AVX2 has a minimum and maximum of f64s, but not of i64s.
  sort->is_float = !word && used > 32 && used <= MAX_FLOAT_BITS &&
                   sort->scope->plan->processor->vector_bytes < 64;
  return sort->words <= FRIT_SORT_MAX_WORDS;
}

void frit_sort_find_keys(frit_sort_t *sort) {
  if (add_keys(&(finder_t){sort}, sort->stage->body->results[0])) {
    sort->group = frit_sort_choose_group(sort);
    add_position(sort);
    if (sort->field_count > 2) sort->group = 0;
    if (place_fields(sort)) return;
  }
  sort->field_count = sort->group = 0;
  sort->words = 1;
  sort->word = FRIT_I64;
}

static uint64_t ones(int bits) { return UINT64_MAX >> (64 - bits); }

// A signed integer in the order of a float, with both zeros equal. Since < gives a row with a NaN
// no order, any will do: NaN comes beyond the infinity of its sign.
static frit_value_t float_order(frit_loop_t *loop, frit_value_t value, int bits) {
  value = frit_loop_convert(loop, value, bits == 64 ? FRIT_F64 : FRIT_F32);
  value = frit_loop_bitcast(loop, value, bits == 64 ? FRIT_I64 : FRIT_I32);
  frit_value_t size = WITH(AND, value, ones(bits - 1));
  return frit_loop_select(loop, WITH(LT, value, 0), frit_loop_unary(loop, FRIT_OP_NEG, size), size);
}

// The bits in which a key and its rank differ.
static uint64_t flipped_bits(const frit_sort_field_t *field) {
  frit_dtype_kind_t kind = frit_dtype_kind(field->key->dtype);
  uint64_t is_signed = kind == FRIT_KIND_SIGNED || kind == FRIT_KIND_FLOAT;
  return is_signed << (field->bits - 1) ^ (field->descends ? ones(field->bits) : 0);
}

frit_value_t frit_sort_rank(const frit_sort_t *sort, frit_point_t *point, int f) {
  frit_loop_t *loop = sort->scope->loop;
  const frit_stage_t *stage = sort->stage;
  const frit_sort_field_t *field = &sort->fields[f];
  if (!field->key) {
    int axis = stage->ordered_axis;
    return frit_point_index(
        point, frit_index_variable(sort->scope->graph, axis, stage->domain.dims[axis]));
  }
  frit_value_t *arguments = FRIT_NEW(sort->scope->job, frit_value_t, 2 * stage->count);
  for (int i = 0; i < 2 * stage->count; i++)
    arguments[i] = frit_point_value(point, stage->formulas[i / 2]);
  frit_value_t key = frit_point_body_value(point, field->key, arguments);
  if (frit_dtype_is_float(field->key->dtype)) key = float_order(loop, key, field->bits);
  // The second step changes no bits, and as a bitcast it costs the VM nothing.
  bool is_signed = frit_dtype_kind(frit_loop_type_of(key).dtype) == FRIT_KIND_SIGNED;
  key = frit_loop_convert(loop, key, frit_dtype_integer(frit_dtype_size(field->dtype), is_signed));
  key = frit_loop_bitcast(loop, key, field->dtype);
  key = WITH(AND, key, ones(field->bits));
  return WITH(XOR, key, flipped_bits(field));
}

frit_value_t frit_sort_key_of(const frit_sort_t *sort, int f, frit_value_t rank) {
  frit_loop_t *loop = sort->scope->loop;
  const frit_sort_field_t *field = &sort->fields[f];
  return frit_loop_convert(loop, WITH(XOR, rank, flipped_bits(field)), field->key->dtype);
}

// The word whose fields are all 0. As an integer it is signed, since AVX2 compares no others.
static uint64_t lowest_word(const frit_sort_t *sort) {
  return UINT64_C(1) << (sort->is_float ? MAX_FLOAT_BITS + 1 : frit_dtype_bits(sort->word) - 1);
}

frit_entries_t frit_sort_pack(const frit_sort_t *sort, const frit_value_t *ranks) {
  frit_loop_t *loop = sort->scope->loop;
  frit_entries_t entries = {0};
  for (int w = 0; w < sort->words; w++)
    entries.words[w] = frit_loop_constant(loop, sort->word, lowest_word(sort));
  for (int f = 0; f < sort->field_count; f++) {
    const frit_sort_field_t *field = &sort->fields[f];
    frit_value_t part = WITH(SHL, frit_loop_convert(loop, ranks[f], sort->word), field->shift);
    entries.words[field->word] = APPLY(XOR, entries.words[field->word], part);
  }
  return entries;
}

frit_value_t frit_sort_unpack(const frit_sort_t *sort, frit_entries_t entries, int f) {
  frit_loop_t *loop = sort->scope->loop;
  const frit_sort_field_t *field = &sort->fields[f];
  frit_value_t word = WITH(XOR, entries.words[field->word], lowest_word(sort));
  word = WITH(SHR_LOGICAL, word, field->shift);
  return WITH(AND, frit_loop_convert(loop, word, field->dtype), ones(field->bits));
}

frit_value_t frit_sort_position(const frit_sort_t *sort, frit_entries_t entries,
                                frit_dtype_t dtype) {
  frit_value_t position =
      sort->field_count ? frit_sort_unpack(sort, entries, sort->field_count - 1) : entries.words[0];
  return frit_loop_convert(sort->scope->loop, position, dtype);
}

frit_entries_t frit_sort_padding(const frit_sort_t *sort) {
  int bits = sort->is_float ? MAX_FLOAT_BITS : frit_dtype_bits(sort->word);
  frit_entries_t entries = {0};
  for (int w = 0; w < sort->words; w++)
    entries.words[w] =
        frit_loop_constant(sort->scope->loop, sort->word, lowest_word(sort) ^ ones(bits));
  return entries;
}

frit_value_t frit_sort_less(const frit_sort_t *sort, frit_entries_t a, frit_entries_t b) {
  frit_loop_t *loop = sort->scope->loop;
  frit_value_t less = APPLY(LT, a.words[0], b.words[0]);
  for (int w = 1; w < sort->words; w++)
    less = APPLY(OR, APPLY(LT, a.words[w], b.words[w]),
                 APPLY(AND, APPLY(EQ, a.words[w], b.words[w]), less));
  return less;
}
