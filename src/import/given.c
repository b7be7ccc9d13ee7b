// Applies the sizes that the user has fixed or bounded to the symbols of a function.
//
// A fixed size is one more fact about a symbol, so the next pass imports a static function. A bound
// is one more requirement.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "import/step.h"

#define FRIT_LARGEST_SIZE (INT64_C(1) << 48)

// sizes: size ("," size)*    size: name ("=" | "<=") number
frit_import_sizes_t frit_import_parse_sizes(frit_job_t *job, const char *list) {
  frit_import_sizes_t sizes = {0};
  for (char *rest = list && *list ? frit_format(job, "%s", list) : NULL; rest;) {
    const char *item = strsep(&rest, ",");
    const char *name = item + strspn(item, " "), *at = name + strcspn(name, " <=");
    frit_import_size_t size = {frit_format(job, "%.*s", (int)(at - name), name)};
    at += strspn(at, " ");
    at += size.is_bound = *at == '<';
    char *end = NULL;
    size.value = *at == '=' ? strtoll(at + 1, &end, 10) : -1;
    if (!*size.name || size.value < 0 || size.value >= FRIT_LARGEST_SIZE || end == at + 1 || *end)
      frit_fail(job, FRIT_INVALID,
                "expected a size such as batch=1, length<=512 or 0.1=8, not '%s'", item);
    FRIT_PUSH(job, sizes.given, size);
  }
  return sizes;
}

void frit_import_check_sizes(frit_job_t *job, const frit_import_sizes_t *sizes) {
  for (int i = 0; i < sizes->given.count; i++)
    if (!sizes->given.items[i].is_used)
      frit_fail(job, FRIT_INVALID, "no dynamic size is called '%s'; %s%s",
                sizes->given.items[i].name,
                sizes->known.length ? "the names are" : "the program has none",
                sizes->known.length ? sizes->known.bytes : "");
}

// An export's variable is an increasing function of one dimension, given those before it.
typedef struct search {
  frit_importer_t *importer;
  frit_index_t symbol;
  int64_t value;
  bool has_others;
} search_t;

static int64_t high_of(const frit_importer_t *importer, frit_index_t symbol) {
  const frit_import_symbol_t *symbols = importer->options->sizes->symbols;
  return symbols ? symbols[symbol->number].high : INT64_MAX;
}

static int64_t find_symbol(void *context, frit_index_t leaf) {
  search_t *search = context;
  bool is_open = search->symbol && high_of(search->importer, search->symbol) == INT64_MAX;
  if (!is_open) search->symbol = leaf;
  search->has_others |= leaf != search->symbol && high_of(search->importer, leaf) == INT64_MAX;
  return 1;
}

static int64_t value_of(void *context, frit_index_t leaf) {
  const search_t *search = context;
  return leaf == search->symbol ? search->value : high_of(search->importer, leaf);
}

// The least value of the unknown symbol that makes `size` reach `wanted`. It may find no symbol.
static search_t solve(frit_importer_t *importer, frit_index_t size, int64_t wanted) {
  search_t search = {importer};
  frit_index_evaluate(size, find_symbol, &search);
  if (!search.symbol || search.has_others) return (search_t){0};
  int64_t low = 0, high = FRIT_LARGEST_SIZE + 1;
  while (low < high) {
    search.value = low + (high - low) / 2;
    if (frit_index_evaluate(size, value_of, &search) < wanted)
      low = search.value + 1;
    else
      high = search.value;
  }
  search.value = low;
  return low > FRIT_LARGEST_SIZE ? (search_t){0} : search;
}

static frit_requirement_t requirement_of(frit_importer_t *importer, const frit_import_size_t *given,
                                         const frit_index_t *size) {
  const char *message =
      frit_format(importer->job,
                  given->is_bound ? "the size %s must be at most %" PRId64 ", but is {0}"
                                  : "the program does not allow %s=%" PRId64,
                  given->name, given->value);
  return (frit_requirement_t){NULL, message, 1, size};
}

void frit_given_variable(frit_importer_t *importer, const char *name, frit_index_t size) {
  frit_import_sizes_t *sizes = importer->options->sizes;
  frit_graph_t *graph = importer->graph;
  void **known = frit_table_place(importer->job, &sizes->is_known, name, strlen(name));
  if (!*known && !frit_index_is_constant(size))
    frit_text_print(importer->job, *known = &sizes->known, " %s", name);
  for (int i = 0; i < sizes->given.count; i++) {
    frit_import_size_t *given = &sizes->given.items[i];
    // Another function may have the same input with a dynamic dimension.
    if (strcmp(given->name, name) != 0 ||
        (!given->size && frit_index_is_constant(size) && size->number != given->value))
      continue;
    given->is_used = true;
    given->size = size;
    if (given->is_bound) continue;
    frit_requirement_t requirement = requirement_of(importer, given, &size);
    search_t found = solve(importer, frit_importer_resolve(importer, size), given->value);
    if (found.symbol)
      frit_importer_unify(importer, found.symbol, frit_index_constant(graph, found.value),
                          requirement);
    frit_importer_unify(importer, size, frit_index_constant(graph, given->value), requirement);
  }
}

void frit_given_dimensions(frit_importer_t *importer) {
  for (int i = 0, input = 0; i < importer->function->arguments.count; i++) {
    const frit_port_t *port = &importer->function->arguments.items[i];
    if (port->node->kind == FRIT_NODE_WEIGHT) continue;
    for (int axis = 0; axis < port->shape.rank; axis++)
      frit_given_variable(importer, frit_format(importer->job, "%d.%d", input, axis),
                          port->shape.dims[axis]);
    input++;
  }
}

void frit_given_finish(frit_importer_t *importer) {
  frit_import_sizes_t *sizes = importer->options->sizes;
  frit_graph_t *graph = importer->graph;
  sizes->symbols = FRIT_NEW(importer->job, frit_import_symbol_t, importer->facts.count);
  for (int i = 0; i < importer->facts.count; i++) sizes->symbols[i].high = INT64_MAX;
  // Twice, since one bound may need another.
  for (int i = 0; i < 2 * sizes->given.count; i++) {
    const frit_import_size_t *given = &sizes->given.items[i % sizes->given.count];
    if (!given->size || !given->is_bound) continue;
    frit_index_t size = frit_importer_resolve(importer, given->size);
    frit_requirement_t requirement = requirement_of(importer, given, &size);
    requirement.condition = frit_index_affine(graph, size, -1, given->value);
    frit_importer_require(importer, requirement);
    search_t found = solve(importer, size, given->value + 1);
    frit_import_symbol_t *symbol = found.symbol ? &sizes->symbols[found.symbol->number] : NULL;
    if (symbol) symbol->high = FRIT_MIN(symbol->high, found.value - 1);
    if (symbol && size == found.symbol && !strchr(given->name, '.')) symbol->name = given->name;
  }
  for (int i = 0; i < sizes->given.count; i++) sizes->given.items[i].size = NULL;
}
