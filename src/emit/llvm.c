// Compiles a Loop program with LLVM: batches of functions on several threads, then one link.
//
// Loop has done the optimising, so only LLVM's code generator runs.
#include "emit/llvm.h"

#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <stdio.h>
#include <string.h>

#include "emit/emit.h"
#include "emit/link.h"
#include "emit/threads.h"

// FRIT_BACK_ENDS names those that are linked in.
#define DEFINE_START(name, architecture) \
  static void start_##name(void) {       \
    LLVMInitialize##name##Target();      \
    LLVMInitialize##name##TargetMC();    \
    LLVMInitialize##name##AsmPrinter();  \
  }
FRIT_BACK_ENDS(DEFINE_START)

static const struct {
  const char *triple, *processor;
} systems[] = {
    [FRIT_X86_64] = {"x86_64-unknown-linux-gnu", "x86-64"},
    [FRIT_AARCH64] = {"aarch64-unknown-linux-gnu", "generic"},
    [FRIT_RISCV64] = {"riscv64-unknown-linux-gnu", "generic-rv64"},
};

enum {
  // Setting a batch up costs about as much as this many instructions.
  MIN_BATCH_WEIGHT = 100,
  // What a function costs beyond its instructions.
  FUNCTION_WEIGHT = 40,
};

// The functions of one LLVM module.
typedef struct batch {
  FRIT_LIST(const frit_loop_function_t *) functions;
  int64_t weight;
  LLVMCodeGenOptLevel level;
  frit_llvm_t llvm;
  LLVMMemoryBufferRef object, assembly;
  char *error;
} batch_t;

typedef struct compilation {
  const frit_loop_program_t *program;
  const char **symbols;
  frit_text_t *listing;
  batch_t *batches;
  int batch_count;
  frit_image_t image;
} compilation_t;

static bool has_feature(const frit_processor_t *processor, const char *feature) {
  size_t length = strlen(feature);
  for (const char *at = processor->features; at && (at = strstr(at, feature)); at += length)
    if (!at[length] || at[length] == ',') return true;
  return false;
}

static void start_llvm(void) {
  // All at once, since LLVM searches their list without a lock.
#define LIST(name, architecture) LLVMInitialize##name##TargetInfo();
  FRIT_BACK_ENDS(LIST)
  // That pass hides wide constants from instruction selection, whose rewrites count on folding
  // them, and can then undo each other for ever. A later pass still moves them out of loops.
  LLVMParseCommandLineOptions(2, (const char *[]){"frit", "-disable-constant-hoisting"}, NULL);
}

static void start_back_end(frit_job_t *job, const frit_processor_t *processor) {
#define START(name, architecture) [architecture] = start_##name,
  static void (*const starts[FRIT_ARCHITECTURE_COUNT])(void) = {FRIT_BACK_ENDS(START)};
  static pthread_once_t is_started = PTHREAD_ONCE_INIT;
  static pthread_once_t started[] = {PTHREAD_ONCE_INIT, PTHREAD_ONCE_INIT, PTHREAD_ONCE_INIT};
  if (!starts[processor->architecture])
    frit_fail(job, FRIT_UNSUPPORTED,
              "this build of Frit makes no code for %s; configure it with -DFRIT_CROSS=ON",
              processor->name);
  pthread_once(&is_started, start_llvm);
  pthread_once(&started[processor->architecture], starts[processor->architecture]);
}

// Code generation changes the module, so each output is made from a new one.
static LLVMMemoryBufferRef generate(batch_t *batch, LLVMTargetMachineRef machine,
                                    LLVMCodeGenFileType kind) {
  frit_llvm_t llvm = batch->llvm;
  LLVMContextRef context = llvm.context = LLVMContextCreate();
  LLVMContextSetDiscardValueNames(context, true);
  llvm.module = LLVMModuleCreateWithNameInContext("frit", context);
  LLVMSetTarget(llvm.module, systems[llvm.processor->architecture].triple);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
  LLVMSetModuleDataLayout(llvm.module, layout);
  LLVMDisposeTargetData(layout);
  llvm.builder = LLVMCreateBuilderInContext(context);
  llvm.i1 = LLVMInt1TypeInContext(context);
  llvm.i8 = LLVMInt8TypeInContext(context);
  llvm.i32 = LLVMInt32TypeInContext(context);
  llvm.i64 = LLVMInt64TypeInContext(context);
  llvm.pointer = LLVMPointerTypeInContext(context, 0);
  llvm.none = LLVMVoidTypeInContext(context);
  for (int i = 0; i < batch->functions.count; i++)
    frit_llvm_translate(&llvm, batch->functions.items[i]);

  LLVMMemoryBufferRef output = NULL;
  LLVMTargetMachineEmitToMemoryBuffer(machine, llvm.module, kind, &batch->error, &output);
  LLVMDisposeBuilder(llvm.builder);
  LLVMDisposeModule(llvm.module);
  LLVMContextDispose(context);
  return output;
}

static void compile_batch(void *context, int number) {
  const compilation_t *c = context;
  batch_t *batch = &c->batches[number];
  const frit_processor_t *processor = batch->llvm.processor;
  const char *triple = systems[processor->architecture].triple;
  LLVMTargetRef target;
  if (LLVMGetTargetFromTriple(triple, &target, &batch->error)) return;
  // The processor's name only tunes: it would imply features that a virtual machine may hide.
  LLVMTargetMachineRef machine =
      LLVMCreateTargetMachine(target, triple, systems[processor->architecture].processor,
                              processor->features, batch->level, LLVMRelocPIC, LLVMCodeModelSmall);
  // AArch64 would use this other selector for cold code.
  LLVMSetTargetMachineGlobalISel(machine, false);
  batch->object = generate(batch, machine, LLVMObjectFile);
  if (c->listing && !batch->error) batch->assembly = generate(batch, machine, LLVMAssemblyFile);
  LLVMDisposeTargetMachine(machine);
}

// Whether it is an entry that does too little itself to repay optimising: each of its loops, if it
// has any, launches a kernel. Long entries are like that, and LLVM is slow on long functions.
static bool is_cold(const frit_loop_function_t *function) {
  if (function->role != FRIT_LOOP_ENTRY) return false;
  int last_launch = -1, launches = 0, computing = 0;
  for (int i = 0; i < function->count; i++) {
    frit_value_t value = function->instructions[i];
    if (value->kind == FRIT_LOOP_LAUNCH) last_launch = i, launches++;
    computing += value->type.lanes > 1 || frit_dtype_is_float(value->type.dtype);
    if (value->kind == FRIT_LOOP_END && value->opener->kind != FRIT_LOOP_IF &&
        last_launch < value->opener->number)
      return false;
  }
  return computing <= launches;
}

static void add_to_batch(frit_job_t *job, batch_t *batch, const frit_loop_function_t *function) {
  FRIT_PUSH(job, batch->functions, function);
  batch->weight += FUNCTION_WEIGHT + function->count;
}

// Gives the batch the room that translation needs, since that cannot allocate.
static void prepare_batch(const compilation_t *c, batch_t *batch) {
  frit_job_t *job = c->program->job;
  int room = 0;
  for (int f = 0; f < batch->functions.count; f++) {
    const frit_loop_function_t *function = batch->functions.items[f];
    room = FRIT_MAX(room, function->count);
    for (int i = 0; i < function->count; i++) {
      FRIT_ASSERT(job, function->instructions[i]->kind != FRIT_LOOP_MATMUL);
      room = FRIT_MAX(room, function->instructions[i]->operand_count);
    }
  }
  const frit_processor_t *processor = &c->program->processor;
  batch->llvm = (frit_llvm_t){.processor = processor,
                              .symbols = c->symbols,
                              .has_mask_registers = has_feature(processor, "+avx512f") ||
                                                    processor->architecture == FRIT_RISCV64,
                              .slots = FRIT_NEW(job, frit_llvm_slot_t, room),
                              .values = FRIT_NEW(job, LLVMValueRef, room),
                              .types = FRIT_NEW(job, LLVMTypeRef, room)};
}

// A batch for each core, and one for the cold functions. They depend on the program and the
// processor alone, so the image does not depend on how threads are scheduled.
static void make_batches(compilation_t *c, int cores) {
  const frit_loop_program_t *program = c->program;
  batch_t *batches = FRIT_NEW(program->job, batch_t, cores + 1);
  for (int f = 0; f < program->functions.count; f++) {
    const frit_loop_function_t *function = program->functions.items[f];
    int chosen = 0;
    for (int i = 1; i < cores && batches[chosen].weight >= MIN_BATCH_WEIGHT; i++)
      if (batches[i].weight < batches[chosen].weight) chosen = i;
    add_to_batch(program->job, &batches[is_cold(function) ? cores : chosen], function);
  }
  c->batches = batches;
  for (int i = 0; i <= cores; i++) {
    if (!batches[i].functions.count) continue;
    batches[i].level = i == cores ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess;
    prepare_batch(c, &batches[i]);
    batches[c->batch_count++] = batches[i];
  }
}

static void link_batches(void *context) {
  compilation_t *c = context;
  frit_job_t *job = c->program->job;
  frit_object_t *objects = FRIT_NEW(job, frit_object_t, c->batch_count);
  for (int i = 0; i < c->batch_count; i++) {
    const batch_t *batch = &c->batches[i];
    if (batch->error) frit_fail(job, FRIT_INTERNAL, "LLVM failed: %s", batch->error);
    objects[i].length = LLVMGetBufferSize(batch->object);
    objects[i].bytes = LLVMGetBufferStart(batch->object);
    if (c->listing)
      frit_text_append(job, c->listing, LLVMGetBufferStart(batch->assembly),
                       LLVMGetBufferSize(batch->assembly));
  }
  c->image = frit_link(job, objects, c->batch_count, c->symbols, c->program->functions.count);
}

frit_image_t frit_emit_native(const frit_loop_t *loop, frit_text_t *listing) {
  const frit_loop_program_t *program = frit_loop_program(loop);
  const frit_processor_t *processor = &program->processor;
  frit_job_t *job = program->job;
  // Without these, fused multiply-adds and rounding would be calls into a library.
  if (processor->architecture == FRIT_X86_64 &&
      !(has_feature(processor, "+avx2") && has_feature(processor, "+fma")))
    frit_fail(job, FRIT_UNSUPPORTED,
              "native code needs an x86-64 processor with AVX2 and FMA, which %s is not; "
              "use the vm target",
              processor->name);
  start_back_end(job, processor);

  compilation_t c = {.program = program, .listing = listing};
  c.symbols = FRIT_NEW(job, const char *, program->functions.count);
  for (int i = 0; i < program->functions.count; i++)
    c.symbols[i] = frit_format(job, "f%d.%s", i, program->functions.items[i]->name);
  int cores = FRIT_MAX(1, FRIT_MIN(processor->cores, FRIT_EMIT_MAX_THREADS));
  make_batches(&c, cores);
  frit_emit_share_out(cores, FRIT_EMIT_USUAL_STACK, c.batch_count, compile_batch, &c);

  frit_code_t code = frit_job_try(job, link_batches, &c);
  for (int i = 0; i < c.batch_count; i++) {
    LLVMDisposeMemoryBuffer(c.batches[i].object);
    LLVMDisposeMemoryBuffer(c.batches[i].assembly);
    LLVMDisposeMessage(c.batches[i].error);
  }
  if (code != FRIT_OK) frit_fail_again(job);
  return c.image;
}

bool frit_emit_has_native(void) { return true; }

const char *frit_emit_host_name(frit_job_t *job) {
  // Copied aside first, since the job may fail.
  char name[64];
  char *owned = LLVMGetHostCPUName();
  snprintf(name, sizeof name, "%s", owned);
  LLVMDisposeMessage(owned);
  return frit_format(job, "%s", name);
}
