// Sums and products of indices, as polynomials in their atoms.
#include <string.h>

#include "graph/algebra.h"

enum { MAX_TERMS = 4096, MAX_DEGREE = 64 };

static int64_t wrapping_add(frit_graph_t *graph, int64_t a, int64_t b) {
  int64_t result;
  graph->overflows += __builtin_add_overflow(a, b, &result);
  return result;
}

static int64_t wrapping_multiply(frit_graph_t *graph, int64_t a, int64_t b) {
  int64_t result;
  graph->overflows += __builtin_mul_overflow(a, b, &result);
  return result;
}

// Monomials

static frit_index_t monomial_of(frit_graph_t *graph, int count, const frit_index_t *atoms) {
  if (count < 2) return count ? atoms[0] : NULL;
  return frit_index_intern(
      graph,
      &(struct frit_index){.kind = FRIT_INDEX_PRODUCT, .operand_count = count, .operands = atoms});
}

static frit_index_t monomial_multiply(frit_graph_t *graph, frit_index_t a, frit_index_t b) {
  if (!a || !b) return a ? a : b;
  int a_count = frit_atom_count(a), b_count = frit_atom_count(b);
  if (a_count + b_count > MAX_DEGREE)
    frit_fail(graph->job, FRIT_UNSUPPORTED, "a size is a product of more than %d unknowns",
              MAX_DEGREE);
  frit_index_t atoms[MAX_DEGREE];
  for (int i = 0, j = 0; i + j < a_count + b_count;) {
    frit_index_t *next = &atoms[i + j];
    bool from_a = j == b_count || (i < a_count && frit_atom_at(a, i)->id < frit_atom_at(b, j)->id);
    *next = from_a ? frit_atom_at(a, i++) : frit_atom_at(b, j++);
  }
  return monomial_of(graph, a_count + b_count, atoms);
}

// The atoms of `a`, parted into those that `b` has too and the others.
typedef struct {
  int shared_count, other_count;
  frit_index_t shared[MAX_DEGREE], others[MAX_DEGREE];
} overlap_t;

static void find_overlap(frit_index_t a, frit_index_t b, overlap_t *out) {
  out->shared_count = out->other_count = 0;
  for (int i = 0, j = 0; i < frit_atom_count(a); i++) {
    frit_index_t atom = frit_atom_at(a, i);
    while (j < frit_atom_count(b) && frit_atom_at(b, j)->id < atom->id) j++;
    if (j < frit_atom_count(b) && frit_atom_at(b, j) == atom) {
      out->shared[out->shared_count++] = atom;
      j++;
    } else {
      out->others[out->other_count++] = atom;
    }
  }
}

static bool term_divide(frit_graph_t *graph, frit_term_t a, frit_term_t b, frit_term_t *out) {
  if ((a.factor == INT64_MIN && b.factor == -1) || a.factor % b.factor) return false;
  overlap_t overlap;
  find_overlap(a.monomial, b.monomial, &overlap);
  if (overlap.shared_count < frit_atom_count(b.monomial)) return false;
  *out =
      (frit_term_t){a.factor / b.factor, monomial_of(graph, overlap.other_count, overlap.others)};
  return true;
}

// By degree and then by atoms: an order that products keep, so that long division ends.
static bool monomial_leads(frit_index_t a, frit_index_t b) {
  if (frit_atom_count(a) != frit_atom_count(b)) return frit_atom_count(a) > frit_atom_count(b);
  for (int i = frit_atom_count(a) - 1; i >= 0; i--)
    if (frit_atom_at(a, i) != frit_atom_at(b, i))
      return frit_atom_at(a, i)->id > frit_atom_at(b, i)->id;
  return false;
}

// Building sums

static void make_room(frit_sum_t *sum) {
  frit_job_t *job = sum->graph->job;
  if (!sum->capacity) {
    sum->capacity = FRIT_LOCAL_TERMS;
    sum->monomials = sum->local_monomials;
    sum->factors = sum->local_factors;
  }
  if (sum->count < sum->capacity) return;
  if (sum->count >= MAX_TERMS)
    frit_fail(job, FRIT_UNSUPPORTED, "a size or index has more than %d terms", MAX_TERMS);
  sum->capacity = FRIT_MIN(4 * sum->capacity, MAX_TERMS);
  sum->monomials = memcpy(FRIT_NEW(job, frit_index_t, sum->capacity), sum->monomials,
                          sum->count * sizeof(frit_index_t));
  sum->factors =
      memcpy(FRIT_NEW(job, int64_t, sum->capacity), sum->factors, sum->count * sizeof(int64_t));
}

static void add_term(frit_sum_t *sum, frit_term_t term) {
  if (!term.factor) return;
  if (!term.monomial) {
    sum->offset = wrapping_add(sum->graph, sum->offset, term.factor);
    return;
  }
  int place = sum->count;
  while (place && sum->monomials[place - 1]->id > term.monomial->id) place--;
  if (place && sum->monomials[place - 1] == term.monomial) {
    sum->factors[place - 1] = wrapping_add(sum->graph, sum->factors[place - 1], term.factor);
    return;
  }
  make_room(sum);
  for (int i = sum->count++; i > place; i--) {
    sum->monomials[i] = sum->monomials[i - 1];
    sum->factors[i] = sum->factors[i - 1];
  }
  sum->monomials[place] = term.monomial;
  sum->factors[place] = term.factor;
}

static void add_multiple(frit_sum_t *sum, frit_index_t a, frit_term_t by) {
  for (int i = 0; i <= frit_term_count(a) && by.factor; i++) {
    frit_term_t term = frit_term_at(a, i);
    add_term(sum, (frit_term_t){wrapping_multiply(sum->graph, term.factor, by.factor),
                                monomial_multiply(sum->graph, term.monomial, by.monomial)});
  }
}

void frit_sum_add(frit_sum_t *sum, frit_index_t a, int64_t factor) {
  add_multiple(sum, a, (frit_term_t){factor});
}

void frit_sum_add_product(frit_sum_t *sum, frit_index_t a, frit_index_t b, int64_t factor) {
  for (int i = 0; i <= frit_term_count(b); i++) {
    frit_term_t term = frit_term_at(b, i);
    term.factor = wrapping_multiply(sum->graph, term.factor, factor);
    add_multiple(sum, a, term);
  }
}

frit_index_t frit_sum_finish(frit_sum_t *sum) {
  int count = 0;
  for (int i = 0; i < sum->count; i++) {
    if (!sum->factors[i]) continue;
    sum->monomials[count] = sum->monomials[i];
    sum->factors[count++] = sum->factors[i];
  }
  sum->count = count;
  if (!count) return frit_index_constant(sum->graph, sum->offset);
  if (count == 1 && sum->factors[0] == 1 && !sum->offset) return sum->monomials[0];
  return frit_index_intern(sum->graph, &(struct frit_index){.kind = FRIT_INDEX_SUM,
                                                            .number = sum->offset,
                                                            .operand_count = count,
                                                            .operands = sum->monomials,
                                                            .factors = sum->factors});
}

// Polynomials

frit_index_t frit_polynomial_add_product(frit_graph_t *graph, frit_index_t a, int64_t factor,
                                         frit_index_t b, frit_index_t c) {
  frit_sum_t sum = {graph};
  frit_sum_add(&sum, a, 1);
  frit_sum_add_product(&sum, b, c, factor);
  return frit_sum_finish(&sum);
}

frit_index_t frit_polynomial_coefficient(frit_graph_t *graph, frit_index_t a, frit_index_t atom) {
  frit_sum_t sum = {graph};
  frit_term_t quotient;
  for (int i = 0; i < frit_term_count(a); i++)
    if (term_divide(graph, frit_term_at(a, i), (frit_term_t){1, atom}, &quotient))
      add_term(&sum, quotient);
  return frit_sum_finish(&sum);
}

frit_index_t frit_polynomial_divide(frit_graph_t *graph, frit_index_t a, frit_index_t divisor,
                                    frit_index_t *out_remainder) {
  frit_term_t lead = frit_term_at(divisor, 0), step;
  for (int i = 1; i < frit_term_count(divisor); i++)
    if (monomial_leads(divisor->operands[i], lead.monomial)) lead = frit_term_at(divisor, i);

  frit_sum_t quotient = {graph}, remainder = {graph};
  frit_sum_add(&remainder, a, 1);
  uint64_t mark = graph->overflows;
  for (int i = 0; i < remainder.count && graph->overflows == mark; i++) {
    frit_term_t term = {remainder.factors[i], remainder.monomials[i]};
    if (!term.factor || !term_divide(graph, term, lead, &step)) continue;
    add_term(&quotient, step);
    step.factor = wrapping_multiply(graph, step.factor, -1);
    add_multiple(&remainder, divisor, step);
    if (divisor->kind == FRIT_INDEX_SUM) i = -1;  // its other terms may have added to earlier ones
  }
  if (frit_index_is_constant(divisor)) {
    quotient.offset = frit_floor_divide(remainder.offset, divisor->number);
    remainder.offset = (int64_t)(remainder.offset - (frit_wide_t)quotient.offset * divisor->number);
  }
  *out_remainder = frit_sum_finish(&remainder);
  return frit_sum_finish(&quotient);
}

frit_index_t frit_polynomial_common_factor(frit_graph_t *graph, frit_index_t a, frit_term_t term) {
  for (int i = 0; i <= frit_term_count(a); i++) {
    frit_term_t other = frit_term_at(a, i);
    if (!other.factor) continue;
    overlap_t overlap;
    find_overlap(term.monomial, other.monomial, &overlap);
    term = (frit_term_t){frit_gcd(term.factor, other.factor),
                         monomial_of(graph, overlap.shared_count, overlap.shared)};
  }
  frit_sum_t sum = {graph};
  add_term(&sum, term);
  return frit_sum_finish(&sum);
}

// Arithmetic

static frit_index_t add_scaled(frit_graph_t *graph, frit_index_t a, frit_index_t b, int factor) {
  if (frit_index_equals(b, 0)) return a;
  frit_sum_t sum = {graph};
  frit_sum_add(&sum, a, 1);
  frit_sum_add(&sum, b, factor);
  return frit_index_recombine(graph, frit_sum_finish(&sum));
}

frit_index_t frit_index_add(frit_graph_t *graph, frit_index_t a, frit_index_t b) {
  return frit_index_equals(a, 0) ? b : add_scaled(graph, a, b, 1);
}

frit_index_t frit_index_sub(frit_graph_t *graph, frit_index_t a, frit_index_t b) {
  return add_scaled(graph, a, b, -1);
}

frit_index_t frit_index_mul(frit_graph_t *graph, frit_index_t a, frit_index_t b) {
  if (frit_index_equals(a, 1) || frit_index_equals(b, 0)) return b;
  if (frit_index_equals(b, 1) || frit_index_equals(a, 0)) return a;
  frit_sum_t sum = {graph};
  frit_sum_add_product(&sum, a, b, 1);
  return frit_index_recombine(graph, frit_sum_finish(&sum));
}

frit_index_t frit_index_affine(frit_graph_t *graph, frit_index_t a, int64_t factor,
                               int64_t offset) {
  frit_sum_t sum = {graph, offset};
  frit_sum_add(&sum, a, factor);
  return frit_sum_finish(&sum);
}

frit_index_t frit_index_stride(frit_graph_t *graph, frit_index_t a, int axis) {
  uint64_t bit = UINT64_C(1) << axis;
  frit_index_t variable = NULL;
  for (int i = 0; i < frit_term_count(a); i++) {
    frit_index_t monomial = frit_term_at(a, i).monomial;
    for (int j = 0; j < frit_atom_count(monomial) && (monomial->variables & bit); j++) {
      frit_index_t atom = frit_atom_at(monomial, j);
      if (!(atom->variables & bit)) continue;
      if (atom->kind != FRIT_INDEX_VARIABLE || (variable && atom != variable)) return NULL;
      variable = atom;
    }
  }
  if (!variable) return frit_index_constant(graph, 0);
  frit_index_t stride = frit_polynomial_coefficient(graph, a, variable);
  return stride->variables ? NULL : stride;
}
