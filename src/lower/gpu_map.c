// A GPU's map stages. A thread takes a point, a vector, or a square of vectors, in which it turns
// the reads that lie across the lanes.
#include "lower/gpu.h"

static frit_point_t stepped(const frit_point_t *point, int axis, int offset) {
  frit_coordinate_t at = point->at[axis];
  at.offset = offset;
  return frit_point_moved(point, axis, at);
}

void frit_gpu_map(frit_point_t *origin, const frit_box_t *box) {
  const frit_stage_t *stage = origin->stage;
  frit_scope_t *scope = origin->scope;
  frit_deal_t deal = frit_deal_begin(origin, box);
  int turned = deal.turned_axis, size = turned < 0 ? 1 : deal.lanes;
  frit_point_t *rows = FRIT_NEW(scope->job, frit_point_t, size);
  for (int i = 0; i < size; i++) rows[i] = turned < 0 ? *origin : stepped(origin, turned, i);
  for (int r = 0; turned >= 0 && r < stage->reads.count; r++) {
    const frit_read_t *read = &stage->reads.items[r];
    if (!frit_read_is_transposed(scope->plan, read, stage->lane_axis, turned)) continue;
    frit_value_t square[FRIT_LOOP_MAX_LANES];
    for (int i = 0; i < size; i++) {
      frit_point_t first = stepped(origin, stage->lane_axis, i);
      frit_point_t column = frit_point_widened(&first, turned, size, NULL);
      square[i] = frit_point_read(&column, read);
    }
    frit_transpose(scope->loop, square, size);
    for (int i = 0; i < size; i++) frit_point_assume(&rows[i], read->node, square[i]);
  }
  for (int i = 0; i < size; i++) frit_map_point(&rows[i]);
  frit_deal_end(&deal, scope->loop);
}
