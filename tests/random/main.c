// Runs random programs in some way and on the VM at -O0, and shrinks those whose results differ.
//
// A worker process does all the work, and keeps its state in shared memory. If a program kills it,
// that is a failure like any other, and a new worker goes on from there.
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "random/ways.h"

static const char USAGE[] =
    "usage: random_programs [OPTION]... WAY...\n"
    "Seeds take the ways in turn: cpu, avx2, vm, threads, embedded, vulkan, cuda, c or xla.\n"
    "  -f SEED      the first (1)\n"
    "  -n COUNT     of programs\n"
    "  -j COUNT     of processes, which share them (1)\n"
    "  -t SECONDS   stop after so long\n"
    "  -k COUNT     stop after so many failures (1)\n"
    "  -s SECONDS   shrink each failure for so long at most (30)\n"
    "  -o FOLDER    write each there, as a program and the arguments for `frit run`\n"
    "  -p           print every program to standard error\n";

enum { HANG_SECONDS = 60 };

typedef struct search {
  uint64_t first, count, most_failures, seconds, shrink_seconds, processes;
  const char *folder;
  bool prints;
  int way_count;
  const way_t *ways[16];

  time_t start;
  uint64_t done, failures, skipped;

  // The simplest failure of this seed so far, and the next attempt at a simpler one.
  bool is_shrinking, has_shrunk;
  time_t shrink_start;
  choices_t best, attempt;
  int64_t best_cost, attempt_cost;
  int position, cut;
  frit_error_t error;
} search_t;

static trial_t trial_of(const search_t *search) {
  uint64_t seed = search->first + search->done;
  return (trial_t){.seed = seed, .way = search->ways[seed % (uint64_t)search->way_count]};
}

// The generator's job fails only for want of memory.
static program_t generate(trial_t *trial, const choices_t *fixed) {
  return trial->program = generate_program(&trial->job, trial->seed, fixed);
}

static void write_file(const char *path, const void *bytes, size_t length) {
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes, 1, length, file) != length || fclose(file)) perror(path);
}

static void report(search_t *search) {
  trial_t trial = trial_of(search);
  frit_job_t *job = &trial.job;
  program_t program = generate(&trial, &search->best);
  printf("\nseed %" PRIu64 ", %s: %s\n(%d cores, the cache divided by %d)\n%s", trial.seed,
         trial.way->name, search->error.message, program.cores, 1 << program.cache_shift,
         program.text);
  char *folder = frit_format(job, "%s/%" PRIu64, search->folder ? search->folder : "", trial.seed);
  frit_text_t flags = {0};
  frit_text_print(job, &flags, "%s/program.mlir", folder);
  if (search->folder) mkdir(search->folder, 0777), mkdir(folder, 0777);
  for (int i = 0; i < program.arguments.count; i++) {
    const argument_t *argument = &program.arguments.items[i];
    const frit_tensor_t *tensor = &argument->tensor;
    printf("%s %s=", argument->is_weight ? "weight" : "input", frit_tensor_type(tensor).text);
    for (size_t j = 0; j < FRIT_MIN(24, tensor->bytes / frit_dtype_size(tensor->dtype)); j++)
      printf("%g ", frit_tensor_get_real(tensor, j));
    printf("\n");
    char *path = frit_format(job, "%s/%d.bin", folder, i);
    frit_text_print(job, &flags, " --input=%s=@%s", frit_tensor_type(tensor).text, path);
    if (search->folder) write_file(path, tensor->data, tensor->bytes);
  }
  if (search->folder) {
    write_file(frit_format(job, "%s/program.mlir", folder), program.text, strlen(program.text));
    write_file(frit_format(job, "%s/arguments", folder), flags.bytes, flags.length);
  }
  fflush(stdout);
  frit_job_release(job);
}

// Lowers one choice of the best failure so as to give a cheaper program, if any is left to try.
static bool find_attempt(search_t *search) {
  trial_t trial = trial_of(search);
  program_t best = generate(&trial, &search->best);
  search->attempt_cost = search->best_cost = best.cost;
  while (search->attempt_cost >= best.cost && search->best.count < MAX_CHOICES &&
         time(NULL) < search->shrink_start + (time_t)search->shrink_seconds) {
    if (search->position >= best.choices.count) {
      if (!search->has_shrunk) break;
      search->has_shrunk = false;
      search->position = search->cut = 0;
    }
    choice_t choice = best.choices.items[search->position];
    int lower[] = {0, choice.value / 2, choice.value - 1}, cut = search->cut++;
    if (cut == 2) search->position++, search->cut = 0;
    if (!choice.value || (cut && lower[cut] <= lower[cut - 1])) continue;
    search->attempt.count = search->best.count + 1;
    memcpy(search->attempt.items, search->best.items, sizeof choice * (size_t)search->best.count);
    search->attempt.items[search->best.count] = (choice_t){choice.key, lower[cut]};
    trial_t other = trial_of(search);
    search->attempt_cost = generate(&other, &search->attempt).cost;
    frit_job_release(&other.job);
  }
  frit_job_release(&trial.job);
  return search->attempt_cost < best.cost;
}

// Takes the outcome of the attempt, which has failed if there is a message.
static void advance(search_t *search, const char *message) {
  if (message) {
    snprintf(search->error.message, sizeof search->error.message, "%s", message);
    search->best = search->attempt;
    if (!search->is_shrinking) search->shrink_start = time(NULL), search->position = 0;
    search->is_shrinking = search->has_shrunk = true;
    search->cut = 0;
  }
  if (search->is_shrinking) {
    if (find_attempt(search)) return;
    report(search);
    search->failures++;
  }
  search->is_shrinking = false;
  search->attempt.count = 0;
  search->done++;
}

static bool is_over(const search_t *search) {
  return !search->is_shrinking &&
         (search->done == search->count || search->failures == search->most_failures ||
          (uint64_t)(time(NULL) - search->start) >= search->seconds);
}

static void work(search_t *search) {
  signal(SIGPIPE, SIG_IGN);
  while (!is_over(search)) {
    trial_t trial = trial_of(search);
    generate(&trial, &search->attempt);
    if (search->prints && !search->is_shrinking) fputs(trial.program.text, stderr);
    alarm(HANG_SECONDS);
    bool has_failed = frit_job_try(&trial.job, run_trial, &trial);
    alarm(0);
    search->skipped += trial.was_skipped && !has_failed && !search->is_shrinking;
    advance(search, has_failed ? trial.job.error.message : NULL);
    frit_job_release(&trial.job);
  }
}

static bool read_options(search_t *search, int count, char **arguments) {
  static const char LETTERS[] = "fntksj";
  uint64_t *numbers[] = {&search->first,         &search->count,          &search->seconds,
                         &search->most_failures, &search->shrink_seconds, &search->processes};
  for (int letter; (letter = getopt(count, arguments, "f:n:t:k:s:j:o:p")) != -1;) {
    if (letter == '?') return false;
    if (letter == 'o')
      search->folder = optarg;
    else if (letter == 'p')
      search->prints = true;
    else
      *numbers[strchr(LETTERS, letter) - LETTERS] = strtoull(optarg, NULL, 10);
  }
  for (; optind < count && search->way_count < FRIT_COUNT_OF(search->ways); optind++)
    if (!(search->ways[search->way_count++] = way_named(arguments[optind]))) return false;
  return search->way_count && search->processes;
}

static int supervise(const search_t *options) {
  search_t *search =
      mmap(NULL, sizeof *search, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  *search = *options;
  while (!is_over(search)) {
    if (!fork()) work(search), _exit(0);
    int status;
    wait(&status);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NO_WAY)
      return printf("cannot run programs as %s\n", trial_of(search).way->name), EXIT_NO_WAY;
    if (status) advance(search, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "an exit");
  }
  printf("%" PRIu64 " programs from seed %" PRIu64 " in %d s: %" PRIu64 " failed, %" PRIu64
         " skipped\n",
         search->done, search->first, (int)(time(NULL) - search->start), search->failures,
         search->skipped);
  return search->failures > 0;
}

int main(int count, char **arguments) {
  static search_t search = {1, UINT32_MAX, 1, UINT64_MAX, 30, 1};
  if (!read_options(&search, count, arguments)) return fputs(USAGE, stderr), 2;
  setvbuf(stdout, NULL, _IOLBF, 0);
  search.start = time(NULL);
  for (uint64_t left = search.count; search.processes; search.first += search.count) {
    left -= search.count = left / search.processes--;
    if (!fork()) return supervise(&search);
  }
  int worst = 0;
  for (int status; wait(&status) > 0;) {
    if (WIFSIGNALED(status))
      printf("the generator itself failed: %s\n", strsignal(WTERMSIG(status)));
    worst = FRIT_MAX(worst, WIFEXITED(status) ? WEXITSTATUS(status) : 1);
  }
  return worst;
}
