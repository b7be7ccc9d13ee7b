// A GPU's scans, scatters and sorts, whose points depend on one another.
#include "lower/gpu.h"

// Has one thread visit, in order, all the points that are not parallel.
static void walk(const frit_deal_t *deal, const frit_point_t *first, int count,
                 frit_value_t *carried, void (*visit)(frit_point_t *, frit_value_t *)) {
  frit_scope_t *scope = first->scope;
  const frit_stage_t *stage = first->stage;
  frit_deal_t rest =
      frit_deal(first, &deal->box, (FRIT_AXIS(stage->domain.rank) - 1) & ~stage->parallel);
  frit_point_t point = *first;
  frit_deal_move(&rest, &point,
                 frit_loop_begin_for(scope->loop, INTEGER(0), rest.count, 1, count, carried),
                 false);
  visit(&point, carried);
  frit_loop_end_for(scope->loop, carried);
}

static void scan_line(const frit_deal_t *deal, frit_point_t *point) {
  int count = point->stage->count;
  walk(deal, point, count, frit_point_values(point, count, point->lanes), frit_scan_point);
}

void frit_gpu_scan(frit_point_t *origin, const frit_box_t *box) {
  frit_deal_out(origin, box, scan_line);
}

static void scatter_point(frit_point_t *point, frit_value_t *carried) {
  (void)carried;
  frit_scatter_point(point);
}

static void scatter_line(const frit_deal_t *deal, frit_point_t *point) {
  walk(deal, point, 0, NULL, scatter_point);
}

void frit_gpu_scatter(frit_point_t *origin, const frit_box_t *box) {
  frit_deal_out(origin, box, scatter_line);
}

void frit_gpu_sort(frit_point_t *origin, const frit_box_t *box) {
  (void)box;
  frit_fail(origin->scope->job, FRIT_UNSUPPORTED, "there is no sort for GPUs yet");
}
