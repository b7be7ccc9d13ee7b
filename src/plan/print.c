// Prints a plan, for `frit inspect`.
#include <inttypes.h>

#include "plan/plan.h"

// To the `text` that is at hand, from the job of the `plan`.
#define PRINT(...) frit_text_print(plan->graph->job, text, __VA_ARGS__)

static const char *stage_name(const frit_stage_t *stage) {
  static const char *const NAMES[] = {"map", "reduce", "contract", "scan", "scatter", "sort"};
  if (stage->scores) return "attention";
  return stage->is_pack ? "pack" : stage->is_copy ? "copy" : NAMES[stage->kind];
}

const char *frit_dispatch_describe(const frit_plan_t *plan, const frit_dispatch_t *dispatch) {
  frit_job_t *job = plan->graph->job;
  frit_text_t *text = &(frit_text_t){0};
  for (int s = 0; s < dispatch->stage_count; s++)
    PRINT("%s%s", s ? " + " : "", stage_name(dispatch->stages[s]));
  const frit_buffer_t *last = dispatch->stages[dispatch->stage_count - 1]->outputs[0];
  PRINT(" -> ");
  frit_shape_print(job, text, last->shape, last->dtype);
  return text->bytes;
}

const char *frit_dispatch_workload(const frit_plan_t *plan, const frit_dispatch_t *dispatch) {
  frit_graph_t *graph = plan->graph;
  frit_text_t *text = &(frit_text_t){0};
  for (int g = 0; g < dispatch->rank; g++) {
    frit_index_t tiles = frit_grid_tiles(graph, &dispatch->grid[g]);
    bool is_plain = !tiles->operand_count;
    PRINT("%s%s", g ? "x" : "", is_plain ? "" : "(");
    frit_index_print(graph->job, text, tiles);
    PRINT("%s", is_plain ? "" : ")");
  }
  return dispatch->rank ? text->bytes : "1";
}

static void print_buffer(const frit_plan_t *plan, frit_text_t *text, frit_buffer_t *buffer) {
  static const char *const HOMES[] = {"workspace", "global",   "scratch", "argument",
                                      "result",    "constant", "carry",   "nowhere"};
  PRINT("%s%d", HOMES[frit_buffer_owner(buffer)->home], frit_buffer_owner(buffer)->id);
}

static void print_stage(const frit_plan_t *plan, frit_text_t *text, const frit_dispatch_t *dispatch,
                        int place, int indent) {
  frit_job_t *job = plan->graph->job;
  const frit_stage_t *stage = dispatch->stages[place];
  PRINT("%*s", indent, "");
  for (int i = 0; i < stage->count; i++) {
    print_buffer(plan, text, stage->outputs[i]);
    PRINT(" ");
  }
  PRINT("= %s [", stage_name(stage));
  for (int axis = 0; axis < stage->domain.rank; axis++) {
    PRINT("%s", axis == stage->kept_rank ? " | " : axis ? ", " : "");
    frit_index_print(job, text, stage->domain.dims[axis]);
    for (int g = 0; g < dispatch->rank; g++)
      if (dispatch->grid[g].shares[place].axis == axis)
        PRINT(" by %" PRId64, dispatch->grid[g].tile * dispatch->grid[g].shares[place].scale);
    if (axis == stage->lane_axis && !stage->is_unrolled)
      PRINT(" in %d lanes", stage->panel ? stage->panel : stage->lanes);
    if (axis == stage->transposed_axis) PRINT(" turned");
  }
  PRINT("], %d operations, reading", stage->operations);
  FRIT_EACH_READ(read, stage) {
    PRINT(" ");
    print_buffer(plan, text, read->buffer);
    PRINT("[");
    frit_index_print(job, text, frit_read_address(plan, read));
    PRINT("]%s", read->access.guard_count ? "?" : "");
  }
  PRINT("\n");
}

static void print_block(const frit_plan_t *plan, frit_text_t *text, const char *title,
                        const frit_block_t *block, int indent) {
  frit_job_t *job = plan->graph->job;
  PRINT("%*s%s:\n", indent, "", title);
  indent += 2;
  for (int s = 0; s < block->steps.count; s++) {
    const frit_step_t *step = block->steps.items[s];
    const frit_dispatch_t *dispatch = &step->dispatch;
    for (int i = 0; i < step->blocks.count; i++)
      print_block(plan, text,
                  step->kind == FRIT_STEP_CASE         ? frit_format(job, "case %d", i)
                  : i                                  ? "do"
                  : step->blocks.items[0]->is_resident ? "while, in one kernel"
                                                       : "while",
                  step->blocks.items[i], indent);
    if (step->kind == FRIT_STEP_EFFECT)
      PRINT("%*shost call of @%s\n", indent, "",
            plan->function->effects.items[step->effect].target);
    if (!dispatch->stage_count) continue;
    if (step->origin->is_unrolled)
      PRINT("%*s%s\n", indent, "", block->is_resident ? "in registers" : "on the host");
    else
      PRINT("%*sdispatch of %s tiles, about %.0f cycles\n", indent, "",
            frit_dispatch_workload(plan, dispatch), dispatch->cycles);
    for (int i = 0; i < dispatch->stage_count; i++)
      print_stage(plan, text, dispatch, i, indent + 2);
  }
}

void frit_plan_print(const frit_plan_t *plan, frit_text_t *text) {
  print_block(plan, text, "load", plan->load, 0);
  print_block(plan, text, "call", plan->call, 0);
}
