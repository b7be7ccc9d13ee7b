// Symbols, and what ops require of them.
//
// A requirement that cannot be settled now is checked by each call, so the rest of the function may
// take it as true. Two forms teach a fact: a symbol's lower bound, and a symbol's equality with an
// expression. The function is then imported again with its arguments' shapes resolved under those
// facts, while the requirements found the first time remain to check them.
#include <math.h>

#include "import/build.h"

frit_index_t frit_importer_add_symbol(frit_importer_t *importer, frit_symbol_source_t source) {
  FRIT_PUSH(importer->job, importer->function->symbols, source);
  FRIT_PUSH(importer->job, importer->facts, (frit_symbol_fact_t){0});
  return frit_index_symbol(importer->graph, importer->facts.count - 1, 0);
}

static frit_index_t resolve_leaf(void *context, frit_index_t leaf) {
  frit_importer_t *importer = context;
  if (leaf->kind != FRIT_INDEX_SYMBOL) return leaf;
  frit_symbol_fact_t fact = importer->facts.items[leaf->number];
  return fact.equal ? frit_importer_resolve(importer, fact.equal)
                    : frit_index_symbol(importer->graph, (int)leaf->number, fact.low);
}

frit_index_t frit_importer_resolve(frit_importer_t *importer, frit_index_t size) {
  return frit_index_rewrite(importer->graph, size, resolve_leaf, importer);
}

const char *frit_requirement_text(frit_job_t *job, frit_requirement_t requirement) {
  frit_text_t text = {0};
  frit_text_append(job, &text, "", 0);
  for (const char *at = requirement.message; *at; at++) {
    int shown = at[0] == '{' && at[1] && at[2] == '}' ? at[1] - '0' : -1;
    if (shown >= 0 && shown < FRIT_MIN(requirement.shown_count, 10)) {
      frit_index_print(job, &text, requirement.shown[shown]);
      at += 2;
    } else {
      frit_text_append(job, &text, at, 1);
    }
  }
  return text.bytes;
}

// Learns from a guard of the form symbol - low.
static void raise_bound(frit_importer_t *importer, frit_index_t guard) {
  if (guard->kind != FRIT_INDEX_SUM || guard->operand_count != 1 || guard->factors[0] != 1 ||
      guard->operands[0]->kind != FRIT_INDEX_SYMBOL)
    return;
  frit_symbol_fact_t *fact = &importer->facts.items[guard->operands[0]->number];
  if (-guard->number <= fact->low) return;
  fact->low = -guard->number;
  importer->has_learnt = true;
}

void frit_importer_require(frit_importer_t *importer, frit_requirement_t requirement) {
  frit_job_t *job = importer->job;
  // Requirements are tested in order, so each may rely on the facts that earlier ones check.
  frit_index_t guard =
      frit_index_guard(importer->graph, frit_importer_resolve(importer, requirement.condition));
  if (frit_index_equals(guard, 0)) return;
  if (frit_index_equals(guard, -1))
    frit_fail(job, FRIT_INVALID, "%s", frit_requirement_text(job, requirement));
  raise_bound(importer, guard);
  void **seen = frit_table_place(job, &importer->required, &guard->id, sizeof guard->id);
  if (*seen) return;
  *seen = importer;
  requirement.condition = guard;
  if (importer->region->parent)
    requirement.message =
        frit_format(job, "%s (sizes must suit every branch and loop, even one that does not run)",
                    requirement.message);
  requirement.shown = FRIT_COPY(job, frit_index_t, requirement.shown, requirement.shown_count);
  FRIT_PUSH(job, importer->function->requirements, requirement);
}

typedef struct {
  int64_t symbol;
  bool is_found;
} search_t;

static frit_index_t search_leaf(void *context, frit_index_t leaf) {
  search_t *search = context;
  search->is_found |= leaf->kind == FRIT_INDEX_SYMBOL && leaf->number == search->symbol;
  return leaf;
}

static bool equate(frit_importer_t *importer, frit_index_t symbol, frit_index_t size) {
  if (symbol->kind != FRIT_INDEX_SYMBOL) return false;
  search_t search = {symbol->number};
  frit_index_rewrite(importer->graph, size, search_leaf, &search);
  if (search.is_found) return false;
  importer->facts.items[symbol->number].equal = size;
  return importer->has_learnt = true;
}

void frit_importer_unify(frit_importer_t *importer, frit_index_t a, frit_index_t b,
                         frit_requirement_t requirement) {
  requirement.condition = frit_index_sub(importer->graph, a, b);
  frit_importer_require(importer, requirement);
  requirement.condition = frit_index_sub(importer->graph, b, a);
  frit_importer_require(importer, requirement);
  a = frit_importer_resolve(importer, a);
  b = frit_importer_resolve(importer, b);
  // Of two symbols the earlier one stays, since dimensions come before hidden arguments.
  bool keeps_a = a->kind == FRIT_INDEX_SYMBOL && b->kind == a->kind && a->number < b->number;
  if (keeps_a || !equate(importer, a, b)) equate(importer, b, a);
}

static frit_requirement_t requirement_of(const frit_step_t *step, const frit_index_t *shown,
                                         const char *message) {
  step->job->place = frit_step_place(step);
  bool is_static = frit_index_is_constant(shown[0]) && frit_index_is_constant(shown[1]);
  const char *place = is_static ? NULL : frit_step_place_text(step);
  const char *op = place ? frit_format(step->job, "%s at %s", step->name, place) : step->name;
  return (frit_requirement_t){NULL, frit_format(step->job, "%s: %s", op, message), 2, shown};
}

void frit_step_require_equal(frit_step_t *step, frit_index_t a, frit_index_t b,
                             const char *message) {
  frit_index_t shown[] = {a, b};
  if (a != b) frit_importer_unify(step->importer, a, b, requirement_of(step, shown, message));
}

void frit_step_require_at_most(frit_step_t *step, frit_index_t a, frit_index_t b,
                               const char *message) {
  frit_index_t shown[] = {a, b}, difference = frit_index_sub(step->graph, b, a);
  if (difference->low >= 0) return;
  frit_requirement_t requirement = requirement_of(step, shown, message);
  requirement.condition = difference;
  frit_importer_require(step->importer, requirement);
}

frit_index_t frit_step_nonnegative(frit_step_t *step, frit_index_t size, const char *noun) {
  if (size->low < 0)
    frit_step_require_at_most(step, frit_index_constant(step->graph, 0), size,
                              frit_format(step->job, "the %s {1} is negative", noun));
  return size;
}

frit_index_t frit_step_positive(frit_step_t *step, frit_index_t size, const char *noun) {
  if (size->low > 0) return size;
  frit_index_t one = frit_index_constant(step->graph, 1);
  frit_step_require_at_most(step, one, size,
                            frit_format(step->job, "the %s {1} is not positive", noun));
  return frit_index_max(step->graph, size, one);
}

// The requirement on one factor of a product, and the largest constant that it has been seen with.
typedef struct {
  int requirement;
  double scale;
} bound_t;

static void bound_product(frit_step_t *step, int count, const frit_index_t *factors, double scale);

static void bound_parts(frit_step_t *step, frit_index_t size) {
  for (int i = 0; i < size->operand_count; i++) {
    bound_product(step, 1, &size->operands[i],
                  size->kind == FRIT_INDEX_SUM ? fabs((double)size->factors[i]) : 1);
  }
}

// Each factor must fit in the room that those before it leave, so the test itself cannot overflow.
// The limit leaves room in 64 bits for wide elements, and for the sum of many buffers.
static void bound_product(frit_step_t *step, int count, const frit_index_t *factors, double scale) {
  frit_graph_t *graph = step->graph;
  frit_graph_function_t *function = step->importer->function;
  if (count == 1 && factors[0]->kind == FRIT_INDEX_PRODUCT) {
    count = factors[0]->operand_count;
    factors = factors[0]->operands;
  }
  for (int i = 0; i < count; i++)
    if (frit_index_is_constant(factors[i])) scale *= fmax(fabs((double)factors[i]->number), 1);
  frit_index_t one = SIZE(1), product = one;
  for (int i = 0; i < count; i++) {
    frit_index_t size = factors[i];
    if (frit_index_is_constant(size)) continue;
    int key[] = {product->id, size->id};
    bound_t **place =
        (bound_t **)frit_table_place(step->job, &step->importer->bounded, key, sizeof key);
    if (!*place) {
      if (size->kind == FRIT_INDEX_PRODUCT && count > 1)
        bound_product(step, 1, &size, 1);
      else
        bound_parts(step, size);
      *place = FRIT_COPY(step->job, bound_t, &(bound_t){function->requirements.count}, 1);
      FRIT_PUSH(step->job, function->requirements,
                (frit_requirement_t){.message = "a tensor would have more than 2^48 elements"});
    }
    if (size->low < 0) size = INDEX_MAX(size, INDEX_AFFINE(size, -1, 0));
    if (scale > (*place)->scale) {
      (*place)->scale = scale;
      frit_index_t room = INDEX_DIV(SIZE((int64_t)(0x1p48 / scale)), product);
      function->requirements.items[(*place)->requirement].condition = INDEX_SUB(room, size);
    }
    product = INDEX_MUL(product, INDEX_MAX(size, one));
  }
}

void frit_step_require_bounded(frit_step_t *step, frit_shape_t shape) {
  bound_product(step, shape.rank, shape.dims, 1);
}
