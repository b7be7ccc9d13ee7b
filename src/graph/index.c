// Index expressions as objects: hash-consing, constant bounds, leaves, and walks over them.
#include "graph/algebra.h"

enum { MAX_DEPTH = 1000, MAX_SIZE = 1 << 20 };

int64_t frit_floor_divide(int64_t a, int64_t divisor) { return a / divisor - (a % divisor < 0); }

int64_t frit_gcd(int64_t a, int64_t b) {
  uint64_t x = a < 0 ? -(uint64_t)a : (uint64_t)a, y = b < 0 ? -(uint64_t)b : (uint64_t)b;
  while (y) {
    uint64_t rest = x % y;
    x = y;
    y = rest;
  }
  return x > INT64_MAX ? 1 : (int64_t)x;
}

static int64_t saturate(frit_wide_t a) {
  return (int64_t)FRIT_MAX(INT64_MIN, FRIT_MIN(a, INT64_MAX));
}

// Bounds

typedef struct {
  int64_t low, high;
} range_t;

static range_t range_of(frit_index_t a) { return (range_t){a->low, a->high}; }

static range_t range_add(range_t a, range_t b) {
  bool has_low = a.low != INT64_MIN && b.low != INT64_MIN;
  bool has_high = a.high != INT64_MAX && b.high != INT64_MAX;
  return (range_t){has_low ? saturate((frit_wide_t)a.low + b.low) : INT64_MIN,
                   has_high ? saturate((frit_wide_t)a.high + b.high) : INT64_MAX};
}

// A missing bound is so large that any multiple of it but 0 saturates to a missing bound.
static range_t range_multiply(range_t a, range_t b) {
  frit_wide_t a_ends[] = {a.low, (frit_wide_t)a.high + (a.high == INT64_MAX)};
  frit_wide_t b_ends[] = {b.low, (frit_wide_t)b.high + (b.high == INT64_MAX)};
  range_t range = {INT64_MAX, INT64_MIN};
  for (int i = 0; i < 4; i++) {
    int64_t corner = saturate(a_ends[i / 2] * b_ends[i % 2]);
    range = (range_t){FRIT_MIN(range.low, corner), FRIT_MAX(range.high, corner)};
  }
  return range;
}

static range_t range_divide(range_t a, range_t b) {
  int64_t least = FRIT_MAX(b.low, 1), most = FRIT_MAX(b.high, 1);
  return (range_t){
      a.low == INT64_MIN ? a.low : frit_floor_divide(a.low, a.low < 0 ? least : most),
      a.high == INT64_MAX ? a.high : frit_floor_divide(a.high, a.high < 0 ? most : least)};
}

// The greatest value that is below `a` and not negative.
static int64_t high_below(frit_index_t a) {
  return a->high == INT64_MAX ? INT64_MAX : FRIT_MAX(a->high, 1) - 1;
}

static range_t find_range(frit_index_t a) {
  const frit_index_t *x = a->operands;
  range_t range = {a->number, a->number};
  switch (a->kind) {
    case FRIT_INDEX_CONSTANT:
      return range;
    case FRIT_INDEX_SYMBOL:
    case FRIT_INDEX_DATA:
      return range_of(a);
    case FRIT_INDEX_VARIABLE:
      return (range_t){0, high_below(x[0])};
    case FRIT_INDEX_SUM:
      for (int i = 0; a->factors && i < a->operand_count; i++)
        range = range_add(range,
                          range_multiply(range_of(x[i]), (range_t){a->factors[i], a->factors[i]}));
      return range;
    case FRIT_INDEX_PRODUCT:
      range = range_of(x[0]);
      for (int i = 1; i < a->operand_count; i++) range = range_multiply(range, range_of(x[i]));
      return range;
    case FRIT_INDEX_DIVIDE:
      return range_divide(range_of(x[0]), range_of(x[1]));
    case FRIT_INDEX_MODULO:
      return (range_t){0, FRIT_MIN(high_below(x[1]), x[0]->low >= 0 ? x[0]->high : INT64_MAX)};
    case FRIT_INDEX_MIN:
      return (range_t){FRIT_MIN(x[0]->low, x[1]->low), FRIT_MIN(x[0]->high, x[1]->high)};
    case FRIT_INDEX_MAX:
      return (range_t){FRIT_MAX(x[0]->low, x[1]->low), FRIT_MAX(x[0]->high, x[1]->high)};
  }
  return range;
}

// Hash-consing

static bool is_leaf(frit_index_t a) {
  return a->kind == FRIT_INDEX_SYMBOL || a->kind == FRIT_INDEX_VARIABLE ||
         a->kind == FRIT_INDEX_DATA;
}

static frit_index_t create(frit_graph_t *graph, const struct frit_index *model) {
  frit_job_t *job = graph->job;
  range_t range = find_range(model);
  if (model->kind != FRIT_INDEX_CONSTANT && range.low == range.high && range.low != INT64_MIN &&
      range.high != INT64_MAX)
    return frit_index_constant(graph, range.low);

  frit_index_note_t *note = FRIT_NEW(job, frit_index_note_t, 1);
  struct frit_index *a = &note->index;
  *a = *model;
  a->low = range.low;
  a->high = range.high;
  a->depth = a->size = 1;
  if (a->operand_count) a->operands = FRIT_COPY(job, frit_index_t, a->operands, a->operand_count);
  if (a->factors) a->factors = FRIT_COPY(job, int64_t, a->factors, a->operand_count);
  for (int i = 0; i < a->operand_count && !is_leaf(a); i++) {
    frit_index_t operand = a->operands[i];
    a->variables |= operand->variables;
    a->has_data |= operand->has_data;
    a->has_symbol |= operand->has_symbol;
    a->depth = FRIT_MAX(a->depth, operand->depth + 1);
    a->size = FRIT_MIN(a->size + operand->size, MAX_SIZE);
  }
  if (a->depth > MAX_DEPTH)
    frit_fail(job, FRIT_UNSUPPORTED, "a size or index is nested more than %d deep", MAX_DEPTH);
  a->id = graph->index_count++;
  FRIT_PUSH(job, graph->index_notes, note);
  return a;
}

frit_index_t frit_index_intern(frit_graph_t *graph, const struct frit_index *model) {
  int64_t local[64];
  int room = 3 + 2 * model->operand_count, length = 0;
  int64_t *key = room <= FRIT_COUNT_OF(local) ? local : FRIT_NEW(graph->job, int64_t, room);
  key[length++] = model->kind;
  key[length++] = model->number;
  key[length++] = model->data ? model->data->id : model->low;
  for (int i = 0; i < model->operand_count; i++) {
    key[length++] = model->operands[i]->id;
    if (model->factors) key[length++] = model->factors[i];
  }
  void **place = frit_table_place(graph->job, &graph->index_table, key, length * sizeof *key);
  if (!*place) *place = frit_index_note(graph, create(graph, model));
  return *place;
}

bool frit_index_overflowed(frit_graph_t *graph, uint64_t mark) {
  bool overflowed = graph->overflows != mark;
  graph->overflows = mark;
  return overflowed;
}

frit_index_t frit_index_simplify_pair(frit_graph_t *graph, frit_index_kind_t kind, frit_index_t a,
                                      frit_index_t b,
                                      frit_index_t (*simplify)(frit_graph_t *, frit_index_kind_t,
                                                               frit_index_t, frit_index_t)) {
  int key[] = {(int)kind, a->id, b->id};
  void **place = frit_table_place(graph->job, &graph->memo_table, key, sizeof key);
  if (*place) return *place;
  uint64_t mark = graph->overflows;
  frit_index_t result = ++graph->nesting < FRIT_MAX_NESTING ? simplify(graph, kind, a, b) : NULL;
  graph->nesting--;
  if (frit_index_overflowed(graph, mark) || !result)
    result = frit_index_intern(
        graph,
        &(struct frit_index){.kind = kind, .operand_count = 2, .operands = (frit_index_t[]){a, b}});
  *place = frit_index_note(graph, result);
  return result;
}

// Leaves

frit_index_t frit_index_constant(frit_graph_t *graph, int64_t value) {
  return frit_index_intern(graph,
                           &(struct frit_index){.kind = FRIT_INDEX_CONSTANT, .number = value});
}

frit_index_t frit_index_symbol(frit_graph_t *graph, int number, int64_t low) {
  return frit_index_intern(graph, &(struct frit_index){.kind = FRIT_INDEX_SYMBOL,
                                                       .number = number,
                                                       .low = low,
                                                       .high = INT64_MAX,
                                                       .has_symbol = true});
}

frit_index_t frit_index_variable(frit_graph_t *graph, int axis, frit_index_t extent) {
  FRIT_ASSERT(graph->job, axis >= 0 && axis < 64);
  return frit_index_intern(graph, &(struct frit_index){.kind = FRIT_INDEX_VARIABLE,
                                                       .number = axis,
                                                       .operand_count = 1,
                                                       .operands = &extent,
                                                       .variables = UINT64_C(1) << axis});
}

// Walks

typedef struct {
  frit_graph_t *graph;
  frit_index_t (*replace)(void *context, frit_index_t leaf);
  void *context;
  uint64_t number;
} rewrite_t;

static frit_index_t rewrite(const rewrite_t *r, frit_index_t a);

static frit_index_t rewrite_sum(const rewrite_t *r, frit_index_t a) {
  frit_sum_t sum = {r->graph, a->number};
  for (int i = 0; i < a->operand_count; i++)
    frit_sum_add(&sum, rewrite(r, a->operands[i]), a->factors[i]);
  return frit_index_recombine(r->graph, frit_sum_finish(&sum));
}

// Shared parts are rebuilt once. A rewrite within `replace` may erase an image, which costs time.
static frit_index_t rewrite(const rewrite_t *r, frit_index_t a) {
  static frit_index_t (*const builders[])(frit_graph_t *, frit_index_t, frit_index_t) = {
      [FRIT_INDEX_PRODUCT] = frit_index_mul, [FRIT_INDEX_DIVIDE] = frit_index_div,
      [FRIT_INDEX_MODULO] = frit_index_mod,  [FRIT_INDEX_MIN] = frit_index_min,
      [FRIT_INDEX_MAX] = frit_index_max,
  };
  if (frit_index_is_constant(a)) return a;
  frit_index_note_t *note = frit_index_note(r->graph, a);
  if (note->rewrite == r->number) return note->image;
  frit_index_t image;
  if (is_leaf(a)) {
    image = r->replace(r->context, a);
  } else if (a->kind == FRIT_INDEX_SUM) {
    image = rewrite_sum(r, a);
  } else {
    image = rewrite(r, a->operands[0]);
    for (int i = 1; i < a->operand_count; i++)
      image = builders[a->kind](r->graph, image, rewrite(r, a->operands[i]));
  }
  note->rewrite = r->number;
  note->image = image;
  return image;
}

frit_index_t frit_index_rewrite(frit_graph_t *graph, frit_index_t a,
                                frit_index_t (*replace)(void *context, frit_index_t leaf),
                                void *context) {
  return rewrite(&(rewrite_t){graph, replace, context, ++graph->rewrites}, a);
}

int64_t frit_index_evaluate(frit_index_t a, int64_t (*value)(void *context, frit_index_t leaf),
                            void *context) {
  if (is_leaf(a)) return value(context, a);
  int64_t result = a->number;
  for (int i = 0; i < a->operand_count; i++) {
    int64_t x = frit_index_evaluate(a->operands[i], value, context);
    if (a->kind == FRIT_INDEX_SUM)
      result = saturate(result + (frit_wide_t)a->factors[i] * x);
    else if (i == 0)
      result = x;
    else if (a->kind == FRIT_INDEX_PRODUCT)
      result = saturate((frit_wide_t)result * x);
    else if (a->kind == FRIT_INDEX_DIVIDE)
      result = x > 0 ? frit_floor_divide(result, x) : 0;
    else if (a->kind == FRIT_INDEX_MODULO)
      result = x > 0 ? result % x + (result % x < 0 ? x : 0) : 0;
    else
      result = a->kind == FRIT_INDEX_MIN ? FRIT_MIN(result, x) : FRIT_MAX(result, x);
  }
  return result;
}

static int64_t same_value(void *context, frit_index_t leaf) {
  (void)leaf;
  return *(int64_t *)context;
}

int64_t frit_index_estimate(frit_index_t a, int64_t symbol_value) {
  return frit_index_evaluate(a, same_value, &symbol_value);
}
