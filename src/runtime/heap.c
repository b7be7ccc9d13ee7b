// An allocation takes the smallest hole that fits, and freed neighbours merge. Each block has a
// last step that is never handed out, so holes of two blocks cannot touch. Free blocks are kept
// until one that is larger is needed.
#include "runtime/heap.h"

#include "runtime/report.h"

enum { BLOCK_BYTES = 16 << 20 };

typedef struct span {
  uint64_t address, bytes;
} span_t;

static span_t *first(const frit_spans_t *spans) { return (span_t *)spans->memory.bytes; }

static span_t *end(const frit_spans_t *spans) { return first(spans) + spans->count; }

static void add(frit_spans_t *spans, span_t span) { first(spans)[spans->count++] = span; }

static void take_out(frit_spans_t *spans, span_t *span) { *span = first(spans)[--spans->count]; }

static span_t *starting_at(const frit_spans_t *spans, uint64_t address) {
  for (size_t i = 0; i < spans->count; i++)
    if (first(spans)[i].address == address) return &first(spans)[i];
  return NULL;
}

void frit_heap_trim(frit_heap_t *heap) {
  for (size_t i = heap->blocks.count; i--;) {
    span_t *block = &first(&heap->blocks)[i], *hole = starting_at(&heap->holes, block->address);
    if (!hole || hole->bytes != block->bytes) continue;
    heap->driver->free(heap->gpu, block->address);
    take_out(&heap->holes, hole);
    take_out(&heap->blocks, block);
  }
}

static frit_code_t add_block(frit_heap_t *heap, size_t bytes, frit_error_t *error) {
  span_t block = {.bytes = bytes};
  FRIT_TRY(heap->driver->allocate(heap->gpu, bytes + FRIT_HEAP_STEP, &block.address, error));
  add(&heap->blocks, block);
  add(&heap->holes, block);
  return FRIT_OK;
}

frit_code_t frit_heap_allocate(frit_heap_t *heap, size_t bytes, uint64_t *out_address,
                               frit_error_t *error) {
  // There is always room to list every hole that there could be, so that freeing cannot fail.
  size_t most_blocks = heap->blocks.count + 1, most_holes = most_blocks + heap->live_count + 1;
  if (bytes > SIZE_MAX / 2 ||
      !frit_memory_grow(heap->allocator, &heap->blocks.memory, most_blocks * sizeof(span_t)) ||
      !frit_memory_grow(heap->allocator, &heap->holes.memory, most_holes * sizeof(span_t)))
    return FRIT_OUT_OF_MEMORY(error);
  bytes = frit_round_up(bytes + !bytes, FRIT_HEAP_STEP);
  span_t *best = NULL;
  for (span_t *hole = first(&heap->holes); hole < end(&heap->holes); hole++)
    if (hole->bytes >= bytes && (!best || hole->bytes < best->bytes)) best = hole;
  if (!best) {
    frit_heap_trim(heap);
    bool is_small = bytes < BLOCK_BYTES / 4;
    frit_code_t code = is_small ? add_block(heap, BLOCK_BYTES, error) : FRIT_NO_MEMORY;
    if (code == FRIT_NO_MEMORY) code = add_block(heap, bytes, error);
    if (code) return code;
    best = end(&heap->holes) - 1;
  }
  *out_address = best->address;
  *best = (span_t){best->address + bytes, best->bytes - bytes};
  if (!best->bytes) take_out(&heap->holes, best);
  heap->live_count++;
  return FRIT_OK;
}

void frit_heap_free(frit_heap_t *heap, uint64_t address, size_t bytes) {
  span_t freed = {address, frit_round_up(bytes + !bytes, FRIT_HEAP_STEP)};
  for (size_t i = heap->holes.count; i--;) {
    span_t *hole = &first(&heap->holes)[i];
    if (hole->address + hole->bytes != freed.address &&
        freed.address + freed.bytes != hole->address)
      continue;
    freed = (span_t){FRIT_MIN(freed.address, hole->address), freed.bytes + hole->bytes};
    take_out(&heap->holes, hole);
  }
  add(&heap->holes, freed);
  heap->live_count--;
}

void frit_heap_deinitialize(frit_heap_t *heap) {
  for (size_t i = 0; i < heap->blocks.count; i++)
    heap->driver->free(heap->gpu, first(&heap->blocks)[i].address);
  frit_memory_release(heap->allocator, &heap->blocks.memory);
  frit_memory_release(heap->allocator, &heap->holes.memory);
}
