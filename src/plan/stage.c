// Facts about buffers and stages, which planning and lowering both ask for.
#include <string.h>

#include "plan/planner.h"

double frit_plan_extent(frit_index_t size) {
  return (double)FRIT_MAX(0, frit_index_estimate(size, FRIT_PLAN_ASSUMED_SIZE));
}

double frit_plan_elements(frit_shape_t shape, uint64_t axes) {
  double elements = 1;
  for (int axis = 0; axis < shape.rank; axis++) {
    frit_index_t size = shape.dims[axis];
    // Only a constant size may count as empty.
    if (axes & FRIT_AXIS(axis))
      elements *= FRIT_MAX(!frit_index_is_constant(size), frit_plan_extent(size));
  }
  return elements;
}

bool frit_shape_is_tiny(frit_shape_t shape) {
  for (int axis = 0; axis < shape.rank; axis++)
    if (!frit_index_is_constant(shape.dims[axis]) || shape.dims[axis]->number > FRIT_PLAN_TINY_ROW)
      return false;
  return frit_plan_size(shape) <= FRIT_PLAN_TINY;
}

frit_buffer_t *frit_buffer_create(frit_planner_t *planner, frit_block_t *block, frit_dtype_t dtype,
                                  frit_shape_t shape) {
  frit_buffer_t *buffer = FRIT_NEW(planner->job, frit_buffer_t, 1);
  int id = planner->plan->buffers.count;
  shape = frit_shape(planner->graph, shape.rank, shape.dims);
  *buffer =
      (frit_buffer_t){.id = id, .dtype = dtype, .shape = shape, .held = shape, .block = block};
  buffer->leaf = frit_graph_leaf(planner->graph, FRIT_NODE_BUFFER, id, dtype, shape);
  FRIT_PUSH(planner->job, planner->plan->buffers, buffer);
  return buffer;
}

frit_buffer_t *frit_buffer_owner(frit_buffer_t *buffer) {
  for (; buffer->owner; buffer = buffer->owner)
    if (buffer->owner->owner) buffer->owner = buffer->owner->owner;
  return buffer;
}

frit_step_t *frit_step_owner(frit_step_t *step) {
  while (step->merged) step = step->merged;
  return step;
}

void frit_buffer_use(frit_planner_t *planner, frit_buffer_t *buffer, frit_step_t *step) {
  while (step && step->block != buffer->block) step = step->block->owner;
  if (!step)
    buffer->is_exported = true;
  else if (!buffer->users.count || buffer->users.items[buffer->users.count - 1] != step)
    FRIT_PUSH(planner->job, buffer->users, step);
}

frit_index_t frit_buffer_address(const frit_plan_t *plan, const frit_buffer_t *buffer,
                                 const frit_index_t *at) {
  frit_index_t key[2 * FRIT_GRAPH_MAX_RANK];
  int rank = buffer->held.rank;
  if (rank <= 1) return rank ? at[0] : frit_index_constant(plan->graph, 0);
  for (int i = 0; i < rank; i++) {
    key[i] = buffer->held.dims[i];
    key[rank + i] = at[i];
  }
  void **known = frit_table_place(plan->graph->job, plan->addresses, key,
                                  2 * (size_t)rank * sizeof(frit_index_t));
  if (*known) return *known;
  // Not frit_shape_flatten, which may count on `at` being within the shape.
  frit_index_t address = frit_index_constant(plan->graph, 0);
  for (int i = 0; i < rank; i++)
    address = frit_index_add(plan->graph, frit_index_mul(plan->graph, address, key[i]), at[i]);
  return *known = (void *)address;
}

bool frit_formula_read(const frit_plan_t *plan, frit_node_t *node, frit_read_t *out_read) {
  if (node->kind == FRIT_NODE_VIEW) {
    *out_read = (frit_read_t){node, plan->buffers.items[node->operands[0]->number], node->access};
  } else if (node->kind == FRIT_NODE_BUFFER) {
    frit_access_t all = {node->shape, node->shape.rank,
                         frit_shape_variables(plan->graph, node->shape)};
    *out_read = (frit_read_t){node, plan->buffers.items[node->number], all};
  } else {
    return false;
  }
  return true;
}

frit_index_t frit_formula_guard(const frit_node_t *node) {
  if (!frit_node_applies(node, FRIT_OP_LE)) return NULL;
  const frit_node_t *value = node->operands[1];
  bool matches = frit_node_is_blank(node->operands[0]) && value->kind == FRIT_NODE_INDEX &&
                 value->dtype == FRIT_I64;
  return matches ? value->access.at[0] : NULL;
}

frit_index_t frit_read_address(const frit_plan_t *plan, const frit_read_t *read) {
  return frit_buffer_address(plan, read->buffer, read->access.at);
}

frit_index_t frit_read_stride(const frit_plan_t *plan, const frit_read_t *read, int axis) {
  return frit_index_stride(plan->graph, frit_read_address(plan, read), axis);
}

bool frit_read_is_transposed(const frit_plan_t *plan, const frit_read_t *read, int lane_axis,
                             int other_axis) {
  frit_index_t along = frit_read_stride(plan, read, lane_axis);
  frit_index_t across = frit_read_stride(plan, read, other_axis);
  if (along && frit_index_is_constant(along) && along->number >= -1 && along->number <= 4)
    return false;
  return frit_stride_is_one(across) && frit_plan_extent(read->access.domain.dims[other_axis]) > 4;
}

bool frit_stage_sums_floats(const frit_stage_t *stage) {
  return frit_dtype_is_float(stage->formulas[0]->dtype) && frit_combiner_adds(stage->body);
}

bool frit_stage_reorders(const frit_stage_t *stage) {
  bool keeps_order = frit_dtype_is_float(stage->formulas[0]->dtype) &&
                     frit_plan_elements(stage->domain, ~stage->parallel) <= 16;
  return frit_region_reorders(stage->body) && !keeps_order;
}

frit_index_t frit_stage_address(const frit_plan_t *plan, const frit_stage_t *stage, int output) {
  const frit_index_t *at =
      stage->target.at ? stage->target.at : frit_shape_variables(plan->graph, stage->domain);
  if (stage->outputs) return frit_buffer_address(plan, stage->outputs[output], at);
  frit_buffer_t planned = {.held = {stage->kept_rank, stage->domain.dims}};
  return frit_buffer_address(plan, &planned, at);
}

int frit_stage_square(const frit_plan_t *plan, const frit_stage_t *stage) {
  if (stage->kind == FRIT_STAGE_MAP) return stage->lanes;
  return FRIT_MIN(stage->lanes, plan->processor->vector_bytes /
                                    (int)FRIT_MAX(4, frit_dtype_size(stage->formulas[0]->dtype)));
}

bool frit_stage_interleaves(const frit_plan_t *plan, const frit_stage_t *stage, int axis) {
  if (!frit_stage_is_stack(stage) || stage->ordered_axis != stage->domain.rank - 1 ||
      stage->formula_count > FRIT_PLAN_MAX_INTERLEAVE)
    return false;
  frit_index_t stride = frit_index_stride(plan->graph, frit_stage_address(plan, stage, 0), axis);
  return stride && frit_index_equals(stride, stage->formula_count);
}

static bool runs_on(const frit_plan_t *plan, frit_index_t address, frit_shape_t domain, int axis) {
  frit_index_t outer = frit_index_stride(plan->graph, address, axis);
  frit_index_t inner = frit_index_stride(plan->graph, address, axis + 1);
  return outer && inner && outer == frit_index_mul(plan->graph, inner, domain.dims[axis + 1]);
}

bool frit_stage_axes_merge(const frit_plan_t *plan, const frit_stage_t *stage, int axis) {
  uint64_t both = FRIT_AXIS(axis) | FRIT_AXIS(axis + 1);
  if (axis + 1 == stage->kept_rank || stage->kind == FRIT_STAGE_SCATTER) return false;
  if (((stage->parallel & both) != 0) != ((stage->parallel & both) == both)) return false;
  for (int i = 0; i < stage->indices.count; i++)
    if (stage->indices.items[i]->variables & both) return false;
  FRIT_EACH_READ(read, stage)
    if (!runs_on(plan, frit_read_address(plan, read), stage->domain, axis)) return false;
  for (int i = 0; i < (stage->outputs ? stage->count : 1); i++)
    if (!runs_on(plan, frit_stage_address(plan, stage, i), stage->domain, axis)) return false;
  return true;
}

typedef struct survey {
  frit_planner_t *planner;
  frit_stage_t *stage;
  frit_table_t seen;
} survey_t;

static void survey_node(survey_t *survey, frit_node_t *node) {
  frit_job_t *job = survey->planner->job;
  frit_stage_t *stage = survey->stage;
  void **seen = frit_table_place(job, &survey->seen, &node->id, sizeof node->id);
  if (*seen) return;
  *seen = node;
  frit_read_t read;
  if (frit_formula_read(survey->planner->plan, node, &read)) {
    FRIT_PUSH(job, stage->reads, read);
    for (int i = 0; i < read.access.guard_count; i++) {
      FRIT_PUSH(job, stage->indices, read.access.guards[i]);
      FRIT_PUSH(job, stage->guards, read.access.guards[i]);
    }
  } else if (node->kind == FRIT_NODE_INDEX) {
    FRIT_PUSH(job, stage->indices, node->access.at[0]);
  } else if (node->kind == FRIT_NODE_MAP) {
    stage->operations += frit_op_info(node->op)->cost;
    if (frit_formula_guard(node)) FRIT_PUSH(job, stage->guards, frit_formula_guard(node));
  }
  for (int i = node->kind == FRIT_NODE_VIEW; i < node->operand_count; i++)
    survey_node(survey, node->operands[i]);
}

static void survey_data(survey_t *survey, frit_index_t index) {
  if (index->kind == FRIT_INDEX_DATA) survey_node(survey, index->data);
  for (int i = 0; index->has_data && i < index->operand_count; i++)
    survey_data(survey, index->operands[i]);
}

void frit_stage_survey(frit_planner_t *planner, frit_stage_t *stage) {
  survey_t survey = {.planner = planner, .stage = stage};
  // Afresh, since a copy of the stage may share the old lists.
  memset(&stage->reads, 0, sizeof stage->reads);
  memset(&stage->indices, 0, sizeof stage->indices);
  memset(&stage->guards, 0, sizeof stage->guards);
  stage->operations = stage->body ? 2 * stage->count - 1 : 0;
  for (int i = 0; i < stage->formula_count; i++) survey_node(&survey, stage->formulas[i]);
  for (int i = 0; i < stage->target.rank; i++) survey_data(&survey, stage->target.at[i]);
  for (int i = 0; i < stage->target.guard_count; i++) survey_data(&survey, stage->target.guards[i]);
}

frit_stage_t frit_stage_of(frit_planner_t *planner, frit_node_t *formula) {
  frit_stage_t stage = {.formula_count = 1,
                        .formulas = FRIT_COPY(planner->job, frit_node_t *, &formula, 1)};
  frit_stage_survey(planner, &stage);
  return stage;
}

frit_buffer_t *frit_stage_copied(const frit_plan_t *plan, const frit_stage_t *stage) {
  frit_read_t read;
  frit_graph_t *graph = plan->graph;
  bool copies =
      frit_formula_read(plan, stage->formulas[0], &read) && !read.access.guard_count &&
      frit_read_address(plan, &read) == frit_stage_address(plan, stage, 0) &&
      frit_shape_elements(graph, read.buffer->shape) == frit_shape_elements(graph, stage->domain);
  return copies ? read.buffer : NULL;
}
