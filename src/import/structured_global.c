// Globals. Their first values are built like any constant work, which is hoisted to load time. A
// mutable one is then loaded and stored by host calls that the runtime itself serves.
#include <string.h>

#include "base/global.h"
#include "import/structured.h"

typedef struct {
  frit_step_t step;  // of its op
  const frit_mlir_type_t *type;
  const frit_mlir_attribute_t *initial;  // or NULL
  frit_value_t value;                    // that it has at first; made when needed
} global_t;

void frit_import_globals(frit_step_t *step, const frit_mlir_region_t *module) {
  frit_importer_t *importer = step->importer;
  importer->globals = (frit_table_t){0};
  for (int i = 0; i < module->op_count; i++) {
    const frit_mlir_op_t *op = module->ops[i];
    if (!strstr(op->name, ".global")) continue;
    global_t *global = FRIT_NEW(step->job, global_t, 1);
    frit_step_t *own = &global->step;
    *own = (frit_step_t){importer, step->job, step->graph, NULL, op, op->name, &op->attributes};
    const frit_mlir_attribute_t *type = frit_step_attribute(own, "type");
    global->initial =
        frit_step_attribute(own, frit_step_attribute(own, "value") ? "value" : "initial_value");
    global->type = type ? type->type : global->initial ? global->initial->type : NULL;
    FRIT_EXPECT(own, global->type && global->type->kind <= FRIT_MLIR_SCALAR,
                "expected the type of a tensor or scalar");
    const char *name = frit_step_text(own, "sym_name", NULL);
    void **place = frit_table_place(step->job, &importer->globals, name, strlen(name));
    FRIT_EXPECT(own, !*place, "@%s is already defined", name);
    *place = global;
  }
  importer->is_initializing = true;
  for (int i = 0; i < module->op_count; i++) {
    const frit_mlir_op_t *op = module->ops[i];
    if (strcmp(op->name, "util.initializer") != 0 || op->region_count != 1) continue;
    frit_frame_t frame = {op, NULL, FRIT_NEW(step->job, frit_value_t, op->value_count)};
    frit_step_run(&(frit_step_t){importer, step->job, step->graph, &frame, op, op->name},
                  op->regions, 0, NULL, 0);
  }
  importer->is_initializing = false;
}

static frit_shape_t static_shape(frit_step_t *step, const frit_mlir_type_t *type) {
  FRIT_SUPPORT(step, frit_mlir_is_static(type), "its shape must be static");
  return frit_import_shape(step->graph, type, NULL);
}

frit_value_t frit_build_parameter(frit_step_t *step, const char *name,
                                  const frit_mlir_type_t *type) {
  frit_importer_t *importer = step->importer;
  frit_port_t port = {name, type->dtype, static_shape(step, type)};
  // Names that start with a NUL are no global's.
  void **known = frit_table_place(step->job, &importer->globals,
                                  frit_format(step->job, "%c%s", 0, name), strlen(name) + 1);
  if (*known) return *(frit_value_t *)*known;
  step->job->place = step->op->location;
  int position = importer->function->arguments.count;
  frit_value_t value = frit_importer_add_argument(importer, port);
  FRIT_EXPECT(step, importer->function->arguments.items[position].node->kind == FRIT_NODE_WEIGHT,
              "it needs the parameter '%s', of type %s", name,
              frit_mlir_type_text(step->job, type));
  *known = FRIT_COPY(step->job, frit_value_t, &value, 1);
  return value;
}

static global_t *find_global(frit_step_t *step) {
  const char *name = frit_step_text(step, "global", NULL);
  global_t *global = frit_table_find(&step->importer->globals, name, strlen(name));
  FRIT_EXPECT(step, global, "there is no global @%s", name);
  return global;
}

static frit_value_t first_value(global_t *global) {
  frit_step_t *step = &global->step;
  const frit_mlir_attribute_t *initial = global->initial;
  if (global->value.node) return global->value;
  frit_value_t value;
  if (!initial ||
      (initial->kind == FRIT_MLIR_OPAQUE && !strcmp(initial->text, "util.uninitialized")))
    value = frit_value_zeros(step->graph, global->type->dtype, static_shape(step, global->type));
  else if (initial->kind == FRIT_MLIR_OPAQUE && !strcmp(initial->text, "ml_program.extern"))
    value = frit_build_parameter(step, frit_step_text(step, "sym_name", NULL), global->type);
  else if (initial->kind == FRIT_MLIR_STRING)
    value = frit_build_parameter(step, initial->text, global->type);
  else
    value = frit_build_constant(step, initial->name);
  return global->value = frit_step_declare(step, value, global->type, "the initial value");
}

// A store gives the call a value. A load gives it the first value, and gets the last one stored.
static frit_value_t call_runtime(frit_step_t *step, global_t *global, frit_value_t value,
                                 bool is_store) {
  const char *name = frit_step_text(step, "global", NULL);
  frit_port_t *ports = FRIT_NEW(step->job, frit_port_t, 2);
  value = frit_step_conform_value(step, value, static_shape(&global->step, global->type));
  ports[0] = ports[1] = frit_value_port(step->graph, value);
  frit_step_effect(step,
                   (frit_effect_t){FRIT_GLOBAL_TARGET, name, strlen(name), 1, 2 - is_store, ports},
                   is_store);
  return frit_value_unpack(step->graph, ports[1].node, ports[1].dtype);
}

void frit_import_load(frit_step_t *step) {
  global_t *global = find_global(step);
  step->results[0] = first_value(global);
  if (frit_step_attribute(&global->step, "is_mutable") && !step->importer->is_initializing)
    step->results[0] = call_runtime(step, global, step->results[0], false);
}

void frit_import_store(frit_step_t *step) {
  global_t *global = find_global(step);
  frit_value_t value = frit_step_declare(step, step->operands[0], global->type, "the global");
  if (step->importer->is_initializing) {
    FRIT_SUPPORT(step, step->importer->region == step->graph->root && !step->importer->is_scalar,
                 "an initialiser cannot store inside a loop or branch");
    global->value = value;
    return;
  }
  FRIT_EXPECT(step, frit_step_attribute(&global->step, "is_mutable"), "the global is not mutable");
  call_runtime(step, global, value, true);
}
