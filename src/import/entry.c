// Imports a function: its ports, its hidden arguments, and as many passes as its symbols need.
#include <string.h>

#include "import/rules.h"

// Each pass builds on the facts about symbols that the one before it learnt. Any pass is right.
enum { MAX_PASSES = 4 };

static const char *text_attribute(const frit_mlir_attribute_t *dictionary, const char *name) {
  const frit_mlir_attribute_t *attribute = frit_mlir_find(dictionary, name);
  return attribute && attribute->kind == FRIT_MLIR_STRING ? attribute->text : NULL;
}

// The attributes of one of a function's arguments or results, or NULL.
static const frit_mlir_attribute_t *port_attributes(const frit_mlir_op_t *function,
                                                    const char *list, int position) {
  const frit_mlir_attribute_t *ports = frit_mlir_find(&function->attributes, list);
  bool is_listed = ports && ports->kind == FRIT_MLIR_ARRAY && position < ports->count;
  return is_listed ? &ports->items[position] : NULL;
}

static const char *port_attribute(const frit_mlir_op_t *function, const char *list, int position,
                                  const char *name) {
  return text_attribute(port_attributes(function, list, position), name);
}

static bool is_donated(const frit_mlir_op_t *function, int position) {
  const frit_mlir_attribute_t *all = port_attributes(function, "arg_attrs", position);
  const frit_mlir_attribute_t *donor = frit_mlir_find(all, "jax.buffer_donor");
  return (donor && donor->integer) || frit_mlir_find(all, "tf.aliasing_output");
}

static const char *global_constant(const frit_mlir_op_t *function, int position) {
  return port_attribute(function, "arg_attrs", position, "jax.global_constant");
}

// The name of a function, or NULL for any other op.
static const char *function_name(const frit_mlir_op_t *op) {
  return strcmp(op->name, "func.func") ? NULL : text_attribute(&op->attributes, "sym_name");
}

const char **frit_import_function_names(frit_job_t *job, const frit_mlir_op_t *program,
                                        int *out_count) {
  const frit_mlir_region_t *body = &program->regions[0];
  const char **names = FRIT_NEW(job, const char *, body->op_count);
  *out_count = 0;
  for (int i = 0; i < body->op_count; i++) {
    const char *visibility = text_attribute(&body->ops[i]->attributes, "sym_visibility");
    if (function_name(body->ops[i]) && (!visibility || !strcmp(visibility, "public")))
      names[(*out_count)++] = function_name(body->ops[i]);
  }
  return names;
}

static int tensor_count(const frit_mlir_type_t *type) {
  int count = type->kind != FRIT_MLIR_TUPLE && type->kind != FRIT_MLIR_TOKEN;
  for (int i = 0; type->kind == FRIT_MLIR_TUPLE && i < type->member_count; i++)
    count += tensor_count(type->members[i]);
  return count;
}

int frit_import_argument_count(frit_job_t *job, const frit_mlir_op_t *program, const char *name) {
  const frit_mlir_region_t *body = &program->regions[0];
  for (int i = 0; i < body->op_count; i++) {
    const frit_mlir_op_t *function = body->ops[i];
    if (!function_name(function) || strcmp(function_name(function), name) != 0) continue;
    const frit_mlir_type_t *type = frit_mlir_function_type(job, function);
    int count = 0;
    for (int position = 0; position < type->input_count; position++)
      if (!global_constant(function, position)) count += tensor_count(type->members[position]);
    return count;
  }
  return -1;
}

#define FRIT_WRAPPED "_wrapped_jax_export_main"

// The position of the op by which jax.export's `main` calls the function that it wraps, or -1.
static int wrapped_call(const frit_mlir_region_t *body) {
  for (int i = 0; i < body->op_count; i++) {
    const char *callee = text_attribute(&body->ops[i]->attributes, "callee");
    if (callee && strcmp(callee, FRIT_WRAPPED) == 0) return i;
  }
  return -1;
}

// The arguments' names by value number. jax.export leaves them on the function that it wraps.
static const char **argument_names(const frit_step_t *step) {
  const frit_mlir_region_t *body = &step->op->regions[0];
  const char **names = FRIT_NEW(step->job, const char *, step->op->value_count);
  for (int i = 0; i < body->argument_count; i++)
    names[body->arguments[i]->number] = body->arguments[i]->name;
  if (wrapped_call(body) < 0) return names;
  const frit_mlir_op_t *call = body->ops[wrapped_call(body)];
  const frit_mlir_region_t *wrapped = &frit_step_function(step, FRIT_WRAPPED)->regions[0];
  for (int k = 0; k < FRIT_MIN(call->operand_count, wrapped->argument_count); k++)
    if (wrapped->arguments[k]->name) names[call->operands[k]->number] = wrapped->arguments[k]->name;
  return names;
}

typedef struct {
  frit_step_t step;  // of the function's op
  int pass, next_symbol;
  FRIT_LIST(const char *) hidden;  // the names of dimension variables, which follow dimensions
  int first_hidden;
} entry_t;

// Every pass meets the symbols of the arguments in the same order.
static frit_index_t next_symbol(entry_t *entry, frit_symbol_source_t source) {
  frit_importer_t *importer = entry->step.importer;
  if (entry->next_symbol == importer->facts.count) frit_importer_add_symbol(importer, source);
  return frit_importer_resolve(importer,
                               frit_index_symbol(importer->graph, entry->next_symbol++, 0));
}

frit_value_t frit_importer_add_argument(frit_importer_t *importer, frit_port_t port) {
  frit_graph_t *graph = importer->graph;
  const frit_import_options_t *options = importer->options;
  int position = importer->function->arguments.count;
  bool is_weight = options->is_weight && options->is_weight(options->context, position, &port);
  port.node = frit_graph_leaf(graph, is_weight ? FRIT_NODE_WEIGHT : FRIT_NODE_INPUT, position,
                              frit_mlir_part_dtype(port.dtype),
                              frit_value_packed_shape(graph, port.dtype, port.shape));
  FRIT_PUSH(importer->job, importer->function->arguments, port);
  return frit_value_unpack(graph, port.node, port.dtype);
}

static const frit_mlir_type_t kept_token = {FRIT_MLIR_TENSOR, FRIT_I1, 1, (const int64_t[]){0}};

static frit_value_t add_argument(entry_t *entry, const frit_mlir_type_t *type, const char *name) {
  frit_step_t *step = &entry->step;
  frit_value_t value = {.type = type};
  if (type->kind == FRIT_MLIR_TOKEN) {
    if (step->importer->options->keeps_tokens) add_argument(entry, &kept_token, name);
    return value;
  }
  if (type->kind == FRIT_MLIR_TUPLE) {
    value.members = FRIT_NEW(step->job, frit_value_t, type->member_count);
    for (int i = 0; i < type->member_count; i++)
      value.members[i] = add_argument(entry, type->members[i], NULL);
    return value;
  }
  FRIT_SUPPORT(step, type->kind <= FRIT_MLIR_SCALAR, "an argument of type %s is not supported",
               frit_mlir_type_text(step->job, type));
  int position = step->importer->function->arguments.count;
  frit_index_t symbols[FRIT_MLIR_MAX_RANK];
  for (int axis = 0; axis < type->rank; axis++)
    if (type->dims[axis] == FRIT_MLIR_DYNAMIC)
      symbols[axis] = next_symbol(entry, (frit_symbol_source_t){position, axis});
  frit_port_t port = {name, type->dtype, frit_import_shape(step->graph, type, symbols)};
  return frit_importer_add_argument(step->importer, port);
}

static frit_value_t hidden_argument(entry_t *entry, const frit_mlir_type_t *type,
                                    const char *name) {
  frit_step_t *step = &entry->step;
  frit_graph_t *graph = step->graph;
  FRIT_EXPECT(step, type->kind == FRIT_MLIR_TENSOR && frit_arithmetic_is_integer(type->dtype),
              "the global constant %s must be an integer", name);
  frit_shape_t scalar = RANK_0;
  if (!strcmp(name, "_platform_index")) {
    uint64_t index = frit_scalar_from_int(type->dtype, step->importer->options->platform_index);
    return (frit_value_t){SPLAT(type->dtype, scalar, index)};
  }
  FRIT_PUSH(step->job, entry->hidden, name);
  frit_index_t size = next_symbol(entry, (frit_symbol_source_t){-1, -1});
  return (frit_value_t){frit_graph_index(graph, type->dtype, scalar, size)};
}

static void add_result(frit_step_t *step, frit_value_t value, const char *name) {
  frit_graph_t *graph = step->graph;
  if (!value.node && !value.members && step->importer->options->keeps_tokens)
    value.node = SPLAT(FRIT_I1, VECTOR(SIZE(0)), 0);
  for (int i = 0; value.members && i < value.type->member_count; i++)
    add_result(step, value.members[i], NULL);
  if (!value.node) return;
  frit_port_t port = frit_value_port(step->graph, value);
  port.name = name;
  FRIT_PUSH(step->job, step->importer->function->results, port);
}

static void give_variables(frit_step_t *step, const frit_mlir_op_t *function, int count,
                           const frit_value_t *arguments) {
  for (int i = 0; i < count; i++) {
    const char *name = global_constant(function, i);
    if (name && arguments[i].node && strcmp(name, "_platform_index") != 0)
      frit_given_variable(step->importer, name, *frit_step_sizes(step, arguments[i].node, 1));
  }
}

// An export works its dimension variables out before its call, so it is imported that far.
static void give_exported_variables(frit_step_t step, const frit_value_t *arguments) {
  frit_mlir_region_t body = step.op->regions[0];
  give_variables(&step, step.op, body.argument_count, arguments);
  int call = wrapped_call(&body);
  if (call < 0) return;
  body.op_count = call + 1;
  body.ops = FRIT_COPY(step.job, frit_mlir_op_t *, body.ops, body.op_count);
  body.ops[call] = FRIT_COPY(step.job, frit_mlir_op_t, body.ops[call], 1);
  body.ops[call]->name = "func.return";
  step.frame =
      &(frit_frame_t){step.op, NULL, FRIT_NEW(step.job, frit_value_t, step.op->value_count)};
  frit_step_t end = frit_step_run_block(&step, &body, arguments);
  give_variables(&step, frit_step_function(&step, FRIT_WRAPPED), end.count, end.operands);
}

static void import_pass(void *context) {
  entry_t *entry = context;
  frit_step_t *step = &entry->step;
  frit_importer_t *importer = step->importer;
  const frit_mlir_op_t *function = step->op;
  importer->function->arguments.count = importer->function->results.count = 0;
  importer->step_count = entry->next_symbol = entry->hidden.count = 0;
  importer->function->effects.count = importer->graph->root->effects.count = 0;
  importer->has_learnt = false;
  if (importer->options->checks) *importer->options->checks = (frit_import_checks_t){0};

  const frit_mlir_region_t *body = &function->regions[0];
  const char **names = argument_names(step);
  frit_value_t *arguments = FRIT_NEW(step->job, frit_value_t, body->argument_count);
  for (int i = 0; i < body->argument_count; i++) {
    if (global_constant(function, i)) continue;
    int port = importer->function->arguments.count;
    arguments[i] = add_argument(entry, body->arguments[i]->type, names[body->arguments[i]->number]);
    for (; port < importer->function->arguments.count; port++)
      importer->function->arguments.items[port].is_donated = is_donated(function, i);
  }
  entry->first_hidden = entry->next_symbol;
  for (int i = 0; i < body->argument_count; i++)
    if (global_constant(function, i))
      arguments[i] = hidden_argument(entry, body->arguments[i]->type, global_constant(function, i));

  if (importer->options->sizes) {
    give_exported_variables(*step, arguments);
    frit_given_dimensions(importer);
    importer->function->effects.count = importer->graph->root->effects.count = 0;
    // The rest may be supported only with the sizes fixed.
    if (importer->has_learnt && entry->pass < MAX_PASSES - 2) return;
  }
  frit_import_globals(step, importer->module);
  const frit_mlir_type_t *type = frit_mlir_function_type(step->job, function);
  int count = type->member_count - type->input_count;
  frit_value_t *results = frit_step_call(step, function, body->argument_count, arguments, count);
  for (int i = 0; !importer->options->checks && i < count; i++)
    add_result(step, results[i], port_attribute(function, "res_attrs", i, "jax.result_info"));
}

static frit_index_t replace_hidden(void *context, frit_index_t leaf) {
  entry_t *entry = context;
  frit_importer_t *importer = entry->step.importer;
  int64_t hidden = leaf->number - entry->first_hidden;
  if (hidden < 0 || hidden >= entry->hidden.count) return leaf;
  frit_index_t equal = importer->facts.items[leaf->number].equal;
  FRIT_SUPPORT(&entry->step, equal && !importer->has_learnt,
               "the dimension variable '%s' does not follow from the arguments' shapes",
               entry->hidden.items[hidden]);
  return frit_index_rewrite(importer->graph, equal, replace_hidden, entry);
}

// A call has no value for a dimension variable, so each must have been found equal to something.
static void remove_hidden_symbols(entry_t *entry) {
  frit_graph_t *graph = entry->step.graph;
  frit_graph_function_t *function = entry->step.importer->function;
  for (int i = entry->first_hidden; i < entry->first_hidden + entry->hidden.count; i++) {
    replace_hidden(entry, frit_index_symbol(graph, i, 0));
    function->symbols.items[i] = function->symbols.items[0];
  }
  if (entry->hidden.count && !entry->first_hidden) {
    FRIT_SUPPORT(&entry->step, function->symbols.count == entry->hidden.count,
                 "dimension variables need an argument with a dynamic shape");
    function->symbols.count = 0;
  }
  for (int i = 0; entry->hidden.count && i < function->requirements.count; i++) {
    frit_requirement_t *requirement = &function->requirements.items[i];
    frit_index_t *shown = FRIT_NEW(graph->job, frit_index_t, requirement->shown_count);
    for (int k = 0; k < requirement->shown_count; k++)
      shown[k] = frit_index_rewrite(graph, requirement->shown[k], replace_hidden, entry);
    requirement->shown = shown;
    requirement->condition =
        frit_index_rewrite(graph, requirement->condition, replace_hidden, entry);
  }
}

static void check_one_device(const frit_step_t *module) {
  static const char *const counts[] = {"mhlo.num_partitions", "mhlo.num_replicas"};
  for (int i = 0; i < FRIT_COUNT_OF(counts); i++) {
    int64_t count = frit_step_integer_or(module, counts[i], 1);
    FRIT_SUPPORT(module, count == 1, "%s is %lld, but only programs for one device are supported",
                 counts[i], (long long)count);
  }
}

static void index_names(frit_importer_t *importer, const frit_mlir_region_t *body) {
  frit_job_t *job = importer->job;
  for (int i = 0; frit_rule_tables[i]; i++)
    for (const frit_rule_t *rule = frit_rule_tables[i]; rule->name; rule++)
      *frit_table_place(job, &importer->rules, rule->name, strlen(rule->name)) = (void *)rule;
  for (const char *rest = importer->options->host_targets; rest && *rest;) {
    size_t length = strcspn(rest, ",");
    const char *name = frit_format(job, "@%.*s", (int)length, rest);
    *frit_table_place(job, &importer->rules, name, length + 1) = (void *)&frit_host_call_rule;
    rest += length + (rest[length] == ',');
  }
  for (int i = 0; i < body->op_count; i++) {
    const char *name = function_name(body->ops[i]);
    if (name) *frit_table_place(job, &importer->functions, name, strlen(name)) = body->ops[i];
  }
}

frit_graph_function_t *frit_import_function(frit_job_t *job, const frit_mlir_op_t *program,
                                            const char *name,
                                            const frit_import_options_t *options) {
  frit_graph_t *graph = frit_graph_create(job, options->simplifies);
  frit_graph_function_t *function = FRIT_NEW(job, frit_graph_function_t, 1);
  *function = (frit_graph_function_t){name, graph};
  frit_importer_t importer = {
      job, graph, options, function, .module = program->regions, .region = graph->root};
  index_names(&importer, &program->regions[0]);
  entry_t entry = {{&importer, job, graph, NULL, program, "module", &program->attributes}};
  check_one_device(&entry.step);
  entry.step.op = frit_step_function(&entry.step, name);
  entry.step.name = frit_format(job, "@%s", name);
  if (options->sizes) options->sizes->symbols = NULL;
  for (; entry.pass < MAX_PASSES && (!entry.pass || importer.has_learnt); entry.pass++) {
    job->place = entry.step.op->location;
    frit_code_t code = frit_job_try(job, import_pass, &entry);
    // A failure after an unsupported op may be the fault of its stand-in results.
    if (importer.refusals.length) {
      job->place = importer.first_refusal;
      frit_fail(job, FRIT_UNSUPPORTED, "%s", importer.refusals.bytes);
    }
    if (code != FRIT_OK) frit_fail_again(job);
  }
  if (options->sizes) frit_given_finish(&importer);
  remove_hidden_symbols(&entry);
  return function;
}
