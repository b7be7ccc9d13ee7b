// Lets buffers whose lifetimes do not overlap share a slice of an arena.
#include <stdlib.h>

#include "plan/memory.h"

enum { ALIGNMENT = 64 };

static frit_index_t aligned(frit_graph_t *graph, frit_index_t bytes) {
  frit_index_t lines = frit_index_div_up(graph, bytes, frit_index_constant(graph, ALIGNMENT));
  return frit_index_affine(graph, lines, ALIGNMENT, 0);
}

frit_lifetime_t frit_buffer_lifetime(frit_graph_t *graph, frit_buffer_t *buffer, int first,
                                     int last) {
  frit_index_t bytes = frit_index_affine(graph, frit_shape_elements(graph, buffer->held),
                                         (int64_t)frit_dtype_size(buffer->dtype), 0);
  return (frit_lifetime_t){bytes, &buffer->offset, first, last, buffer};
}

typedef struct slot {
  frit_index_t bytes, offset;
  int busy_until;
} slot_t;

static int by_start(const void *left, const void *right) {
  const frit_lifetime_t *a = left, *b = right;
  return a->first != b->first ? a->first - b->first : a->number - b->number;
}

// A free slot that need not grow much and is not much too large, the last used first since that is
// still in cache; else the largest that is too small. Returns -1 for none.
static int find_slot(const slot_t *slots, int count, const frit_lifetime_t *lifetime) {
  enum { MAX_SEARCHED = 512 };
  double wanted = frit_plan_extent(lifetime->bytes), best_score = 0;
  int best = -1;
  for (int i = FRIT_MAX(0, count - MAX_SEARCHED); i < count; i++) {
    double size = frit_plan_extent(slots[i].bytes);
    if (slots[i].busy_until >= lifetime->first || size > 16 * wanted || 4 * size < wanted) continue;
    double score = size < wanted        ? size / wanted
                   : size <= 2 * wanted ? 3 + slots[i].busy_until
                                        : 1 + wanted / size;
    if (score <= best_score) continue;
    best = i;
    best_score = score;
  }
  return best;
}

frit_index_t frit_pack_arena(frit_graph_t *graph, frit_lifetimes_t lifetimes) {
  FRIT_LIST(slot_t) slots = {0};
  for (int i = 0; i < lifetimes.count; i++) lifetimes.items[i].number = i;
  if (lifetimes.count)
    qsort(lifetimes.items, (size_t)lifetimes.count, sizeof(frit_lifetime_t), by_start);
  for (int i = 0; i < lifetimes.count; i++) {
    frit_lifetime_t *lifetime = &lifetimes.items[i];
    lifetime->slot = find_slot(slots.items, slots.count, lifetime);
    if (lifetime->slot < 0) {
      lifetime->slot = slots.count;
      FRIT_PUSH(graph->job, slots, (slot_t){.bytes = lifetime->bytes});
    }
    slot_t *slot = &slots.items[lifetime->slot];
    slot->bytes = frit_index_max(graph, slot->bytes, lifetime->bytes);
    slot->busy_until = lifetime->last;
  }
  frit_index_t size = frit_index_constant(graph, 0);
  for (int is_dynamic = 0; is_dynamic < 2; is_dynamic++) {  // so that most offsets are constants
    for (int i = 0; i < slots.count; i++) {
      if (frit_index_is_constant(slots.items[i].bytes) == is_dynamic) continue;
      slots.items[i].offset = size;
      size = frit_index_add(graph, size, aligned(graph, slots.items[i].bytes));
    }
  }
  for (int i = 0; i < lifetimes.count; i++)
    *lifetimes.items[i].offset = slots.items[lifetimes.items[i].slot].offset;
  return size;
}
