// Shares control flow out between the host and a GPU.
//
// A loop whose turns do little is resident: all of it is one kernel of one workgroup. The host runs
// any other, and keeps the scalars that need nothing from the device, such as its counter.
#include <math.h>

#include "plan/gpu.h"

enum {
  // The points that one workgroup computes in the time of a turn's launches, and of each more.
  TURN_POINTS = 1 << 16,
  STAGE_POINTS = 1 << 15,
  SORT_STEPS = 64,  // for each element
  MAX_RESIDENT_NODES = 8192,
  MAX_SWEEPS = 8,  // a carry that is wrongly kept on the host only costs a download
};

typedef struct load {
  double points, stages, nodes;
  double buffers;  // that a kernel would take as arguments, roughly
  double turns;    // that the data could make one thread take
  bool needs_host;
} load_t;

// `readers` has the region that last used each node.
static void weigh(frit_planner_t *planner, const frit_node_t *node, const frit_region_t **readers,
                  load_t *load) {
  const frit_facts_t *facts = frit_facts(planner, node);
  frit_shape_t shape = node->shape;
  bool is_stage = facts->is_stored || facts->form != FRIT_FORM_INLINE;
  load->nodes++;
  load->buffers += node->kind == FRIT_NODE_PARAMETER || (is_stage && !frit_shape_is_tiny(shape));
  for (int i = 0; i < node->operand_count; i++) {
    const frit_node_t *operand = node->operands[i];
    bool is_splat = operand->kind == FRIT_NODE_CONSTANT && !operand->elements;
    load->buffers +=
        operand->region != node->region && readers[operand->id] != node->region && !is_splat;
    readers[operand->id] = node->region;
  }
  load->needs_host |= node->kind == FRIT_NODE_EFFECT || facts->attention;
  if (node->kind == FRIT_NODE_WHILE) load->turns = INFINITY;
  if (node->kind == FRIT_NODE_REDUCE || node->kind == FRIT_NODE_SORT)
    shape = node->operands[0]->shape;
  else if (node->kind == FRIT_NODE_SCATTER && facts->form == FRIT_FORM_STAGE)
    shape = node->access.domain;
  else if (node->kind != FRIT_NODE_MAP && node->kind != FRIT_NODE_SCAN &&
           node->kind != FRIT_NODE_JOIN && node->kind != FRIT_NODE_SCATTER &&
           !(node->kind == FRIT_NODE_VIEW && facts->is_stored))
    return;
  load->needs_host |= !frit_index_is_constant(frit_shape_elements(planner->graph, shape));
  load->points += frit_plan_size(shape) * (node->kind == FRIT_NODE_SORT ? SORT_STEPS : 1);
  load->stages += is_stage;
  if (node->kind == FRIT_NODE_SCATTER && facts->form == FRIT_FORM_STAGE &&
      frit_independent_axes(planner->graph, node->access) != FRIT_AXES(shape.rank))
    load->turns += frit_plan_size(shape);
}

static void add_load(load_t *to, load_t from) {
  *to = (load_t){to->points + from.points, to->stages + from.stages,
                 to->nodes + from.nodes,   to->buffers + from.buffers,
                 to->turns + from.turns,   to->needs_host || from.needs_host};
}

static void find_resident_loops(frit_planner_t *planner) {
  const frit_graph_t *graph = planner->graph;
  int most_turns = planner->plan->processor->most_turns;
  load_t *loads = FRIT_NEW(planner->job, load_t, graph->region_count);
  const frit_region_t **readers = FRIT_NEW(planner->job, const frit_region_t *, graph->nodes.count);
  for (int id = 0, count = graph->nodes.count; id < count; id++) {
    const frit_node_t *node = graph->nodes.items[id];
    frit_facts_t *facts = frit_facts(planner, node);
    if (!facts->is_live || !node->region) continue;
    load_t load = {0};
    for (int r = 0; r < node->region_count; r++) add_load(&load, loads[node->regions[r]->id]);
    facts->is_resident = node->kind == FRIT_NODE_WHILE && !load.needs_host &&
                         !(most_turns && 2 * load.turns > most_turns) &&
                         load.nodes <= MAX_RESIDENT_NODES && load.buffers <= FRIT_GPU_MAX_BUFFERS &&
                         load.points <= TURN_POINTS + STAGE_POINTS * load.stages;
    load.needs_host |= node->kind == FRIT_NODE_WHILE && !facts->is_resident;
    weigh(planner, node, readers, &load);
    add_load(&loads[node->region->id], load);
  }
}

static bool is_scalar(frit_shape_t shape) {
  return frit_shape_is_tiny(shape) && frit_plan_size(shape) == 1;
}

// Returns whether it has found that a carry needs the device.
static bool sweep(frit_planner_t *planner) {
  bool changed = false;
  for (int id = 0; id < planner->graph->nodes.count; id++) {
    const frit_node_t *node = planner->graph->nodes.items[id];
    frit_facts_t *facts = frit_facts(planner, node);
    if (node->kind == FRIT_NODE_WHILE) {
      for (int i = 0; i < node->result_count; i++) {
        if (!frit_facts(planner, node->regions[1]->results[i])->needs_device) continue;
        changed |= !frit_facts(planner, node->regions[1]->parameters.items[i])->needs_device;
        frit_facts(planner, node->regions[1]->parameters.items[i])->needs_device = true;
      }
      continue;
    }
    bool is_pure = node->kind == FRIT_NODE_MAP || node->kind == FRIT_NODE_VIEW ||
                   node->kind == FRIT_NODE_INDEX ||
                   (node->kind == FRIT_NODE_CONSTANT && !node->elements) ||
                   (node->kind == FRIT_NODE_PARAMETER && node->region->repeats);
    facts->needs_device |= !is_pure || !is_scalar(node->shape);
    for (int i = 0; i < node->operand_count; i++)
      facts->needs_device |= frit_facts(planner, node->operands[i])->needs_device;
  }
  return changed;
}

void frit_gpu_decide_control(frit_planner_t *planner) {
  if (planner->optimizes) find_resident_loops(planner);
  for (int i = 0; i < MAX_SWEEPS && sweep(planner); i++) continue;
}

bool frit_gpu_host_computes(const frit_plan_t *plan, const frit_stage_t *stage,
                            const frit_block_t *block) {
  // A loop's bound is worth fetching once, since its condition would be fetched in each turn.
  bool is_condition = block->owner && block->owner->kind == FRIT_STEP_WHILE &&
                      block->owner->blocks.items[0] == block;
  FRIT_EACH_READ(read, stage) {
    const frit_buffer_t *buffer = read->buffer;
    bool is_bound = is_condition && buffer->block != block && is_scalar(buffer->shape);
    if (!(buffer->is_value || is_bound) || !frit_index_equals(frit_read_address(plan, read), 0))
      return false;
  }
  return stage->kind == FRIT_STAGE_MAP && is_scalar(stage->domain) && block != plan->load;
}
