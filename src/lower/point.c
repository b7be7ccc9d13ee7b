#include "lower/point.h"

frit_point_t frit_point_origin(frit_scope_t *scope, const frit_stage_t *stage) {
  return (frit_point_t){.scope = scope, .stage = stage, .lane_axis = -1, .lanes = 1};
}

frit_point_t frit_point_moved(const frit_point_t *point, int axis, frit_coordinate_t to) {
  frit_point_t moved = *point;
  moved.at[axis] = to;
  moved.values = (frit_table_t){0};
  return moved;
}

frit_point_t frit_point_widened(const frit_point_t *point, int axis, int lanes,
                                frit_value_t remaining) {
  frit_loop_t *loop = point->scope->loop;
  frit_point_t wide = frit_point_moved(point, axis, point->at[axis]);
  wide.lane_axis = axis;
  wide.lanes = lanes;
  wide.mask = NULL;
  if (!remaining) return wide;
  // Counted in a type for which the lanes fit one register.
  size_t size = (size_t)point->scope->plan->processor->vector_bytes / (size_t)lanes;
  frit_dtype_t dtype = size >= 4 || point->scope->plan->processor->vector_bytes < 64
                           ? FRIT_I32
                           : frit_dtype_integer(size, true);
  remaining = APPLY(MIN, remaining, frit_scope_integer(point->scope, lanes));
  wide.mask = APPLY(LT, frit_loop_lane_numbers(loop, dtype, lanes),
                    frit_loop_convert(loop, remaining, dtype));
  return wide;
}

static void **place_of(frit_job_t *job, frit_table_t *values, const frit_node_t *node) {
  return frit_table_place(job, values, &node->id, sizeof node->id);
}

void frit_point_assume(frit_point_t *point, const frit_node_t *formula, frit_value_t value) {
  *place_of(point->scope->job, &point->values, formula) = value;
}

static frit_value_t evaluate(frit_point_t *point, frit_node_t *node) {
  frit_loop_t *loop = point->scope->loop;
  frit_read_t read;
  if (frit_formula_read(point->scope->plan, node, &read)) return frit_point_read(point, &read);
  if (node->kind == FRIT_NODE_CONSTANT) return frit_loop_constant(loop, node->dtype, node->scalar);
  if (node->kind == FRIT_NODE_INDEX)
    return frit_loop_convert(loop, frit_point_index(point, node->access.at[0]), node->dtype);
  frit_index_t guard = frit_formula_guard(node);
  if (guard)
    return frit_mask_and(loop, frit_loop_constant(loop, FRIT_I1, 1),
                         frit_point_guards(point, 1, &guard));
  FRIT_ASSERT(point->scope->job, node->kind == FRIT_NODE_MAP);
  frit_value_t operands[3];
  for (int i = 0; i < node->operand_count; i++) {
    operands[i] = frit_point_value(point, node->operands[i]);
    uint64_t chosen;
    if (!i && node->op == FRIT_OP_SELECT && frit_loop_is_constant(operands[0], &chosen))
      return frit_point_value(point, node->operands[chosen ? 1 : 2]);
  }
  return frit_loop_map(loop, node->op, node->dtype, operands);
}

frit_value_t frit_point_value(frit_point_t *point, frit_node_t *formula) {
  void **place = place_of(point->scope->job, &point->values, formula);
  if (!*place) *place = evaluate(point, formula);
  return *place;
}

frit_value_t *frit_point_values(frit_point_t *point, int first, int lanes) {
  frit_value_t *values = FRIT_NEW(point->scope->job, frit_value_t, point->stage->count);
  for (int i = 0; i < point->stage->count; i++)
    values[i] = frit_loop_splat(point->scope->loop,
                                frit_point_value(point, point->stage->formulas[first + i]), lanes);
  return values;
}

void frit_point_write(frit_point_t *point, int output, frit_value_t value) {
  frit_buffer_t *buffer = point->stage->outputs[output];
  if (buffer->home == FRIT_HOME_NOWHERE) return;
  frit_point_store(point, buffer, frit_stage_address(point->scope->plan, point->stage, output),
                   value, NULL);
}

static frit_value_t apply(frit_point_t *point, frit_node_t *node, const frit_value_t *arguments,
                          frit_table_t *values) {
  const frit_stage_t *stage = point->stage;
  if (node->region != stage->body) {
    for (int i = 0; i < stage->captured_count; i++)
      if (stage->captured[i] == node)
        return frit_point_value(point,
                                stage->formulas[stage->formula_count - stage->captured_count + i]);
    return frit_point_value(point, node);
  }
  if (node->kind == FRIT_NODE_PARAMETER) return arguments[node->number];
  void **place = place_of(point->scope->job, values, node);
  if (*place) return *place;
  frit_value_t operands[3];
  for (int i = 0; i < node->operand_count; i++)
    operands[i] = apply(point, node->operands[i], arguments, values);
  return *place = frit_loop_map(point->scope->loop, node->op, node->dtype, operands);
}

frit_value_t frit_point_body_value(frit_point_t *point, frit_node_t *node,
                                   const frit_value_t *arguments) {
  return apply(point, node, arguments, &(frit_table_t){0});
}

void frit_point_combine(frit_point_t *point, frit_value_t *accumulated, const frit_value_t *terms) {
  int count = point->stage->count;
  frit_value_t *arguments = FRIT_NEW(point->scope->job, frit_value_t, 2 * count);
  for (int i = 0; i < count; i++) {
    arguments[i] = accumulated[i];
    arguments[count + i] = terms[i];
  }
  frit_table_t values = {0};
  for (int i = 0; i < count; i++)
    accumulated[i] = frit_loop_splat(
        point->scope->loop, apply(point, point->stage->body->results[i], arguments, &values),
        FRIT_MAX(frit_loop_type_of(arguments[i]).lanes, frit_loop_type_of(terms[i]).lanes));
}
