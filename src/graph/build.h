// What the files that build nodes share.
#ifndef FRIT_GRAPH_BUILD_H
#define FRIT_GRAPH_BUILD_H

#include "graph/graph.h"

// Constants fold up to this many elements, so that folding costs little for each op.
enum { FRIT_MAX_FOLDED = 256 };

// The one node like `model`, without any rewrite. Its arrays are copied, the DATA tensors of its
// access and the captures of its combiner are added to its operands, and its region is deepened to
// hold all that it uses.
frit_node_t *frit_node_intern(frit_graph_t *graph, const frit_node_t *model);
// Into order of id.
void frit_nodes_sort(int count, frit_node_t **nodes);

static inline bool frit_node_is_splat(const frit_node_t *node) {
  return node->kind == FRIT_NODE_CONSTANT && !node->elements;
}

bool frit_indices_equal(int count, const frit_index_t *a, const frit_index_t *b);
// A bit for each axis whose size may be more than 1.
uint64_t frit_shape_long_axes(frit_shape_t shape);
// The number of elements, or -1 if that is symbolic or does not fit.
int64_t frit_shape_count(frit_shape_t shape);

// The same access with its guards simplified, in order, and without those that others imply.
frit_access_t frit_access_normalize(frit_graph_t *graph, frit_access_t access);

// Whether the integer type holds every value of the index.
bool frit_index_fits(frit_index_t a, frit_dtype_t dtype);
// The exact value of an integer splat, a MAP of sizes or an INDEX that cannot wrap; otherwise NULL.
frit_index_t frit_node_as_index(frit_graph_t *graph, const frit_node_t *node);

// Rules for maps of indices, and of joins of sizes. They give NULL if they do not apply.
frit_node_t *frit_map_as_index(frit_graph_t *graph, const frit_node_t *map);
frit_node_t *frit_map_of_sizes(frit_graph_t *graph, const frit_node_t *map);
// The `size` of a map to which no rule applies.
frit_index_t frit_map_size(frit_graph_t *graph, const frit_node_t *map);

// The constant that a MAP, VIEW or JOIN comes to, if it is small and all its parts are known.
frit_node_t *frit_node_fold(frit_graph_t *graph, const frit_node_t *model);

#endif  // FRIT_GRAPH_BUILD_H
