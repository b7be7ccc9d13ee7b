// Regions, and what is known of those that are combiners and comparators.
#include <math.h>
#include <stdlib.h>

#include "graph/build.h"

frit_region_t *frit_region_create(frit_graph_t *graph, frit_region_t *parent) {
  frit_region_t *region = FRIT_NEW(graph->job, frit_region_t, 1);
  if (!parent) parent = graph->root;
  *region = (frit_region_t){graph->region_count++, parent ? parent->depth + 1 : 1, parent};
  return region;
}

frit_node_t *frit_region_parameter(frit_graph_t *graph, frit_region_t *region, frit_dtype_t dtype,
                                   frit_shape_t shape) {
  frit_node_t *node = frit_node_intern(graph, &(frit_node_t){.kind = FRIT_NODE_PARAMETER,
                                                             .dtype = dtype,
                                                             .shape = shape,
                                                             .varies = UINT64_MAX,
                                                             .region = region,
                                                             .number = region->parameters.count});
  FRIT_PUSH(graph->job, region->parameters, node);
  return node;
}

// Forms

// A description of a region in which its own nodes are named by the order they are found in.
typedef struct {
  frit_job_t *job;
  frit_region_t *region;
  frit_table_t names;
  FRIT_LIST(int) words;
} form_t;

static void describe_use(form_t *form, frit_node_t *node) {
  frit_region_t *region = form->region;
  bool is_own = node->region == region;
  int **name = (int **)frit_table_place(form->job, &form->names, &node->id, sizeof node->id);
  if (!*name) {
    *name = FRIT_NEW(form->job, int, 1);
    if (!is_own) {
      **name = -1 - node->id;
      FRIT_PUSH(form->job, region->captures, node);
    } else if (node->kind == FRIT_NODE_PARAMETER) {
      **name = (int)node->number;
    } else {
      **name = region->parameters.count + region->maps.count;
      FRIT_PUSH(form->job, region->maps, node);
    }
  }
  FRIT_PUSH(form->job, form->words, **name);
}

static int compare_ids(const void *a, const void *b) {
  return (*(frit_node_t *const *)a)->id - (*(frit_node_t *const *)b)->id;
}

void frit_nodes_sort(int count, frit_node_t **nodes) {
  if (count) qsort(nodes, (size_t)count, sizeof(frit_node_t *), compare_ids);
}

// NULL unless the region has only rank-0 parameters and maps.
static const frit_region_t *find_form(frit_graph_t *graph, frit_region_t *region) {
  frit_job_t *job = graph->job;
  form_t form = {job, region};
  FRIT_PUSH(job, form.words, region->parameters.count);
  FRIT_PUSH(job, form.words, region->result_count);
  for (int i = 0; i < region->parameters.count; i++) {
    if (region->parameters.items[i]->shape.rank) return NULL;
    FRIT_PUSH(job, form.words, (int)region->parameters.items[i]->dtype);
  }
  for (int i = 0; i < region->result_count; i++) describe_use(&form, region->results[i]);
  for (int i = 0; i < region->maps.count; i++) {
    const frit_node_t *map = region->maps.items[i];
    if (map->kind != FRIT_NODE_MAP) return NULL;
    FRIT_PUSH(job, form.words, (int)map->op << 8 | (int)map->dtype);
    for (int j = 0; j < map->operand_count; j++) describe_use(&form, map->operands[j]);
  }
  frit_nodes_sort(region->maps.count, region->maps.items);
  void **place =
      frit_table_place(job, &graph->form_table, form.words.items, form.words.count * sizeof(int));
  if (!*place) *place = region;
  return *place;
}

void frit_region_finish(frit_graph_t *graph, frit_region_t *region, int count,
                        frit_node_t *const *results) {
  region->result_count = count;
  region->results = FRIT_COPY(graph->job, frit_node_t *, results, count);
  region->maps.count = region->captures.count = 0;
  region->form = region->parameters.count ? find_form(graph, region) : NULL;
  if (!region->form) region->maps.count = region->captures.count = 0;
}

// The place of one of a combiner's own nodes, among its parameters followed by its maps.
static int place_of(const frit_region_t *region, const frit_node_t *node) {
  if (node->kind == FRIT_NODE_PARAMETER) return (int)node->number;
  frit_node_t **found = bsearch(&node, region->maps.items, (size_t)region->maps.count,
                                sizeof(frit_node_t *), compare_ids);
  return region->parameters.count + (int)(found - region->maps.items);
}

// Combiners

frit_region_t *frit_region_combiner(frit_graph_t *graph, frit_op_t op, frit_dtype_t dtype) {
  frit_region_t *region = frit_region_create(graph, graph->root);
  frit_node_t *accumulated = frit_region_parameter(graph, region, dtype, (frit_shape_t){0});
  frit_node_t *next = frit_region_parameter(graph, region, dtype, (frit_shape_t){0});
  frit_node_t *result = frit_graph_binary(graph, op, accumulated, next);
  frit_region_finish(graph, region, 1, &result);
  return region;
}

bool frit_region_is_separable(const frit_region_t *combiner) {
  int count = combiner->result_count;
  if (combiner->parameters.count != 2 * count) return false;
  for (int i = 0; i < count; i++) {
    const frit_node_t *result = combiner->results[i];
    if (result->kind != FRIT_NODE_MAP || !(frit_op_info(result->op)->traits & FRIT_TRAIT_REORDERS))
      return false;
    const frit_node_t *a = combiner->parameters.items[i],
                      *b = combiner->parameters.items[count + i];
    frit_node_t *const *x = result->operands;
    if (!(x[0] == a && x[1] == b) && !(x[0] == b && x[1] == a)) return false;
  }
  return true;
}

bool frit_region_is_op(const frit_region_t *combiner, frit_op_t *out_op) {
  if (combiner->result_count != 1 || !frit_region_is_separable(combiner)) return false;
  if (out_op) *out_op = combiner->results[0]->op;
  return true;
}

enum { MAX_CHOOSING_MAPS = 28 };

// Whether a combiner of (value, index) pairs only compares its parameters and chooses among them.
// Then it sees nothing but their order, and a few trials tell all that it does.
static bool only_chooses(const frit_region_t *combiner) {
  if (combiner->result_count != 2 || combiner->captures.count ||
      combiner->maps.count > MAX_CHOOSING_MAPS)
    return false;
  for (int i = 0; i < combiner->maps.count; i++) {
    const frit_node_t *map = combiner->maps.items[i];
    frit_op_typing_t typing = frit_op_info(map->op)->typing;
    bool chooses = typing == FRIT_TYPING_SELECT || map->op == FRIT_OP_MIN || map->op == FRIT_OP_MAX;
    if (!chooses && (map->dtype != FRIT_I1 || typing == FRIT_TYPING_CAST)) return false;
  }
  return true;
}

// Whether the combiner gives the pair on the side `winner`, of {value, index, value, index}.
static bool picks(const frit_region_t *combiner, const double *pairs, int winner) {
  uint64_t values[4 + MAX_CHOOSING_MAPS];
  for (int i = 0; i < 4; i++)
    values[i] = frit_scalar_from_double(combiner->parameters.items[i]->dtype, pairs[i]);
  for (int i = 0; i < combiner->maps.count; i++) {
    const frit_node_t *map = combiner->maps.items[i];
    uint64_t x[3] = {0};
    for (int j = 0; j < map->operand_count; j++)
      x[j] = values[place_of(combiner, map->operands[j])];
    values[4 + i] =
        frit_op_evaluate(map->op, map->dtype, map->operands[map->operand_count - 1]->dtype, x);
  }
  for (int i = 0; i < 2; i++)
    if (values[place_of(combiner, combiner->results[i])] != values[2 * winner + i]) return false;
  return true;
}

// Whether `best` beats `worse`, NaN beats both, and a tie goes to the lower index, on either side.
static bool prefers(const frit_region_t *combiner, double best, double worse) {
  const double trials[][4] = {{best, 2, best, 3},
                              {best, 2, worse, 3},
                              {best, 3, worse, 2},
                              {NAN, 2, best, 3},
                              {NAN, 3, best, 2}};
  int count = frit_dtype_is_float(combiner->results[0]->dtype) ? 5 : 3;
  for (int i = 0; i < count; i++) {
    const double *t = trials[i];
    if (!picks(combiner, t, 0) || !picks(combiner, (double[]){t[2], t[3], t[0], t[1]}, 1))
      return false;
  }
  return true;
}

bool frit_region_reorders(const frit_region_t *combiner) {
  if (!combiner->form || combiner->parameters.count != 2 * combiner->result_count) return false;
  return frit_region_is_separable(combiner) ||
         (only_chooses(combiner) && (prefers(combiner, 1, 0) || prefers(combiner, 0, 1)));
}

static frit_node_t *applied(frit_graph_t *graph, const frit_region_t *region,
                            frit_node_t *const *values, frit_node_t *node) {
  if (node->region == region) return values[place_of(region, node)];
  return frit_graph_broadcast(graph, node, values[0]->shape, NULL);
}

void frit_region_apply(frit_graph_t *graph, const frit_region_t *region,
                       frit_node_t *const *arguments, frit_node_t **out_results) {
  FRIT_ASSERT(graph->job, region->form != NULL);
  int count = region->parameters.count;
  frit_node_t **values = FRIT_NEW(graph->job, frit_node_t *, count + region->maps.count);
  for (int i = 0; i < count; i++) values[i] = arguments[i];
  for (int i = 0; i < region->maps.count; i++) {
    const frit_node_t *map = region->maps.items[i];
    frit_node_t *x[3] = {0};
    for (int j = 0; j < map->operand_count; j++)
      x[j] = applied(graph, region, values, map->operands[j]);
    values[count + i] = frit_graph_map(graph, map->op, map->dtype, x);
  }
  for (int i = 0; i < region->result_count; i++)
    out_results[i] = applied(graph, region, values, region->results[i]);
}
