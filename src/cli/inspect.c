// `frit inspect`: shows a module's signatures, dispatches and memory, or one stage of compiling it.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/program.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "cli/verbs.h"

static const char *plain(cli_command_t *command, const char *name) {
  return cli_escape(command, name, CLI_FOR_TERMINAL);
}

static void print_ports(cli_command_t *command, const char *role, const frit_port_info_t *ports,
                        int count) {
  for (int i = 0; i < count; i++) {
    printf("  %s %d: %s", role, i, plain(command, ports[i].type_text));
    if (ports[i].name) printf("  %s", plain(command, ports[i].name));
    if (ports[i].parameter) printf("  from '%s'", plain(command, ports[i].parameter));
    printf("\n");
  }
}

static void print_dispatches(const frit_build_info_t *build, bool at_load) {
  int count = 0;
  for (int i = 0; i < build->dispatch_count; i++)
    count += build->dispatches[i].runs_at_load == at_load;
  if (at_load && !count) return;
  printf("    %d dispatch%s %s\n", count, count == 1 ? "" : "es",
         at_load ? "at load" : "in a call");
  for (int i = 0; i < build->dispatch_count; i++) {
    const frit_dispatch_info_t *dispatch = &build->dispatches[i];
    if (dispatch->runs_at_load != at_load) continue;
    printf("    %5d  workload %-12s %s", i, dispatch->workload, dispatch->description);
    if (dispatch->line) printf("  (line %d)", dispatch->line);
    printf("\n");
  }
}

static void print_build(const frit_build_info_t *build, int result_count) {
  printf("  for %s%s%s\n", build->processor, *build->features ? ", with " : "", build->features);
  printf("    bytes: %" PRId64 " of code, %" PRId64 " of constants and weights, %" PRId64
         " computed at load\n",
         build->code_bytes, build->constant_bytes, build->global_bytes);
  printf("    bytes of workspace for a call: %s\n", build->workspace);
  for (int i = 0; i < result_count; i++)
    if (build->overwritten_inputs[i] >= 0)
      printf("    result %d can update input %d in place\n", i, build->overwritten_inputs[i]);
  print_dispatches(build, true);
  print_dispatches(build, false);
}

static void print_function(cli_command_t *command, const frit_module_t *module, int function) {
  const frit_signature_t *signature = frit_module_signature(module, function);
  printf("@%s\n", plain(command, signature->name));
  print_ports(command, "input", signature->inputs, signature->input_count);
  print_ports(command, "weight", signature->weights, signature->weight_count);
  print_ports(command, "result", signature->results, signature->result_count);
  const frit_build_info_t *build;
  for (int i = 0; (build = frit_module_build(module, function, i)); i++)
    print_build(build, signature->result_count);
}

// Graphviz refuses very long strings.
static const char *label(cli_command_t *command, const char *name) {
  return cli_escape(command, cli_format(command, "%.200s", name), CLI_FOR_GRAPHVIZ);
}

// The function's code for the first processor, with the work done at load in dashed boxes.
static void draw_function(cli_command_t *command, const frit_module_t *module, int function) {
  const frit_build_info_t *build = frit_module_build(module, function, 0);
  printf("  subgraph cluster_%d {\n    label=\"@%s\"\n", function,
         label(command, frit_module_signature(module, function)->name));
  for (int i = 0; i < build->dispatch_count; i++) {
    const frit_dispatch_info_t *dispatch = &build->dispatches[i];
    printf("    d%d_%d [label=\"%d: %s\\nworkload %s", function, i, i,
           label(command, dispatch->description), label(command, dispatch->workload));
    if (dispatch->line) printf(", line %d", dispatch->line);
    printf("\"%s]\n", dispatch->runs_at_load ? " style=dashed" : "");
    for (int j = 0; j < dispatch->source_count; j++)
      printf("    d%d_%d -> d%d_%d\n", function, dispatch->sources[j], function, i);
  }
  printf("  }\n");
}

void cli_inspect(cli_command_t *command, const cli_options_t *options) {
  cli_program_t program = cli_program_read(command, options);
  if (options->stage) {
    char *text;
    cli_require_compiled(command, frit_compile_listing(&program.source, &program.compile,
                                                       options->stage, &text, &command->error));
    cli_progress_hide(command);
    cli_print_lines(stdout, text);
    free(text);
    return;
  }
  const frit_module_t *module = cli_program_module(command, &program);
  cli_progress_hide(command);
  const char *wanted = options->compile.function;
  const frit_signature_t *signature;
  bool has_shown = false;
  for (int function = 0; (signature = frit_module_signature(module, function)); function++) {
    if (wanted && strcmp(wanted, signature->name) != 0) continue;
    if (options->draws && !has_shown) printf("digraph {\n  node [shape=box]\n");
    has_shown = true;
    (options->draws ? draw_function : print_function)(command, module, function);
  }
  if (!has_shown) cli_fail(command, program.source.name, "there is no function @%s", wanted);
  if (options->draws) printf("}\n");
}
