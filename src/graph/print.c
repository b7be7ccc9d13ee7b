// Graph as text, for dumps and messages. Nodes are %n, symbols sn, variables in, and regions ^n.
#include <inttypes.h>

#include "graph/build.h"

enum { MAX_PRINTED_SIZE = 1000, MAX_PRINTED_ELEMENTS = 8 };

typedef struct {
  frit_job_t *job;
  frit_text_t *text;
} printer_t;

#define PRINT(printer, ...) frit_text_print((printer).job, (printer).text, __VA_ARGS__)

static void print_index(printer_t p, frit_index_t a, bool is_enclosed);

static bool is_division(frit_index_t a) {
  return a->kind == FRIT_INDEX_DIVIDE || a->kind == FRIT_INDEX_MODULO;
}

static uint64_t magnitude(int64_t a) { return a < 0 ? -(uint64_t)a : (uint64_t)a; }

static void print_sum(printer_t p, frit_index_t a) {
  for (int i = 0; i < a->operand_count; i++) {
    int64_t factor = a->factors[i];
    if (i) PRINT(p, " %c ", factor < 0 ? '-' : '+');
    if (!i && factor < 0) PRINT(p, "-");
    if (magnitude(factor) != 1) PRINT(p, "%" PRIu64 "*", magnitude(factor));
    print_index(p, a->operands[i], factor != 1 && is_division(a->operands[i]));
  }
  if (a->number) PRINT(p, " %c %" PRIu64, a->number < 0 ? '-' : '+', magnitude(a->number));
}

static void print_index(printer_t p, frit_index_t a, bool is_enclosed) {
  static const char *const marks[] = {
      [FRIT_INDEX_SYMBOL] = "s",  [FRIT_INDEX_VARIABLE] = "i", [FRIT_INDEX_CONSTANT] = "",
      [FRIT_INDEX_PRODUCT] = "*", [FRIT_INDEX_DIVIDE] = "/",   [FRIT_INDEX_MODULO] = " mod ",
      [FRIT_INDEX_MIN] = ", ",    [FRIT_INDEX_MAX] = ", "};
  if (a->size > MAX_PRINTED_SIZE) {
    PRINT(p, "...");
  } else if (a->data) {
    PRINT(p, "%%%d", a->data->id);
  } else if (a->depth == 1) {
    PRINT(p, "%s%" PRId64, marks[a->kind], a->number);
  } else {
    bool is_call = a->kind == FRIT_INDEX_MIN || a->kind == FRIT_INDEX_MAX;
    if (is_call) PRINT(p, a->kind == FRIT_INDEX_MIN ? "min" : "max");
    if (is_call || is_enclosed) PRINT(p, "(");
    if (a->kind == FRIT_INDEX_SUM) print_sum(p, a);
    for (int i = 0; i < a->operand_count && a->kind != FRIT_INDEX_SUM; i++) {
      if (i) PRINT(p, "%s", marks[a->kind]);
      print_index(p, a->operands[i], !is_call);
    }
    if (is_call || is_enclosed) PRINT(p, ")");
  }
}

void frit_index_print(frit_job_t *job, frit_text_t *text, frit_index_t a) {
  print_index((printer_t){job, text}, a, false);
}

void frit_shape_print(frit_job_t *job, frit_text_t *text, frit_shape_t shape, frit_dtype_t dtype) {
  printer_t p = {job, text};
  for (int i = 0; i < shape.rank; i++) {
    print_index(p, shape.dims[i], true);
    PRINT(p, "x");
  }
  PRINT(p, "%s", frit_dtype_name(dtype));
}

static void print_nodes(printer_t p, int count, frit_node_t *const *nodes) {
  for (int i = 0; i < count; i++) PRINT(p, "%s %%%d", i ? "," : "", nodes[i]->id);
}

static void print_access(printer_t p, const frit_access_t *access) {
  PRINT(p, " [");
  for (int i = 0; i < access->rank; i++) {
    if (i) PRINT(p, ", ");
    print_index(p, access->at[i], false);
  }
  PRINT(p, "]");
  for (int i = 0; i < access->guard_count; i++) {
    PRINT(p, i ? " and " : " if ");
    print_index(p, access->guards[i], false);
    PRINT(p, " >= 0");
  }
}

static void print_constant(printer_t p, const frit_node_t *node) {
  int64_t count = node->elements ? frit_shape_count(node->shape) : 1;
  for (int i = 0; i < FRIT_MIN(count, MAX_PRINTED_ELEMENTS); i++) {
    uint64_t scalar =
        node->elements ? frit_scalar_load(node->dtype, node->elements, (size_t)i) : node->scalar;
    PRINT(p, " %s", frit_scalar_text(node->dtype, scalar).text);
  }
  if (count > MAX_PRINTED_ELEMENTS) PRINT(p, " ...");
}

static void print_node(printer_t p, const frit_node_t *node) {
  enum { NUMBER = 1, AXIS = 2, ACCESS = 4 };
  static const struct {
    const char *name;
    int shows;
  } kinds[] = {
      [FRIT_NODE_INPUT] = {"input", NUMBER},
      [FRIT_NODE_WEIGHT] = {"weight", NUMBER},
      [FRIT_NODE_PARAMETER] = {"parameter", NUMBER},
      [FRIT_NODE_BUFFER] = {"buffer", NUMBER},
      [FRIT_NODE_CONSTANT] = {"constant"},
      [FRIT_NODE_INDEX] = {"index", ACCESS},
      [FRIT_NODE_VIEW] = {"view", ACCESS},
      [FRIT_NODE_JOIN] = {"join", AXIS},
      [FRIT_NODE_BARRIER] = {"barrier"},
      [FRIT_NODE_RESULT] = {"result", NUMBER},
      [FRIT_NODE_REDUCE] = {"reduce", NUMBER},
      [FRIT_NODE_SCAN] = {"scan", NUMBER | AXIS},
      [FRIT_NODE_SCATTER] = {"scatter", ACCESS},
      [FRIT_NODE_SORT] = {"sort"},
      [FRIT_NODE_WHILE] = {"while"},
      [FRIT_NODE_CASE] = {"case"},
      [FRIT_NODE_EFFECT] = {"effect", NUMBER},
  };
  int shows = kinds[node->kind].shows;
  PRINT(p, "%%%d = %s", node->id,
        node->kind == FRIT_NODE_MAP ? frit_op_info(node->op)->name : kinds[node->kind].name);
  if (shows & NUMBER) PRINT(p, " %" PRId64, node->number);
  if (node->kind == FRIT_NODE_CONSTANT) print_constant(p, node);
  print_nodes(p, node->operand_count, node->operands);
  if (shows & AXIS) PRINT(p, " along %d", node->axis);
  if (shows & ACCESS) print_access(p, &node->access);
  for (int i = 0; i < node->region_count; i++) {
    PRINT(p, " {^%d gives", node->regions[i]->id);
    print_nodes(p, node->regions[i]->result_count, node->regions[i]->results);
    PRINT(p, "}");
  }
  PRINT(p, " : ");
  frit_shape_print(p.job, p.text, node->shape, node->dtype);
  if (node->region && node->region->parent) PRINT(p, " in ^%d", node->region->id);
  PRINT(p, "\n");
}

// The nodes found so far. They are few beside the graph when a plan prints each of its formulas.
typedef struct {
  frit_job_t *job;
  frit_table_t seen;
  frit_nodes_t nodes;
} search_t;

static void reach(search_t *search, int count, frit_node_t *const *nodes) {
  for (int i = 0; i < count; i++) {
    void **place = frit_table_place(search->job, &search->seen, &nodes[i]->id, sizeof(int));
    if (!*place) FRIT_PUSH(search->job, search->nodes, nodes[i]);
    *place = nodes[i];
  }
}

void frit_graph_print(frit_graph_t *graph, frit_text_t *text, int count,
                      frit_node_t *const *results) {
  search_t search = {graph->job};
  reach(&search, count, results);
  for (int i = 0; i < search.nodes.count; i++) {
    const frit_node_t *node = search.nodes.items[i];
    reach(&search, node->operand_count, node->operands);
    for (int j = 0; j < node->region_count; j++) {
      reach(&search, node->regions[j]->result_count, node->regions[j]->results);
      reach(&search, node->regions[j]->effects.count, node->regions[j]->effects.items);
    }
  }
  frit_nodes_sort(search.nodes.count, search.nodes.items);
  for (int i = 0; i < search.nodes.count; i++)
    print_node((printer_t){graph->job, text}, search.nodes.items[i]);
}
