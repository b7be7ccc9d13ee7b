#include "source/as_c.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// It reads the inputs, and writes each check and then the results.
static const char support[] =
    "#define _DEFAULT_SOURCE\n"
    "#include \"t.c\"\n"
    "#include <stdio.h>\n#include <stdlib.h>\n#include <sys/mman.h>\n"
    "void *fenced(size_t bytes, int is_read) {\n"
    "  size_t usable = (bytes + 65535) / 65536 * 65536;\n"
    "  char *all = mmap(0, usable + 65536, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
    "  if (all == MAP_FAILED || mprotect(all, usable, PROT_READ | PROT_WRITE)) exit(2);\n"
    "  all = memset(all + usable - bytes, 0xff, bytes);\n"
    "  if (is_read && fread(all, 1, bytes, stdin) != bytes) exit(2);\n"
    "  return all;\n"
    "}\n"
    "void require(int status) { if (status) fputs(t_message(status), stderr), exit(1); }\n";

typedef struct attempt {
  frit_job_t *job;
  frit_compilation_t compilation;
  const frit_tensor_t *inputs;
  frit_tensor_t *results;
  const frit_handler_t *checker;
  char folder[32];
  FILE *file;
} attempt_t;

static FILE *reopen(attempt_t *attempt, const char *name, const char *mode) {
  if (attempt->file) fclose(attempt->file);
  attempt->file = fopen(frit_format(attempt->job, "%s/%s", attempt->folder, name), mode);
  FRIT_ASSERT(attempt->job, attempt->file);
  return attempt->file;
}

static const char *setting(const char *name, const char *otherwise) {
  return getenv(name) ? getenv(name) : otherwise;
}

static void write_checker(attempt_t *attempt, FILE *file) {
  const frit_module_function_t *function = attempt->compilation.contents.functions;
  fprintf(file, "int t_serve_check(const t_call_t *call) {\n  static const int sizes[] = {");
  for (int i = 0; i < function->host_call_count; i++)
    if (!strcmp(function->host_calls[i].target, FRIT_CHECK_TARGET))
      fprintf(file, "%zu, ", frit_dtype_size(function->host_calls[i].inputs->dtype));
  fprintf(
      file,
      "};\n"
      "  int number = atoi(call->config);\n"
      "  size_t count = 1;\n"
      "  for (int i = 0; i < call->inputs->rank; i++) count *= call->inputs->dims[i];\n"
      "  fwrite(&number, sizeof number, 1, stdout);\n"
      "  fwrite(call->inputs->dims, 8, call->inputs->rank, stdout);\n"
      "  for (int i = 0; i < 2; i++) fwrite(call->inputs[i].data, sizes[number], count, stdout);\n"
      "  return 0;\n}\n");
}

static void write_main(attempt_t *attempt) {
  frit_job_t *job = attempt->job;
  const char *header = attempt->compilation.header.bytes;
  const frit_signature_t *signature = &attempt->compilation.contents.functions->signature;
  const frit_graph_function_t *function = attempt->compilation.functions[0];
  FILE *file = reopen(attempt, "main.c", "w");
  fputs(support, file);
  if (strstr(header, "t_serve_check(")) write_checker(attempt, file);
  fprintf(file, "int main(void) {\n");

  frit_text_t sizes = {0}, measured = {0}, buffers = {0};
  frit_text_t *texts[] = {&sizes, &measured, &buffers};
  for (int i = 0; i < FRIT_COUNT_OF(texts); i++) frit_text_append(job, texts[i], "", 0);
  for (int symbol = 0; symbol < function->symbols.count; symbol++) {
    frit_symbol_source_t source = function->symbols.items[symbol];
    bool is_argument = strstr(header, frit_format(job, " is s%d */", symbol));
    for (int i = 0; is_argument && i < signature->input_count; i++)
      if (signature->inputs[i].position == source.argument)
        frit_text_print(job, &sizes, "%" PRId64 ", ", attempt->inputs[i].dims[source.axis]);
  }
  for (int i = 0; i < signature->input_count + signature->result_count; i++) {
    bool is_input = i < signature->input_count, is_measured = false;
    const frit_tensor_t *tensor =
        is_input ? &attempt->inputs[i] : &attempt->results[i - signature->input_count];
    fprintf(file, "  void *b%d = fenced(%zu, %d);\n", i, frit_tensor_size(tensor), is_input);
    frit_text_print(job, &buffers, "b%d, ", i);
    for (int symbol = 0; is_input && symbol < function->symbols.count; symbol++)
      is_measured |= function->symbols.items[symbol].axis < 0 &&
                     function->symbols.items[symbol].argument == signature->inputs[i].position;
    if (is_measured) frit_text_print(job, &measured, "b%d, ", i);
  }
  if (strstr(header, "t_state_t *state")) {
    fprintf(file, "  static t_state_t state;\n");
    frit_text_print(job, &buffers, "&state, ");
  }
  const char *name = strstr(header, "void *workspace");
  while (strncmp(name - 5, "\nint ", 5) != 0) name--;
  name = frit_format(job, "%.*s", (int)strcspn(name, "("), name);
  const char *most = strstr(header, "_WORKSPACE_BYTES ");
  long long bytes = most ? strtoll(strchr(most, ' '), NULL, 10) : INT64_MAX;
  if (strstr(header, "_sizes_t *sizes"))
    fprintf(file,
            "  %s_sizes_t sizes;\n  require(%s_measure(%s%s&sizes));\n"
            "  size_t bytes = sizes.workspace_bytes;\n  if (bytes > %lldu) return 3;\n",
            name, name, sizes.bytes, measured.bytes, bytes);
  else
    fprintf(file, "  size_t bytes = %lld;\n", bytes);
  fprintf(file,
          "  require(%s(%s%sfenced(bytes, 0)));\n  fwrite(&(int){-1}, sizeof(int), 1, stdout);\n",
          name, sizes.bytes, buffers.bytes);
  for (int i = 0; i < signature->result_count; i++)
    fprintf(file, "  fwrite(b%d, 1, %zu, stdout);\n", signature->input_count + i,
            frit_tensor_size(&attempt->results[i]));
  fprintf(file, "  return 0;\n}\n");
}

static void take(attempt_t *attempt, void *data, size_t bytes) {
  FRIT_ASSERT(attempt->job, !bytes || fread(data, 1, bytes, attempt->file) == bytes);
}

static void replay_check(attempt_t *attempt, int number) {
  const frit_module_function_t *function = attempt->compilation.contents.functions;
  const frit_host_call_t *known = function->host_calls;
  while (strcmp(known->target, FRIT_CHECK_TARGET) != 0 || strtol(known->config, NULL, 10) != number)
    known++;
  frit_tensor_t pair[2] = {*known->inputs};
  take(attempt, pair->dims, sizeof(int64_t) * (size_t)pair->rank);
  pair->bytes = frit_tensor_size(pair);
  pair[1] = pair[0];
  for (int i = 0; i < 2; i++)
    take(attempt, pair[i].data = frit_allocate(attempt->job, pair->bytes, 1), pair->bytes);
  frit_host_call_t call = *known;
  call.inputs = pair;
  attempt->checker->serve(attempt->checker->context, &call, &attempt->job->error);
}

static void build_and_run(void *context) {
  attempt_t *attempt = context;
  frit_job_t *job = attempt->job;
  frit_compilation_t *compilation = &attempt->compilation;
  if (frit_compilation_run(compilation, &job->error)) frit_fail_again(job);
  const frit_signature_t *signature = &compilation->contents.functions->signature;
  fputs(compilation->header.bytes, reopen(attempt, "t.h", "w"));
  fputs(compilation->listing.bytes, reopen(attempt, "t.c", "w"));
  write_main(attempt);
  reopen(attempt, "in", "w");
  for (const frit_tensor_t *input = attempt->inputs;
       signature->input_count && input < attempt->inputs + signature->input_count; input++)
    if (frit_tensor_size(input)) fwrite(input->data, 1, frit_tensor_size(input), attempt->file);
  reopen(attempt, "log", "w+");
  int status = system(  // NOLINT(cert-env33-c): the settings are commands
      frit_format(
          job,
          "cd %s && exec 2>log && %s -std=c99 -Wall -Wextra -pedantic -Werror main.c -lm && "
          "%s ./a.out <in >out",
          attempt->folder, setting("FRIT_C_COMPILER", "cc -O1 -march=native"),
          setting("FRIT_C_RUNNER", "")));
  if (status) {
    char log[2000] = {0};
    size_t length = fread(log, 1, sizeof log - 1, attempt->file);
    const char *error = strstr(log, "error");
    frit_fail(job, FRIT_INVALID, "as C, status %d: %s", status, error && length ? error : log);
  }
  reopen(attempt, "out", "r");
  for (int number; take(attempt, &number, sizeof number), number >= 0;)
    replay_check(attempt, number);
  for (int i = 0; i < signature->result_count; i++)
    take(attempt, attempt->results[i].data, frit_tensor_size(&attempt->results[i]));
}

void run_as_c(frit_job_t *job, frit_compilation_t how, const frit_tensor_t *inputs,
              frit_tensor_t *results, const frit_handler_t *checker) {
  attempt_t attempt = {job, how, inputs, results, checker, "/tmp/frit-c-XXXXXX"};
  attempt.compilation.c_name = "t";
  attempt.compilation.options.cache = NULL;
  attempt.compilation.options.processors = getenv("FRIT_C_CPU");
  FRIT_ASSERT(job, mkdtemp(attempt.folder));
  frit_code_t code = frit_job_try(job, build_and_run, &attempt);
  if (attempt.file) fclose(attempt.file);
  static const char *const names[] = {"t.h", "t.c", "main.c", "a.out", "in", "out", "log", ""};
  for (int i = 0; i < FRIT_COUNT_OF(names); i++)
    remove(frit_format(job, "%s/%s", attempt.folder, names[i]));
  frit_compilation_deinitialize(&attempt.compilation);
  if (code) frit_fail_again(job);
}
