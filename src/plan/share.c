// Finds the hoisted buffers that hold the same, such as one weight packed for two functions.
//
// Each function has its own graph, so a buffer is known by a hash of how it is computed, down to
// the names of parameters and the elements of constants. At load each buffer is written once.
#include "plan/share.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { ALIGNMENT = 64 };

typedef unsigned __int128 hash_t;

// By id, with 0 for those that are not known yet.
typedef struct hashes {
  hash_t *nodes, *indices;
} hashes_t;

static hash_t hash_bytes(const void *bytes, size_t length) {
  XXH128_hash_t hash = XXH3_128bits(bytes, length);
  return (hash_t)hash.high64 << 64 | hash.low64;
}

#define HASH(...) hash_bytes((hash_t[]){__VA_ARGS__}, sizeof((hash_t[]){__VA_ARGS__}))

static hash_t hash_node(hashes_t *known, const frit_node_t *node);

// Operands that commute are in the order of their ids, which differs between graphs. So each is
// hashed with its role, and those hashes are added.
static hash_t hash_index(hashes_t *known, frit_index_t index) {
  if (known->indices[index->id]) return known->indices[index->id];
  bool is_ordered = index->kind == FRIT_INDEX_DIVIDE || index->kind == FRIT_INDEX_MODULO;
  hash_t sum = index->kind == FRIT_INDEX_DATA ? hash_node(known, index->data) : 0;
  for (int i = 0; i < index->operand_count; i++)
    sum += HASH(index->kind == FRIT_INDEX_SUM ? index->factors[i] : i * is_ordered,
                hash_index(known, index->operands[i]));
  return known->indices[index->id] = HASH(index->kind, index->number, sum);
}

static hash_t hash_list(hashes_t *known, int count, const frit_index_t *indices, bool is_ordered) {
  hash_t sum = 0;
  for (int i = 0; i < count; i++) sum += HASH(i * is_ordered, hash_index(known, indices[i]));
  return sum;
}

static hash_t hash_shape(hashes_t *known, frit_shape_t shape) {
  return hash_list(known, shape.rank, shape.dims, true);
}

static hash_t hash_access(hashes_t *known, frit_access_t access) {
  return HASH(hash_shape(known, access.domain), hash_list(known, access.rank, access.at, true),
              hash_list(known, access.guard_count, access.guards, false));
}

static hash_t hash_nodes(hashes_t *known, int count, frit_node_t *const *nodes, bool is_ordered) {
  hash_t sum = 0;
  for (int i = 0; i < count; i++) sum += HASH(i * is_ordered, hash_node(known, nodes[i]));
  return sum;
}

// Any kind of node may turn up, since a combiner uses those of the graph as they were.
static hash_t hash_node(hashes_t *known, const frit_node_t *node) {
  if (known->nodes[node->id]) return known->nodes[node->id];
  bool commutes =
      node->kind == FRIT_NODE_MAP && frit_op_info(node->op)->traits & FRIT_TRAIT_COMMUTES;
  hash_t hash = hash_nodes(known, node->operand_count, node->operands, !commutes);
  for (int i = 0; i < node->region_count; i++)
    hash = HASH(hash,
                hash_nodes(known, node->regions[i]->result_count, node->regions[i]->results, true));
  if (node->elements)
    hash = hash_bytes(node->elements,
                      (size_t)frit_plan_size(node->shape) * frit_dtype_size(node->dtype));
  return known->nodes[node->id] =
             HASH(node->kind, node->dtype, hash_shape(known, node->shape), node->op, node->axis,
                  node->number, node->scalar, hash_access(known, node->access), hash);
}

// Sets the hashes of the outputs' leaves.
static void hash_stage(hashes_t *known, const frit_stage_t *stage) {
  FRIT_EACH_READ(read, stage) {
    const frit_buffer_t *buffer = read->buffer;
    if (buffer->constant) known->nodes[buffer->leaf->id] = hash_node(known, buffer->constant);
  }
  const frit_region_t *body = stage->body;
  hash_t hash = HASH(stage->kind, hash_shape(known, stage->domain), stage->kept_rank,
                     stage->ordered_axis, stage->dot, stage->height, stage->panel, stage->run,
                     stage->span, stage->merged, hash_access(known, stage->target),
                     body ? hash_nodes(known, body->result_count, body->results, true) : 0,
                     hash_nodes(known, stage->formula_count, stage->formulas, true));
  for (int i = 0; i < stage->count; i++) {
    const frit_buffer_t *output = stage->outputs[i];
    known->nodes[output->leaf->id] = HASH(hash, i, output->dtype, hash_shape(known, output->shape));
  }
}

// For each of the plan's buffers, the first in the arena that holds the same, if it is a global.
static frit_buffer_t **find_firsts(const frit_plan_t *plan, const frit_signature_t *signature,
                                   frit_shared_arena_t *arena) {
  frit_job_t *job = plan->graph->job;
  hashes_t known = {FRIT_NEW(job, hash_t, plan->graph->nodes.count),
                    FRIT_NEW(job, hash_t, plan->graph->index_count)};
  for (int i = 0; i < signature->weight_count; i++) {
    const char *name = signature->weights[i].parameter;
    const frit_node_t *node = plan->function->arguments.items[signature->weights[i].position].node;
    known.nodes[node->id] =
        HASH(node->dtype, hash_shape(&known, node->shape), hash_bytes(name, strlen(name)));
  }
  frit_buffer_t **firsts = FRIT_NEW(job, frit_buffer_t *, plan->buffers.count);
  for (int s = 0; s < plan->load->steps.count; s++) {
    const frit_step_t *step = plan->load->steps.items[s];
    FRIT_ASSERT(job, step->kind == FRIT_STEP_DISPATCH);
    for (int i = 0; i < step->dispatch.stage_count; i++)
      hash_stage(&known, step->dispatch.stages[i]);
    for (int i = 0; i < step->outputs.count; i++) {
      frit_buffer_t *buffer = step->outputs.items[i];
      if (buffer->home != FRIT_HOME_GLOBAL) continue;
      hash_t hash = known.nodes[buffer->leaf->id];
      FRIT_ASSERT(job, hash);
      void **first = frit_table_place(job, &arena->buffers, &hash, sizeof hash);
      firsts[buffer->id] = *first = *first ? *first : buffer;
    }
  }
  return firsts;
}

// A step stays if it makes a new global, or an intermediate for one that stays. All its outputs
// then get their own places, so that nothing is written twice.
static void remove_steps(frit_plan_t *plan, frit_buffer_t **firsts) {
  bool *is_read = FRIT_NEW(plan->graph->job, bool, plan->buffers.count);
  frit_step_t **steps = plan->load->steps.items;
  for (int s = plan->load->steps.count - 1; s >= 0; s--) {
    frit_step_t *step = steps[s];
    bool stays = false;
    for (int i = 0; i < step->outputs.count; i++) {
      const frit_buffer_t *buffer = step->outputs.items[i];
      stays |= firsts[buffer->id] ? firsts[buffer->id] == buffer : is_read[buffer->id];
    }
    if (!stays) step->position = -1;
    for (int i = 0; stays && i < step->outputs.count; i++)
      firsts[step->outputs.items[i]->id] = step->outputs.items[i];
    for (int i = 0; stays && i < step->dispatch.stage_count; i++)
      for (int j = 0; j < step->dispatch.stages[i]->reads.count; j++)
        is_read[step->dispatch.stages[i]->reads.items[j].buffer->id] = true;
  }
  int count = 0;
  for (int s = 0; s < plan->load->steps.count; s++)
    if (steps[s]->position >= 0) steps[count++] = steps[s];
  plan->load->steps.count = count;
}

void frit_plan_share(frit_plan_t *plan, const frit_signature_t *signature,
                     frit_shared_arena_t *arena) {
  frit_graph_t *graph = plan->graph;
  int64_t start = arena->bytes;
  if (!frit_index_is_constant(plan->global_bytes) || plan->global_bytes->number > INT64_MAX - start)
    frit_fail(graph->job, FRIT_UNSUPPORTED, "the constants need more memory than can be addressed");
  frit_buffer_t **firsts = find_firsts(plan, signature, arena);
  remove_steps(plan, firsts);
  for (int i = 0; i < plan->buffers.count; i++) {
    frit_buffer_t *buffer = plan->buffers.items[i];
    if (buffer->home != FRIT_HOME_GLOBAL || firsts[i] != buffer) continue;
    buffer->offset = frit_index_constant(graph, arena->bytes);
    arena->bytes +=
        frit_shape_elements(graph, buffer->shape)->number * (int64_t)frit_dtype_size(buffer->dtype);
    arena->bytes += -arena->bytes & (ALIGNMENT - 1);
  }
  for (int i = 0; i < plan->buffers.count; i++)
    if (plan->buffers.items[i]->home == FRIT_HOME_GLOBAL)
      plan->buffers.items[i]->offset = frit_index_constant(graph, firsts[i]->offset->number);
  plan->global_bytes = frit_index_constant(graph, arena->bytes - start);
}
