// Lifts shape arithmetic, which a program writes with small integer tensors, into index
// expressions.
//
// It is done on demand, by following an element back through the nodes that compute it. What cannot
// be followed becomes a DATA leaf. If such leaves do not cancel, each must be a rank-0 argument,
// which from then on is a symbol. Sizes are taken not to wrap in 32 or 64 bits.
#include "import/build.h"

enum { MAX_DEPTH = 400 };

static frit_node_t *captured(const frit_importer_t *importer, const frit_node_t *node) {
  return frit_table_find(&importer->captured, &node->id, sizeof node->id);
}

static const uint64_t *evaluate(frit_step_t *step, const frit_node_t *node, int depth) {
  static const uint64_t unknown;
  if (node->shape.rank || depth > MAX_DEPTH) return NULL;
  void **known =
      frit_table_place(step->job, &step->importer->evaluated, &node->id, sizeof node->id);
  if (*known) return *known == &unknown ? NULL : *known;
  *known = (void *)&unknown;
  uint64_t scalar = node->scalar, operands[3];
  if (node->kind == FRIT_NODE_MAP) {
    for (int i = 0; i < node->operand_count; i++) {
      const uint64_t *operand = evaluate(step, node->operands[i], depth + 1);
      if (!operand) return NULL;
      operands[i] = *operand;
    }
    scalar = frit_op_evaluate(node->op, node->dtype, node->operands[node->operand_count - 1]->dtype,
                              operands);
  } else if (node->kind != FRIT_NODE_CONSTANT) {
    return NULL;
  } else if (node->elements) {
    scalar = frit_scalar_load(node->dtype, node->elements, 0);
  }
  return *known = FRIT_COPY(step->job, uint64_t, &scalar, 1);
}

bool frit_step_evaluate(frit_step_t *step, frit_node_t *node, uint64_t *out_scalar) {
  const uint64_t *scalar = evaluate(step, node, 0);
  if (scalar) *out_scalar = *scalar;
  return scalar;
}

// One element of a node.
typedef struct {
  frit_step_t *step;
  frit_node_t *node;
  const frit_index_t *at;
  int depth;
} element_t;

static frit_index_t lift(frit_step_t *step, frit_node_t *node, const frit_index_t *at, int depth);

static frit_index_t lift_operand(const element_t *element, int operand, const frit_index_t *at) {
  return lift(element->step, element->node->operands[operand], at, element->depth + 1);
}

static frit_index_t lift_leaf(void *context, frit_index_t leaf) {
  const element_t *element = context;
  if (leaf->kind == FRIT_INDEX_VARIABLE) return element->at[leaf->number];
  if (leaf->kind == FRIT_INDEX_SYMBOL) return leaf;
  return lift(element->step, leaf->data, element->at, element->depth + 1);
}

static frit_index_t lift_index(element_t *element, frit_index_t index) {
  return frit_index_rewrite(element->step->graph, index, lift_leaf, element);
}

// As frit_index_apply, for any divisor. A size that is divided by 0 is divided by 1.
static frit_index_t lift_op(frit_graph_t *graph, frit_op_t op, frit_dtype_t dtype,
                            const frit_index_t *x) {
  bool may_wrap = op != FRIT_OP_SELECT && dtype != FRIT_I1 && frit_dtype_bits(dtype) < 32;
  if (may_wrap) return NULL;
  frit_index_t a = x[0], b = x[1];
  if ((op != FRIT_OP_DIV && op != FRIT_OP_REM) || b->low > 0 || dtype == FRIT_I1)
    return frit_index_apply(graph, op, dtype, x);
  frit_index_t divisor = INDEX_MAX(INDEX_MAX(b, INDEX_AFFINE(b, -1, 0)), SIZE(1));
  frit_index_t quotient = frit_index_apply(graph, FRIT_OP_DIV, dtype, (frit_index_t[]){a, divisor});
  if (b->low < 0) quotient = INDEX_MUL(quotient, INDEX_CLAMP(b, SIZE(-1), SIZE(1)));
  return op == FRIT_OP_DIV ? quotient : INDEX_SUB(a, INDEX_MUL(quotient, b));
}

static frit_index_t lift_map(const element_t *element) {
  frit_graph_t *graph = element->step->graph;
  const frit_node_t *node = element->node;
  frit_index_t x[3] = {SIZE(0), SIZE(0), SIZE(0)};
  uint64_t scalars[3];
  bool is_constant = true;
  frit_dtype_t dtype = node->dtype;
  for (int i = 0; i < node->operand_count; i++) {
    dtype = node->operands[i]->dtype;
    if (frit_dtype_is_float(dtype)) return NULL;
    x[i] = lift_operand(element, i, element->at);
    scalars[i] = frit_scalar_from_int(dtype, x[i]->number);
    is_constant &= frit_index_is_constant(x[i]);
  }
  if (!is_constant) return lift_op(graph, node->op, node->dtype, x);
  uint64_t scalar = frit_op_evaluate(node->op, node->dtype, dtype, scalars);
  return SIZE(frit_scalar_to_int(node->dtype, scalar));
}

static frit_index_t lift_view(element_t *element) {
  const frit_access_t *access = &element->node->access;
  for (int i = 0; i < access->guard_count; i++) {
    frit_index_t guard = lift_index(element, access->guards[i]);
    if (!frit_index_is_constant(guard)) return NULL;
    if (guard->number < 0) return lift_operand(element, 1, NULL);
  }
  frit_index_t at[FRIT_GRAPH_MAX_RANK];
  for (int axis = 0; axis < access->rank; axis++) {
    at[axis] = lift_index(element, access->at[axis]);
    if (!frit_index_is_constant(at[axis])) return NULL;
  }
  return lift_operand(element, 0, at);
}

static frit_index_t lift_join(const element_t *element) {
  const frit_node_t *node = element->node;
  frit_index_t *at = FRIT_COPY(element->step->job, frit_index_t, element->at, node->shape.rank);
  for (int i = 0; i < node->operand_count; i++) {
    frit_index_t size = node->operands[i]->shape.dims[node->axis];
    if (!frit_index_is_constant(size)) break;
    if (at[node->axis]->number < size->number) return lift_operand(element, i, at);
    at[node->axis] = frit_index_sub(element->step->graph, at[node->axis], size);
  }
  return NULL;
}

// A short reduction, such as the product of a shape.
static frit_index_t lift_reduce(const element_t *element) {
  frit_graph_t *graph = element->step->graph;
  element_t reduce = *element;
  reduce.node = element->node->operands[0];
  frit_op_t op;
  if (reduce.node->kind != FRIT_NODE_REDUCE || element->node->shape.rank ||
      !frit_region_is_op(reduce.node->regions[0], &op))
    return NULL;
  frit_shape_t shape = reduce.node->operands[0]->shape;
  frit_index_t count = frit_shape_elements(graph, shape);
  if (!frit_index_is_constant(count) || count->number > FRIT_MLIR_MAX_RANK) return NULL;
  frit_index_t x[2] = {lift_operand(&reduce, 1, NULL)};
  for (int i = 0; x[0] && i < count->number; i++) {
    x[1] = lift_operand(&reduce, 0, frit_shape_unflatten(graph, shape, SIZE(i)));
    x[0] = lift_op(graph, op, element->node->dtype, x);
  }
  return x[0];
}

static frit_index_t argument_symbol(frit_importer_t *importer, const frit_node_t *argument) {
  for (int i = 0; i < importer->function->symbols.count; i++) {
    frit_symbol_source_t source = importer->function->symbols.items[i];
    if (source.argument == argument->number && source.axis < 0)
      return frit_index_symbol(importer->graph, i, 0);
  }
  return NULL;
}

static frit_index_t lift_node(element_t *element, int64_t position) {
  frit_graph_t *graph = element->step->graph;
  frit_node_t *node = element->node, *outer = captured(element->step->importer, node);
  if (outer) return lift(element->step, outer, element->at, element->depth + 1);
  if (node->kind == FRIT_NODE_CONSTANT)
    return SIZE(frit_scalar_to_int(
        node->dtype,
        node->elements ? frit_scalar_load(node->dtype, node->elements, position) : node->scalar));
  if (node->kind == FRIT_NODE_INPUT) return argument_symbol(element->step->importer, node);
  if (node->kind == FRIT_NODE_BARRIER) return lift_operand(element, 0, element->at);
  if (node->kind == FRIT_NODE_INDEX) return lift_index(element, node->access.at[0]);
  if (node->kind == FRIT_NODE_MAP) return lift_map(element);
  if (node->kind == FRIT_NODE_VIEW) return lift_view(element);
  if (node->kind == FRIT_NODE_JOIN) return lift_join(element);
  return node->kind == FRIT_NODE_RESULT ? lift_reduce(element) : NULL;
}

static frit_index_t lift(frit_step_t *step, frit_node_t *node, const frit_index_t *at, int depth) {
  frit_graph_t *graph = step->graph;
  frit_index_t position = frit_shape_flatten(graph, node->shape, at);
  int key[] = {node->id, position->id};
  void **known = frit_table_place(step->job, &step->importer->lifted, key, sizeof key);
  if (*known) return *known;
  element_t element = {step, node, at, depth};
  frit_index_t index = depth < MAX_DEPTH ? lift_node(&element, position->number) : NULL;
  if (!index) {
    frit_access_t access = {RANK_0, node->shape.rank, at};
    frit_node_t *data = node->shape.rank ? frit_graph_view(graph, node, access, NULL) : node;
    index = frit_index_data(graph, data->dtype == FRIT_I1 ? CONVERT(data, FRIT_U8) : data);
  }
  *known = (void *)index;
  return index;
}

typedef struct {
  frit_step_t *step;
  bool has_promoted;
} promotion_t;

static void promote_argument(promotion_t *promotion, const frit_node_t *argument) {
  frit_importer_t *importer = promotion->step->importer;
  if (argument_symbol(importer, argument)) return;
  int position = (int)argument->number;
  frit_index_t symbol = frit_importer_add_symbol(importer, (frit_symbol_source_t){position, -1});
  frit_index_t value = frit_index_symbol(importer->graph, (int)symbol->number, INT64_MIN);
  const char *message =
      frit_format(importer->job,
                  "argument %d is used as a size, so it cannot be negative, but is {0}", position);
  const frit_index_t *shown = FRIT_COPY(importer->job, frit_index_t, &value, 1);
  FRIT_PUSH(importer->job, importer->function->requirements,
            (frit_requirement_t){value, message, 1, shown});
  promotion->has_promoted = true;
}

// Makes symbols of the rank-0 arguments that a leaf is computed from.
static void promote_node(promotion_t *promotion, frit_node_t *node, frit_table_t *seen, int depth) {
  frit_step_t *step = promotion->step;
  void **place = frit_table_place(step->job, seen, &node->id, sizeof node->id);
  if (*place || depth > MAX_DEPTH || frit_dtype_is_float(node->dtype)) return;
  *place = node;
  frit_node_t *outer = captured(step->importer, node);
  if (outer) promote_node(promotion, outer, seen, depth + 1);
  if (node->kind == FRIT_NODE_INPUT && !node->shape.rank && node->dtype != FRIT_I1)
    promote_argument(promotion, node);
  for (int i = 0; i < node->operand_count; i++)
    promote_node(promotion, node->operands[i], seen, depth + 1);
}

static frit_index_t promote_leaf(void *context, frit_index_t leaf) {
  if (leaf->kind == FRIT_INDEX_DATA) promote_node(context, leaf->data, &(frit_table_t){0}, 0);
  return leaf;
}

static void check_sizes(frit_step_t *step, const frit_node_t *node, int count) {
  FRIT_EXPECT(step, !frit_dtype_is_float(node->dtype), "sizes must be integers, not %s",
              frit_dtype_name(node->dtype));
  FRIT_EXPECT(step, frit_index_equals(frit_shape_elements(step->graph, node->shape), count),
              "expected a tensor of %d sizes", count);
}

static frit_index_t lift_position(frit_step_t *step, frit_node_t *node, int position) {
  frit_graph_t *graph = step->graph;
  return lift(step, node, frit_shape_unflatten(graph, node->shape, SIZE(position)), 0);
}

bool frit_step_is_size(frit_step_t *step, frit_node_t *node) {
  return !node->shape.rank && !lift_position(step, node, 0)->has_data;
}

frit_index_t *frit_step_differences(frit_step_t *step, frit_node_t *a, frit_node_t *b, int count) {
  check_sizes(step, a, count);
  if (b) check_sizes(step, b, count);
  frit_index_t *sizes = FRIT_NEW(step->job, frit_index_t, count);
  for (int i = 0; i < count;) {
    frit_index_t size = lift_position(step, a, i);
    if (b) size = frit_index_sub(step->graph, size, lift_position(step, b, i));
    if (!size->has_data) {
      sizes[i++] = frit_importer_resolve(step->importer, size);
      continue;
    }
    promotion_t promotion = {step};
    frit_index_rewrite(step->graph, size, promote_leaf, &promotion);
    FRIT_SUPPORT(step, promotion.has_promoted,
                 "a size depends on the elements of a tensor; sizes must follow from the shapes of "
                 "arguments and from rank-0 integer arguments");
    step->importer->lifted = (frit_table_t){0};
  }
  return sizes;
}

frit_index_t *frit_step_sizes(frit_step_t *step, frit_node_t *node, int count) {
  return frit_step_differences(step, node, NULL, count);
}

frit_shape_t frit_step_dynamic_shape(frit_step_t *step, frit_node_t *node,
                                     const frit_mlir_type_t *type) {
  frit_graph_t *graph = step->graph;
  frit_index_t *dims = frit_step_sizes(step, node, type->rank);
  for (int axis = 0; axis < type->rank; axis++)
    frit_step_require_at_most(step, SIZE(0), dims[axis], "a dimension has the negative size {1}");
  return frit_shape(graph, type->rank, dims);
}
