// What the files of the index simplifier share.
//
// An atom is an index that is not a sum, product or constant, and a monomial is an atom or a
// product of atoms. Atoms and terms are kept in order of id, which makes polynomials canonical.
#ifndef FRIT_GRAPH_ALGEBRA_H
#define FRIT_GRAPH_ALGEBRA_H

#include "graph/graph.h"

// Rules call one another no deeper than this; past it they leave an expression as it is.
enum { FRIT_MAX_NESTING = 100 };

typedef __int128 frit_wide_t;

// An index, and what has been worked out about it. NULL and 0 stand for not yet.
typedef struct frit_index_note {
  struct frit_index index;
  frit_index_t recombined, guard;
  int sign;                 // 1 if it is provably nonnegative, -1 if the proof failed
  bool has_extreme[2];      // for the least and the greatest
  frit_index_t extreme[2];  // over symbols alone, or NULL if there is none
  uint64_t rewrite;         // the number of the rewrite that `image` is from
  frit_index_t image;
} frit_index_note_t;

static inline frit_index_note_t *frit_index_note(frit_graph_t *graph, frit_index_t a) {
  return graph->index_notes.items[a->id];
}

// The one index with the kind, number, operands, factors and data of `model`, without any rule but
// that a single possible value is a constant. Leaves also give their bounds.
frit_index_t frit_index_intern(frit_graph_t *graph, const struct frit_index *model);
// What `simplify` gives for a pair, worked out once. If it gives NULL or overflows, the plain pair.
frit_index_t frit_index_simplify_pair(frit_graph_t *graph, frit_index_kind_t kind, frit_index_t a,
                                      frit_index_t b,
                                      frit_index_t (*simplify)(frit_graph_t *, frit_index_kind_t,
                                                               frit_index_t, frit_index_t));
// Whether anything has overflowed since graph->overflows was `mark`, which it then is again.
bool frit_index_overflowed(frit_graph_t *graph, uint64_t mark);

int64_t frit_floor_divide(int64_t a, int64_t divisor);

// Any index as offset + terms.

typedef struct frit_term {
  int64_t factor;
  frit_index_t monomial;  // NULL stands for 1
} frit_term_t;

static inline int64_t frit_index_offset(frit_index_t a) {
  return a->kind == FRIT_INDEX_SUM || a->kind == FRIT_INDEX_CONSTANT ? a->number : 0;
}
static inline int frit_term_count(frit_index_t a) {
  return a->kind == FRIT_INDEX_SUM ? a->operand_count : a->kind != FRIT_INDEX_CONSTANT;
}
// Past the last term comes the offset.
static inline frit_term_t frit_term_at(frit_index_t a, int i) {
  if (i == frit_term_count(a)) return (frit_term_t){frit_index_offset(a), NULL};
  if (a->kind != FRIT_INDEX_SUM) return (frit_term_t){1, a};
  return (frit_term_t){a->factors[i], a->operands[i]};
}
static inline int frit_atom_count(frit_index_t monomial) {
  return monomial && monomial->kind == FRIT_INDEX_PRODUCT ? monomial->operand_count : !!monomial;
}
static inline frit_index_t frit_atom_at(frit_index_t monomial, int i) {
  return monomial->kind == FRIT_INDEX_PRODUCT ? monomial->operands[i] : monomial;
}
// Whether it may differ within one call.
static inline bool frit_index_moves(frit_index_t a) { return a->variables || a->has_data; }

// A sum that is being built. Start it as {graph}.
enum { FRIT_LOCAL_TERMS = 12 };
typedef struct frit_sum {
  frit_graph_t *graph;
  int64_t offset;
  int count, capacity;
  frit_index_t *monomials;
  int64_t *factors;
  frit_index_t local_monomials[FRIT_LOCAL_TERMS];
  int64_t local_factors[FRIT_LOCAL_TERMS];
} frit_sum_t;

void frit_sum_add(frit_sum_t *sum, frit_index_t a, int64_t factor);
void frit_sum_add_product(frit_sum_t *sum, frit_index_t a, frit_index_t b, int64_t factor);
// The polynomial as it stands; frit_index_recombine makes it canonical.
frit_index_t frit_sum_finish(frit_sum_t *sum);
// a + factor * b * c, as it stands.
frit_index_t frit_polynomial_add_product(frit_graph_t *graph, frit_index_t a, int64_t factor,
                                         frit_index_t b, frit_index_t c);
// The k for which `a` is k * atom + terms without the atom.
frit_index_t frit_polynomial_coefficient(frit_graph_t *graph, frit_index_t a, frit_index_t atom);
// Splits `a` into quotient * divisor + remainder, by long division. A constant divisor also takes
// all that it can of the offset.
frit_index_t frit_polynomial_divide(frit_graph_t *graph, frit_index_t a, frit_index_t divisor,
                                    frit_index_t *out_remainder);
// The greatest term that divides `term` and every term of `a`.
frit_index_t frit_polynomial_common_factor(frit_graph_t *graph, frit_index_t a, frit_term_t term);

// Joins the quotients and remainders of a sum wherever they make up a whole.
frit_index_t frit_index_recombine(frit_graph_t *graph, frit_index_t a);

#endif  // FRIT_GRAPH_ALGEBRA_H
