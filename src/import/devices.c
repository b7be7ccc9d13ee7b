// Collectives and sharding, which on one device leave values as they are.
#include "import/rules.h"

// How many devices a list names, all of which must be device 0.
static int named_devices(frit_step_t *step, const char *name) {
  const frit_mlir_attribute_t *list = frit_step_attribute(step, name);
  if (!list || list->kind != FRIT_MLIR_ELEMENTS) return 0;
  int count = frit_step_length(step, name);
  bool is_alone = count <= 2;
  for (int i = 0; is_alone && i < count; i++)
    is_alone = frit_step_list(step, name, count)[i]->number <= 0;
  FRIT_SUPPORT(step, is_alone, "%s names several devices, but only one is supported", name);
  return count;
}

void frit_import_collective(frit_step_t *step) {
  named_devices(step, "replica_groups");
  frit_import_identity(step);
}

// A device that nothing is sent to gets zeros.
void frit_import_permute(frit_step_t *step) {
  frit_graph_t *graph = step->graph;
  frit_node_t *node = step->operands[0].node;
  step->results[0].node = named_devices(step, "source_target_pairs") ? node : INTEGER(node, 0);
}

void frit_import_device_id(frit_step_t *step) {
  step->results[0].node = frit_graph_splat(step->graph, FRIT_U32, RANK_0, 0);
}

void frit_import_annotation(frit_step_t *step) { (void)step; }

// An op that only groups others, which its one region holds.
void frit_import_group(frit_step_t *step) {
  step->results = frit_step_run(step, &step->op->regions[0], step->count, step->operands,
                                step->op->result_count);
}
