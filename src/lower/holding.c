// Where the host program has each buffer and symbol: in memory, or as values.
#include "loop/gpu.h"
#include "lower/host.h"
#include "runtime/abi.h"

static bool is_remote(const frit_host_t *host) {
  return frit_plan_is_for_gpu(host->scope.plan) && !host->callee;
}

static void transfer(frit_host_t *host, frit_command_t command, frit_value_t to, frit_value_t from,
                     frit_value_t bytes) {
  frit_loop_command(host->scope.loop, command, 3, (frit_value_t[]){to, from, bytes});
  host->running.count = 0;
}

static frit_value_t load(frit_host_t *host, frit_dtype_t dtype, frit_value_t place) {
  frit_loop_t *loop = host->scope.loop;
  if (is_remote(host)) {
    frit_value_t local = frit_loop_local(loop, sizeof(uint64_t));
    transfer(host, FRIT_COMMAND_DOWNLOAD, local, place, I64((int64_t)frit_dtype_size(dtype)));
    place = local;
  }
  return frit_loop_load(loop, (frit_loop_type_t){dtype, 1}, place, NULL, NULL);
}

frit_value_t frit_host_slot(frit_host_t *host, frit_value_t array, int number) {
  frit_loop_t *loop = host->scope.loop;
  return PAST(array, 8 * (int64_t)number);
}

static frit_value_t read_slot(frit_host_t *host, frit_loop_type_t type, frit_value_t array,
                              int number) {
  return frit_loop_read(host->scope.loop, type, frit_host_slot(host, array, number), NULL, NULL);
}

int frit_first_dimension(const frit_graph_function_t *function, int argument) {
  int number = FRIT_SIZE_DIMENSIONS;
  for (int i = 0; i < argument; i++) number += function->arguments.items[i].shape.rank;
  return number;
}

static frit_value_t host_symbol(frit_scope_t *scope, int number) {
  frit_host_t *host = (frit_host_t *)scope;
  if (host->callee) return host->callee->scope.symbol(&host->callee->scope, number);
  const frit_graph_function_t *function = scope->plan->function;
  frit_symbol_source_t source = function->symbols.items[number];
  if (source.argument == FRIT_CALL_NUMBER)
    return read_slot(host, FRIT_LOOP_I64, host->sizes, FRIT_SIZE_CALL);
  if (source.axis < 0) return host->symbols[number];
  return read_slot(host, FRIT_LOOP_I64, host->sizes,
                   frit_first_dimension(function, source.argument) + source.axis);
}

void frit_host_begin(frit_host_t *host, const char *name, bool has_arguments) {
  frit_scope_t *scope = &host->scope;
  const frit_graph_function_t *function = scope->plan->function;
  frit_loop_begin_function(scope->loop, FRIT_LOOP_ENTRY,
                           frit_format(scope->job, "%s_%s", function->name, name));
  frit_value_t *frame[] = {&host->arguments, &host->results, &host->constants,
                           &host->sizes,     &host->globals, &host->workspace};
  for (int i = 0; i < FRIT_COUNT_OF(frame); i++)
    *frame[i] = frit_loop_parameter(scope->loop, FRIT_LOOP_POINTER);
  host->holdings = FRIT_NEW(scope->job, frit_holding_t, scope->plan->buffers.count);
  host->symbols = FRIT_NEW(scope->job, frit_value_t, function->symbols.count);
  for (int i = 0; has_arguments && i < function->symbols.count; i++) {
    frit_symbol_source_t source = function->symbols.items[i];
    if (source.argument < 0 || source.axis >= 0) continue;
    frit_value_t place = read_slot(host, FRIT_LOOP_POINTER, host->arguments, source.argument);
    host->symbols[i] = frit_loop_convert(
        scope->loop, load(host, function->arguments.items[source.argument].dtype, place), FRIT_I64);
  }
}

frit_value_t frit_host_home(frit_host_t *host, frit_buffer_t *buffer) {
  buffer = frit_buffer_owner(buffer);
  const frit_holding_t *holding = &host->holdings[buffer->id];
  if (buffer->home == FRIT_HOME_CARRY && holding->carrier == host) return holding->carried;
  if (host->callee) return host->callee->scope.pointer(&host->callee->scope, buffer);
  switch (buffer->home) {
    case FRIT_HOME_ARGUMENT:
      return read_slot(host, FRIT_LOOP_POINTER, host->arguments, buffer->number);
    case FRIT_HOME_RESULT:
      return read_slot(host, FRIT_LOOP_POINTER, host->results, buffer->number);
    case FRIT_HOME_CONSTANT:
      return read_slot(host, FRIT_LOOP_POINTER, host->constants, buffer->number);
    default:
      return frit_loop_offset(host->scope.loop,
                              buffer->home == FRIT_HOME_GLOBAL ? host->globals : host->workspace,
                              frit_scope_size(&host->scope, buffer->offset));
  }
}

void frit_host_carry(frit_host_t *host, const frit_buffer_t *buffer, frit_value_t place) {
  host->holdings[buffer->id] = (frit_holding_t){.carried = place, .carrier = host};
}

int frit_element_count(const frit_buffer_t *tiny) { return (int)frit_plan_size(tiny->shape); }

static frit_value_t element_place(frit_host_t *host, frit_buffer_t *buffer, int address) {
  frit_loop_t *loop = host->scope.loop;
  return PAST(frit_host_home(host, buffer), address * (int64_t)frit_dtype_size(buffer->dtype));
}

static frit_value_t is_first_thread(const frit_scope_t *scope) {
  return frit_loop_binary(scope->loop, FRIT_OP_EQ, scope->thread,
                          frit_loop_constant(scope->loop, FRIT_I32, 0));
}

void frit_host_begin_writing(frit_host_t *host) {
  if (!host->callee) return;
  frit_loop_barrier(host->scope.loop);
  frit_loop_begin_if(host->scope.loop, is_first_thread(&host->scope));
}

void frit_host_end_writing(frit_host_t *host) {
  if (!host->callee) return;
  frit_loop_end_if(host->scope.loop, 0, NULL);
  frit_loop_barrier(host->scope.loop);
}

// A scalar reaches a GPU as the argument of a kernel, which unlike an upload ends no batch.
static void send(frit_host_t *host, frit_buffer_t *buffer, frit_value_t value) {
  int number = frit_host_describe(host, (frit_lowered_dispatch_t){"store of a scalar", "1"});
  frit_callee_t *callee = frit_callee_begin(&host->scope, number, FRIT_LOOP_WARP);
  frit_loop_store(host->scope.loop, frit_callee_take(callee, value),
                  callee->scope.pointer(&callee->scope, buffer), NULL,
                  is_first_thread(&callee->scope));
  frit_callee_launch(callee, number, frit_index_constant(host->scope.graph, 1), true);
  host->running.count = 0;
}

static frit_value_t host_pointer(frit_scope_t *scope, frit_buffer_t *buffer) {
  frit_host_t *host = (frit_host_t *)scope;
  frit_holding_t *holding = &host->holdings[buffer->id];
  if (holding->elements && holding->host != host && host->callee)
    return host->callee->scope.pointer(&host->callee->scope, buffer);
  if (!holding->elements || holding->host != host || holding->is_fetched ||
      holding->stored_in == host->block)
    return frit_host_home(host, buffer);
  holding->stored_in = host->block;
  frit_host_begin_writing(host);
  for (int i = 0; i < frit_element_count(buffer); i++) {
    if (is_remote(host))
      send(host, buffer, holding->elements[i]);
    else
      frit_loop_store(scope->loop, holding->elements[i], element_place(host, buffer, i), NULL,
                      NULL);
  }
  frit_host_end_writing(host);
  return frit_host_home(host, buffer);
}

static frit_value_t host_element(frit_scope_t *scope, frit_buffer_t *buffer, int64_t address) {
  frit_host_t *host = (frit_host_t *)scope;
  const frit_holding_t *holding = &host->holdings[buffer->id];
  if (address < 0 || (double)address >= frit_plan_size(buffer->shape)) return NULL;
  if (holding->elements)
    return holding->host == host ? holding->elements[address]
                                 : frit_callee_take(host->callee, holding->elements[address]);
  if (!buffer->constant || !buffer->constant->elements) return NULL;
  return frit_loop_constant(
      scope->loop, buffer->dtype,
      frit_scalar_load(buffer->dtype, buffer->constant->elements, (size_t)address));
}

static frit_value_t host_scalar(frit_scope_t *scope, frit_buffer_t *buffer) {
  bool is_scalar = frit_index_equals(frit_shape_elements(scope->graph, buffer->shape), 1);
  return is_scalar ? host_element(scope, buffer, 0) : NULL;
}

frit_host_t frit_host_create(frit_loop_t *loop, const frit_plan_t *plan, frit_callee_t *callee) {
  frit_host_t host = {
      {plan->graph->job, plan->graph, loop, plan, host_symbol, host_pointer, host_element}};
  if (frit_plan_is_for_gpu(plan)) host.scope.scalar = host_scalar;
  if (!callee) return host;
  const frit_host_t *outer = (const frit_host_t *)callee->host;
  host.scope.thread = callee->scope.thread;
  host.scope.threads = callee->scope.threads;
  host.callee = callee;
  host.lowered = outer->lowered;
  host.block = outer->block;
  host.holdings = outer->holdings;
  return host;
}

void frit_host_define(frit_host_t *host, frit_buffer_t *tiny, const frit_value_t *elements) {
  frit_holding_t *holding = &host->holdings[tiny->id];
  holding->elements = FRIT_COPY(host->scope.job, frit_value_t, elements, frit_element_count(tiny));
  holding->stored_in = NULL;
  holding->host = host;
  if (!tiny->needs_memory) return;
  host_pointer(&host->scope, tiny);
  holding->elements = NULL;
}

void frit_host_fetch(frit_host_t *host, frit_buffer_t *tiny, frit_value_t *out_elements) {
  for (int i = 0; i < frit_element_count(tiny); i++) {
    out_elements[i] = host_element(&host->scope, tiny, i);
    if (!out_elements[i]) out_elements[i] = load(host, tiny->dtype, element_place(host, tiny, i));
  }
}

void frit_host_hold(frit_host_t *host, const frit_stage_t *stage, const frit_block_t *block,
                    bool holds) {
  for (int i = 0; is_remote(host) && i < stage->reads.count; i++) {
    frit_buffer_t *buffer = stage->reads.items[i].buffer;
    frit_holding_t *holding = &host->holdings[buffer->id];
    if (!holds && holding->is_fetched && holding->stored_in == block) {
      holding->elements = NULL;
      holding->is_fetched = false;
    }
    if (!holds || holding->elements || buffer->block == block) continue;
    frit_value_t *element = FRIT_NEW(host->scope.job, frit_value_t, 1);
    frit_host_fetch(host, buffer, element);
    *holding = (frit_holding_t){element,           block, holding->carried, host, holding->carrier,
                                .is_fetched = true};
  }
}

void frit_host_store_reads(frit_host_t *host, const frit_stage_t *stage) {
  FRIT_EACH_READ(read, stage) {
    frit_buffer_t *buffer = read->buffer;
    if (host->holdings[buffer->id].elements && frit_element_count(buffer) > 1)
      host_pointer(&host->scope, buffer);
  }
}

void frit_host_copy_home(frit_host_t *host, frit_buffer_t *buffer, frit_value_t from) {
  frit_scope_t *scope = &host->scope;
  frit_loop_t *loop = scope->loop;
  size_t size = frit_dtype_size(buffer->dtype);
  frit_value_t count = frit_scope_size(scope, frit_shape_elements(scope->graph, buffer->shape));
  frit_value_t to = frit_host_home(host, buffer), each = I64((int64_t)size);
  if (is_remote(host)) {
    transfer(host, FRIT_COMMAND_COPY, to, from, APPLY(MUL, count, each));
    return;
  }
  frit_loop_type_t type = {frit_dtype_integer(size, false),
                           host->callee ? 1 : scope->plan->processor->vector_bytes / (int)size};
  frit_value_t first = host->callee ? frit_loop_convert(loop, scope->thread, FRIT_I64) : I64(0);
  if (host->callee) frit_loop_barrier(loop);
  frit_value_t done =
      frit_loop_begin_for(loop, first, count, host->callee ? scope->threads : type.lanes, 0, NULL);
  frit_point_t origin = frit_point_origin(scope, NULL);
  frit_value_t left = host->callee ? NULL : APPLY(SUB, count, done);
  frit_value_t mask = frit_point_widened(&origin, 0, type.lanes, left).mask;
  frit_value_t bytes = APPLY(MUL, done, each);
  frit_loop_store(loop, frit_loop_load(loop, type, frit_loop_offset(loop, from, bytes), NULL, mask),
                  frit_loop_offset(loop, to, bytes), NULL, mask);
  frit_loop_end_for(loop, NULL);
  if (host->callee) frit_loop_barrier(loop);
}
