// Names are compared by their components, so that "params.Conv_0.kernel", "params/Conv_0/kernel"
// and "variables['params']['Conv_0']['kernel']" agree. The root of an argument's name is optional,
// and so is a last "value" on either side.
#include "compiler/binder.h"

#include <string.h>

#include "runtime/tensor.h"

enum { SUGGESTIONS = 3, LONGEST_COMPARED = 200 };

// The parameters whose names have the same components.
typedef struct namesakes {
  const frit_parameter_t *first, *second;
} namesakes_t;

// The components, with dots between.
static const char *components(frit_job_t *job, const char *name) {
  static const char separators[] = "./[]'\"\\";
  frit_text_t text = {0};
  for (name += strspn(name, separators); *name; name += strspn(name, separators)) {
    size_t length = strcspn(name, separators);
    if (text.length) frit_text_append(job, &text, ".", 1);
    frit_text_append(job, &text, name, length);
    name += length;
  }
  return frit_text_of(text);
}

static size_t length_without_value(const char *key) {
  size_t length = strlen(key), suffix = strlen(".value");
  return length > suffix && strcmp(key + length - suffix, ".value") == 0 ? length - suffix : length;
}

static const char *without_root(const char *key) {
  const char *dot = strchr(key, '.');
  return dot ? dot + 1 : key;
}

void frit_binder_initialize(frit_binder_t *binder, frit_job_t *job,
                            const frit_parameter_t *parameters, int count) {
  *binder = (frit_binder_t){.job = job, .parameters = parameters, .count = count};
  binder->owners = FRIT_NEW(job, const char *, count);
  for (const frit_parameter_t *parameter = parameters; count--; parameter++) {
    const char *key = components(job, parameter->name);
    void **place = frit_table_place(job, &binder->names, key, length_without_value(key));
    if (!*place) *place = FRIT_NEW(job, namesakes_t, 1);
    namesakes_t *namesakes = *place;
    *(namesakes->first ? &namesakes->second : &namesakes->first) = parameter;
  }
}

// The fewest characters to insert, delete or replace.
static size_t edit_distance(const char *a, const char *b) {
  size_t row[LONGEST_COMPARED + 1], length = strnlen(b, LONGEST_COMPARED);
  for (size_t j = 0; j <= length; j++) row[j] = j;
  for (size_t i = 0; a[i] && i < LONGEST_COMPARED; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= length; j++) {
      size_t replaced = diagonal + (a[i] != b[j - 1]);
      diagonal = row[j];
      row[j] = FRIT_MIN(replaced, FRIT_MIN(row[j], row[j - 1]) + 1);
    }
  }
  return row[length];
}

// The few parameters with names nearest to an argument's, and their types.
static const char *nearest_names(const frit_binder_t *binder, const char *name) {
  const char *key = components(binder->job, name);
  size_t *distances = FRIT_NEW(binder->job, size_t, binder->count);
  for (int i = 0; i < binder->count; i++) {
    const char *other = components(binder->job, binder->parameters[i].name);
    size_t whole = edit_distance(key, other), rootless = edit_distance(without_root(key), other);
    distances[i] = FRIT_MIN(whole, rootless);
  }
  frit_text_t text = {0};
  frit_text_print(binder->job, &text, "\n  nearest to %s:", name);
  for (int shown = 0; shown < FRIT_MIN(SUGGESTIONS, binder->count); shown++) {
    int best = 0;
    for (int i = 1; i < binder->count; i++)
      if (distances[i] < distances[best]) best = i;
    distances[best] = SIZE_MAX;
    const frit_parameter_t *parameter = &binder->parameters[best];
    frit_text_print(binder->job, &text, "%s '%s' (%s)", shown ? "," : "", parameter->name,
                    frit_tensor_type(&parameter->tensor).text);
  }
  return text.bytes;
}

static const frit_parameter_t *find(const frit_binder_t *binder, const char *numbered,
                                    const char *name) {
  const char *key = components(binder->job, name), *rootless = without_root(key);
  // A function of *args names its first argument "args[0]", all of which is the root.
  bool is_variadic = strncmp(key, "args.", strlen("args.")) == 0;
  const char *keys[] = {numbered, key, rootless, is_variadic ? without_root(rootless) : key};
  const frit_parameter_t *found = NULL;
  for (int i = 0; i < FRIT_COUNT_OF(keys); i++) {
    const namesakes_t *namesakes =
        frit_table_find(&binder->names, keys[i], length_without_value(keys[i]));
    if (!namesakes) continue;
    const frit_parameter_t *rival = found && found != namesakes->first ? found : namesakes->second;
    found = namesakes->first;
    if (rival)
      frit_fail(binder->job, FRIT_INVALID,
                "the parameters '%s' and '%s' both match the argument %s", found->name, rival->name,
                name);
  }
  return found;
}

frit_tensor_t frit_port_type(frit_job_t *job, const frit_port_t *port) {
  if (port->shape.rank > FRIT_MAX_RANK)
    frit_fail(job, FRIT_UNSUPPORTED, "an argument or result has rank %d, but the limit is %d",
              port->shape.rank, FRIT_MAX_RANK);
  frit_tensor_t type = {.dtype = port->dtype, .rank = port->shape.rank};
  for (int axis = 0; axis < type.rank; axis++) {
    frit_index_t size = port->shape.dims[axis];
    type.dims[axis] = frit_index_is_constant(size) ? size->number : FRIT_DYNAMIC;
  }
  return type;
}

bool frit_binder_bind(void *context, int position, const frit_port_t *argument) {
  frit_binder_t *binder = context;
  frit_job_t *job = binder->job;
  if (!binder->count) return false;
  while (binder->bound.count <= position) FRIT_PUSH(job, binder->bound, NULL);
  if (binder->bound.items[position]) return true;

  const char *numbered = frit_format(job, "arg%d", position);
  const char *name = argument->name ? argument->name : numbered;
  FRIT_PUSH(job, binder->argument_names, name);
  const frit_parameter_t *parameter = find(binder, numbered, name);
  if (!parameter) return false;
  const char **owner = &binder->owners[parameter - binder->parameters];
  if (*owner)
    frit_fail(job, FRIT_INVALID, "the parameter '%s' matches both of the arguments %s and %s",
              parameter->name, *owner, name);
  frit_tensor_t type = frit_port_type(job, argument);
  if (!frit_tensor_fits(&parameter->tensor, &type))
    frit_fail(job, FRIT_INVALID, "the parameter '%s' is %s, but the argument %s is %s%s",
              parameter->name, frit_tensor_type(&parameter->tensor).text, name,
              frit_tensor_type(&type).text, nearest_names(binder, name));
  *owner = name;
  binder->bound.items[position] = parameter;
  binder->has_bound = true;
  return true;
}

const frit_parameter_t **frit_binder_end_function(frit_binder_t *binder) {
  const frit_parameter_t **weights =
      FRIT_NEW(binder->job, const frit_parameter_t *, binder->bound.count);
  for (int position = 0, count = 0; position < binder->bound.count; position++) {
    const frit_parameter_t *parameter = binder->bound.items[position];
    if (!parameter) continue;
    weights[count++] = parameter;
    binder->owners[parameter - binder->parameters] = NULL;
  }
  binder->bound.count = 0;
  return weights;
}

void frit_binder_finish(frit_binder_t *binder) {
  if (!binder->count || binder->has_bound) return;
  frit_text_t text = {0};
  frit_text_print(binder->job, &text,
                  "no parameter binds an argument: name each argN, or as its argument is named");
  for (int i = 0; i < FRIT_MIN(SUGGESTIONS, binder->argument_names.count); i++)
    frit_text_print(binder->job, &text, "%s",
                    nearest_names(binder, binder->argument_names.items[i]));
  if (binder->argument_names.count && !strcmp(binder->argument_names.items[0], "arg0"))
    frit_text_print(
        binder->job, &text,
        "\n  JAX keeps the arguments' names with jax.export, or as_text(debug_info=True)");
  frit_fail(binder->job, FRIT_INVALID, "%s", text.bytes);
}
