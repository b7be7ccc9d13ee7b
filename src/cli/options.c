// One table of flags feeds the parser and the help.
#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/files.h"

static const struct {
  const char *name, *operands, *help;
} verbs[] = {
    [CLI_COMPILE] = {"compile", "PROGRAM -o MODULE", "compile a program into a module"},
    [CLI_RUN] = {"run", "PROGRAM", "call a function, and print or save its results"},
    [CLI_BENCH] = {"bench", "PROGRAM", "time a function"},
    [CLI_CHECK] = {"check", "FILE...", "run programs that hold check ops"},
    [CLI_INSPECT] = {"inspect", "PROGRAM", "show signatures, dispatches and memory"},
    [CLI_DEVICES] = {"devices", "", "list the devices, or say why there are none"},
};

// The verbs that take a flag.
enum {
  COMPILE = 1 << CLI_COMPILE,
  BENCH = 1 << CLI_BENCH,
  CHECK = 1 << CLI_CHECK,
  INSPECT = 1 << CLI_INSPECT,
  CALLS = 1 << CLI_RUN | BENCH,
  ALL = COMPILE | CALLS | CHECK | INSPECT,
};

// id, name, value, verbs, help
#define FLAGS(X)                                                                                  \
  X(FUNCTION, "function", "NAME", ALL, "by default main, or the only public one")                 \
  X(DEVICE, "device", "cpu|vm|vulkan|cuda", ALL, "where to run; vulkan:1 is the second such GPU") \
  X(TARGET, "target", "DEVICE|c", ALL, "what to compile for, which need not be present")          \
  X(CPU, "cpu", "NAME,...", ALL, "the processors to compile for; by default this machine's")      \
  X(ARCH, "arch", "sm_80,...", ALL, "the same, for CUDA's architectures")                         \
  X(PLATFORM, "platform-index", "N", ALL, "picks a platform of a multi-platform export")          \
  X(PARAMETERS, "parameters", "FILE", ALL & ~CHECK, "weights, as safetensors")                    \
  X(SIZE, "size", "NAME=N|NAME<=N", ALL & ~CHECK, "fixes or bounds a dynamic dimension")          \
  X(TRIPLE, "triple", "T", COMPILE | INSPECT, "another system, such as aarch64-linux-gnu")        \
  X(HOST_CALLS, "host-calls", "TARGET,...", COMPILE | INSPECT,                                    \
    "custom calls that an application serves")                                                    \
  X(STRIP, "strip", NULL, COMPILE, "leave the source out of the module")                          \
  X(INPUT, "input", "TENSOR", CALLS, "the next input")                                            \
  X(OUTPUT, "output", "@FILE", CALLS, "saves the next result: as .npy, or raw in a .bin")         \
  X(EXPECTED, "expected_output", "TENSOR", CALLS, "what the next result must be")                 \
  X(ATOL, "atol", "A", CALLS, "the absolute tolerance for that; by default 1e-4")                 \
  X(RTOL, "rtol", "R", CALLS, "the relative tolerance for that; by default 0")                    \
  X(THREADS, "threads", "N", CALLS | CHECK, "by default, one for each core")                      \
  X(SECONDS, "seconds", "S", BENCH, "how long to time for; by default 1")                         \
  X(JSON, "json", NULL, BENCH, "print one JSON object")                                           \
  X(PROFILE, "profile", NULL, BENCH, "also time each dispatch")                                   \
  X(TRACE, "trace", "FILE", BENCH, "save the timeline of one call, for Perfetto")                 \
  X(STAGE, "stage", "graph|plan|loop|code", INSPECT, "print that form of the program")            \
  X(DOT, "dot", NULL, INSPECT, "draw the dispatches, for Graphviz")                               \
  X(HELP, "help", NULL, ALL | 1 << CLI_DEVICES, "print this")

typedef enum flag {
#define FLAG_ID(id, name, value, takers, help) FLAG_##id,
  FLAGS(FLAG_ID)
} flag_t;

static const struct {
  const char *name, *value;
  int takers;
  const char *help;
} flags[] = {
#define FLAG_ROW(id, name, value, takers, help) {name, value, takers, help},
    FLAGS(FLAG_ROW)};

enum { FIRST_FLAG = 256, MOST_THREADS = 1024 };  // getopt's codes below 256 are letters

void cli_print_help(void) {
  printf("Frit compiles and runs tensor programs.\n\n");
  for (int i = 0; i < CLI_COUNT_OF(verbs); i++)
    printf("  frit %-8s%-19s%s\n", verbs[i].name, verbs[i].operands, verbs[i].help);
  printf(
      "  frit --version\n\n"
      "PROGRAM is MLIR or a module, and - is standard input.\n"
      "TENSOR is @x.npy, 2x2xf32=@raw.bin, 2x2xf32=@x.csv,\n"
      "'2x2xi32=1 2 3 4', 2x2xf32=0.5 or 2x2xf32.\n\n"
      "For any program:\n  %-30s%s\n",
      "-O0", "no rewrites, fusion or hoisting");
  for (int i = 0, takers = ALL; i < CLI_COUNT_OF(flags); i++) {
    if (i == FLAG_HELP) continue;
    if (flags[i].takers != takers) {
      takers = flags[i].takers;
      const char *before = "For";
      for (int verb = 0; verb < CLI_COUNT_OF(verbs); verb++) {
        if (!(takers >> verb & 1)) continue;
        printf("%s %s", before, verbs[verb].name);
        before = ",";
      }
      printf(":\n");
    }
    const char *value = flags[i].value;
    int width = printf("  --%s%s%s", flags[i].name, value ? "=" : "", value ? value : "");
    printf("%*s%s\n", 32 - width, "", flags[i].help);
  }
}

static double parse_number(cli_command_t *command, flag_t flag, const char *text, double high) {
  char *end;
  double value = strtod(text, &end);
  if (end == text || *end || !(0 <= value && value <= high))
    cli_fail_usage(command, "--%s takes a number from 0 to %g, not '%s'", flags[flag].name, high,
                   text);
  return value;
}

static int parse_count(cli_command_t *command, flag_t flag, const char *text, int low, int high) {
  char *end;
  long value = strtol(text, &end, 10);
  if (end == text || *end || value < low || value > high)
    cli_fail_usage(command, "--%s takes a whole number from %d to %d, not '%s'", flags[flag].name,
                   low, high, text);
  return (int)value;
}

static void parse_target(cli_command_t *command, cli_options_t *options, flag_t flag,
                         const char *text) {
  static const char *const names[] = {[FRIT_TARGET_DEFAULT] = "c",
                                      [FRIT_TARGET_CPU] = "cpu",
                                      [FRIT_TARGET_VM] = "vm",
                                      [FRIT_TARGET_VULKAN] = "vulkan",
                                      [FRIT_TARGET_CUDA] = "cuda"};
  const char *colon = strchrnul(text, ':');
  const char *name = cli_format(command, "%.*s", (int)(colon - text), text);
  int target = flag == FLAG_TARGET ? FRIT_TARGET_DEFAULT : FRIT_TARGET_CPU;
  while (!names[target] || strcmp(names[target], name) != 0)
    if (++target == CLI_COUNT_OF(names))
      cli_fail_usage(command, "--%s is cpu, vm, vulkan%s, not '%s'", flags[flag].name,
                     flag == FLAG_TARGET ? ", cuda or c" : " or cuda", text);
  if (*colon && target < FRIT_TARGET_VULKAN)
    cli_fail_usage(command, "only a GPU has a number, so '%s' is no device", text);
  options->compile.target = target;
  options->emits_c = target == FRIT_TARGET_DEFAULT;
  options->names_device = flag == FLAG_DEVICE || *colon;
  options->device_number = *colon ? parse_count(command, flag, colon + 1, 0, INT16_MAX) : 0;
}

static frit_phase_t parse_stage(cli_command_t *command, const char *text) {
  for (frit_phase_t stage = FRIT_PHASE_GRAPH; stage <= FRIT_PHASE_CODE; stage++)
    if (strcmp(frit_phase_name(stage), text) == 0) return stage;
  cli_fail_usage(command, "--stage is graph, plan, loop or code, not '%s'", text);
}

static void add(cli_words_t *words, const char *word) { words->items[words->count++] = word; }

static void take_flag(cli_command_t *command, cli_options_t *options, flag_t flag,
                      const char *value) {
  if (!(flags[flag].takers >> options->verb & 1))
    cli_fail_usage(command, "'frit %s' has no --%s", verbs[options->verb].name, flags[flag].name);
  switch (flag) {
    case FLAG_FUNCTION:
      options->compile.function = value + (*value == '@');
      break;
    case FLAG_DEVICE:
    case FLAG_TARGET:
      parse_target(command, options, flag, value);
      break;
    case FLAG_CPU:
    case FLAG_ARCH:
      options->compile.processors = value;
      break;
    case FLAG_TRIPLE:
      options->compile.triple = value;
      break;
    case FLAG_HOST_CALLS:
      options->compile.host_targets = value;
      break;
    case FLAG_SIZE:
      options->compile.sizes = options->compile.sizes
                                   ? cli_format(command, "%s,%s", options->compile.sizes, value)
                                   : value;
      break;
    case FLAG_PARAMETERS:
      if (options->parameters_path) cli_fail_usage(command, "--parameters is given twice");
      options->parameters_path = value + (*value == '@');
      break;
    case FLAG_PLATFORM:
      options->compile.platform_index = parse_count(command, flag, value, 0, INT16_MAX);
      break;
    case FLAG_STRIP:
      options->compile.strips = true;
      break;
    case FLAG_INPUT:
      add(&options->inputs, value);
      break;
    case FLAG_OUTPUT:
      if (*value != '@' || !value[1])
        cli_fail_usage(command, "--output takes @FILE, not '%s'", value);
      add(&options->outputs, value + 1);
      break;
    case FLAG_EXPECTED:
      add(&options->expected, value);
      break;
    case FLAG_ATOL:
      options->tolerance.absolute = parse_number(command, flag, value, 1e300);
      break;
    case FLAG_RTOL:
      options->tolerance.relative = parse_number(command, flag, value, 1e300);
      break;
    case FLAG_THREADS:
      options->threads = parse_count(command, flag, value, 1, MOST_THREADS);
      break;
    case FLAG_SECONDS:
      options->seconds = parse_number(command, flag, value, 1e6);
      break;
    case FLAG_JSON:
      options->prints_json = true;
      break;
    case FLAG_PROFILE:
      options->profiles = true;
      break;
    case FLAG_TRACE:
      options->trace_path = value;
      break;
    case FLAG_DOT:
      options->draws = true;
      break;
    case FLAG_STAGE:
      options->stage = parse_stage(command, value);
      break;
    case FLAG_HELP:
      options->verb = CLI_HELP;
      break;
  }
}

static cli_verb_t parse_verb(cli_command_t *command, const char *word) {
  for (int verb = 0; verb < CLI_COUNT_OF(verbs); verb++)
    if (strcmp(verbs[verb].name, word) == 0) return verb;
  if (strcmp(word, "--version") == 0) return CLI_VERSION;
  if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
    return CLI_HELP;
  cli_fail_usage(command, "'%s' is not a command", word);
}

static void take_word(cli_command_t *command, cli_options_t *options, int code, const char *word) {
  if (code >= FIRST_FLAG) {
    take_flag(command, options, (flag_t)(code - FIRST_FLAG), optarg);
  } else if (code == 1) {
    add(&options->programs, optarg);
  } else if (code == 'h') {
    options->verb = CLI_HELP;
  } else if (code == 'o' && options->verb == CLI_COMPILE) {
    options->module_path = optarg;
  } else if (code == 'O' && strlen(optarg) == 1 && strchr("0123", *optarg)) {
    options->compile.is_unoptimized = *optarg == '0';
  } else if (code == ':') {
    cli_fail_usage(command, "%s needs a value", word);
  } else {
    cli_fail_usage(command, "'frit %s' has no %s", verbs[options->verb].name, word);
  }
}

static bool names_c_file(const cli_options_t *options) {
  return options->module_path && cli_has_suffix(options->module_path, ".c");
}

static void refuse_conflicts(cli_command_t *command, const cli_options_t *options) {
  const frit_compile_options_t *compile = &options->compile;
  bool is_portable = compile->target == FRIT_TARGET_VM || compile->target == FRIT_TARGET_VULKAN;
  if (compile->processors && is_portable)
    cli_fail_usage(command, "--cpu and --arch are not for the VM or Vulkan");
  if (compile->triple && (is_portable || compile->target == FRIT_TARGET_CUDA))
    cli_fail_usage(command, "--triple is not for the VM or a GPU");
  if (options->stage && options->draws) cli_fail_usage(command, "give --stage or --dot, not both");
  if (options->emits_c != names_c_file(options))
    cli_fail_usage(command, "C is written by 'frit compile --target=c -o NAME.c'");
}

cli_options_t cli_options_parse(cli_command_t *command, int count, char **words) {
  if (count < 2) cli_fail_usage(command, "a command is needed");
  cli_options_t options = {parse_verb(command, words[1]), .tolerance = {1e-4}, .seconds = 1};
  cli_words_t *lists[] = {&options.programs, &options.inputs, &options.outputs, &options.expected};
  for (int i = 0; i < CLI_COUNT_OF(lists); i++)
    lists[i]->items = CLI_NEW(command, const char *, count);
  struct option known[CLI_COUNT_OF(flags) + 1] = {0};
  for (int i = 0; i < CLI_COUNT_OF(flags); i++)
    known[i] = (struct option){flags[i].name, flags[i].value ? required_argument : no_argument,
                               NULL, FIRST_FLAG + i};

  for (optind = 2; options.verb < CLI_HELP;) {
    const char *word = words[optind];
    int code = getopt_long(count, words, "-:ho:O:", known, NULL);
    if (code == -1) break;
    take_word(command, &options, code, word);
  }
  if (options.verb >= CLI_HELP) return options;
  while (optind < count) add(&options.programs, words[optind++]);

  const char *verb = verbs[options.verb].name;
  if (options.verb == CLI_DEVICES) {
    if (options.programs.count) cli_fail_usage(command, "'frit devices' takes no program");
    return options;
  }
  if (!options.programs.count) cli_fail_usage(command, "'frit %s' needs a program", verb);
  if (options.programs.count > 1 && options.verb != CLI_CHECK)
    cli_fail_usage(command, "'frit %s' takes one program, but '%s' is a second", verb,
                   options.programs.items[1]);
  if (options.verb == CLI_COMPILE && !options.module_path)
    cli_fail_usage(command, "'frit compile' needs -o MODULE");
  const char *processors = options.compile.processors;
  if (!options.compile.target && !options.emits_c && processors &&
      strncmp(processors, "sm_", 3) == 0)
    options.compile.target = FRIT_TARGET_CUDA;
  if (!options.compile.target && names_c_file(&options)) options.emits_c = true;
  refuse_conflicts(command, &options);
  return options;
}
