// Integer tensors as indices: exactly where their values are known, and otherwise as DATA leaves.
#include "graph/algebra.h"
#include "graph/build.h"

// Shape arithmetic is taken to fit its type if it does with every symbol at this modest value. That
// leaves out hashes of sizes, which are meant to wrap.
enum { MODEST_SIZE = 16 };

// The bounds of an integer type, as far as an index can hold them.
static void find_limits(frit_dtype_t dtype, int64_t *out_low, int64_t *out_high) {
  bool is_signed = frit_dtype_kind(dtype) == FRIT_KIND_SIGNED;
  int bits = frit_dtype_bits(dtype) - is_signed;
  *out_high = bits >= 63 ? INT64_MAX : (INT64_C(1) << bits) - 1;
  *out_low = is_signed ? -1 - *out_high : 0;
}

bool frit_index_fits(frit_index_t a, frit_dtype_t dtype) {
  int64_t low, high;
  find_limits(dtype, &low, &high);
  if (a->low >= low && a->high <= high) {
    bool is_bounded = a->low != INT64_MIN && a->high != INT64_MAX;
    if (is_bounded || frit_index_is_constant(a)) return true;
  }
  if (dtype != FRIT_I32 && dtype != FRIT_I64) return false;
  if (a->kind == FRIT_INDEX_VARIABLE) a = a->operands[0];
  if (frit_index_moves(a) || !a->has_symbol) return false;
  int64_t typical = frit_index_estimate(a, MODEST_SIZE);
  return typical > low && typical < high;
}

frit_index_t frit_node_as_index(frit_graph_t *graph, const frit_node_t *node) {
  if (frit_dtype_is_float(node->dtype)) return NULL;
  if (frit_node_is_splat(node)) {
    if (node->dtype == FRIT_U64 && node->scalar > INT64_MAX) return NULL;
    return frit_index_constant(graph, frit_scalar_to_int(node->dtype, node->scalar));
  }
  if (node->kind != FRIT_NODE_INDEX) return node->size;
  return frit_index_fits(node->access.at[0], node->dtype) ? node->access.at[0] : NULL;
}

frit_index_t frit_index_data(frit_graph_t *graph, frit_node_t *data) {
  FRIT_ASSERT(graph->job, !frit_dtype_is_float(data->dtype));
  bool is_repeated =
      data->kind == FRIT_NODE_VIEW && !data->access.rank && !data->access.guard_count;
  if (is_repeated) data = data->operands[0];
  frit_index_t exact = frit_node_as_index(graph, data);
  if (exact) return exact;
  if (data->dtype == FRIT_U64) {  // saturates, so that a huge value does not turn negative
    if (frit_node_is_splat(data)) return frit_index_constant(graph, INT64_MAX);
    frit_node_t *most = frit_graph_splat(graph, FRIT_U64, data->shape, INT64_MAX);
    data = frit_graph_convert(graph, frit_graph_binary(graph, FRIT_OP_MIN, data, most), FRIT_I64);
  }
  struct frit_index model = {
      .kind = FRIT_INDEX_DATA, .data = data, .variables = data->varies, .has_data = true};
  find_limits(data->dtype, &model.low, &model.high);
  return frit_index_intern(graph, &model);
}
