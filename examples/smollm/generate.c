// Answers a prompt with SmolLM2, and prints the reply as it comes.
#include <frit/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "tokenizer.h"

enum {
  MAX_LENGTH = 8192,  // of prompt and reply together: the model's limit
  CHUNK = 128,        // tokens of the prompt in one call, which bounds the workspace
  PORTS = 1 + 60,     // the tokens, and then the keys and the values of 30 layers
};

static const char USAGE[] =
    "usage: generate [-n MAX_TOKENS] [-t THREADS] [-i] MODULE TOKENIZER PROMPT\n"
    "  -i  prints the ids of the prompt's tokens and of the reply's, in place of text";

static frit_error_t error;

static void require(bool holds, const char *message) {
  if (holds) return;
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(frit_code_t code) { require(code == FRIT_OK, error.message); }

static int parse_count(const char *text) {
  char *end;
  long count = strtol(text, &end, 10);
  require(end != text && !*end && count >= 0 && count <= MAX_LENGTH, USAGE);
  return (int)count;
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// Adds tokens to the text in the cache, and returns the likeliest one to follow them. The cache's
// buffers are both inputs and results, so only the new rows are written.
static int32_t advance(frit_context_t *function, frit_tensor_t *cache, int32_t *tokens, int count) {
  int32_t next;
  frit_tensor_t inputs[PORTS] = {{FRIT_I32, 1, {count}, tokens, count * sizeof *tokens, false}};
  frit_tensor_t results[PORTS] = {{.data = &next, .bytes = sizeof next}};
  for (int i = 1; i < PORTS; i++) {
    cache[i - 1].dims[0] += count;
    inputs[i] = results[i] = cache[i - 1];
  }
  check(frit_context_call(function, inputs, PORTS, results, PORTS, &error));
  return next;
}

int main(int argc, char **argv) {
  frit_device_options_t options = {0};
  int limit = 512;
  bool prints_ids = false;
  for (int flag; (flag = getopt(argc, argv, "n:t:i")) != -1;) {
    require(flag != '?', USAGE);
    if (flag == 'n') limit = parse_count(optarg);
    if (flag == 't') options.threads = parse_count(optarg);
    if (flag == 'i') prints_ids = true;
  }
  require(argc - optind == 3, USAGE);

  tokenizer_t *tokenizer = tokenizer_read(argv[optind + 1]);
  require(tokenizer, "TOKENIZER must be the tokenizer.bin that export.py writes");
  int count;
  int32_t *prompt = tokenizer_encode_chat(tokenizer, argv[optind + 2], &count);
  require(prompt, "out of memory");
  require(count < MAX_LENGTH, "the prompt is longer than the model's 8192 tokens");
  if (limit > MAX_LENGTH - count) limit = MAX_LENGTH - count;
  for (int i = 0; prints_ids && i < count; i++) printf("%d%c", prompt[i], " \n"[i == count - 1]);

  // Both functions use the one instance's weights.
  frit_module_t *module;
  frit_device_t *device;
  frit_instance_t *instance;
  frit_context_t *prefill, *decode;
  check(frit_module_open(argv[optind], &module, &error));
  check(frit_device_create(&options, &device, &error));
  check(frit_instance_create(device, module, NULL, &instance, &error));
  check(frit_context_create(instance, "prefill", &prefill, &error));
  check(frit_context_create(instance, "decode", &decode, &error));

  const frit_signature_t *signature = frit_context_signature(decode);
  require(signature->input_count == PORTS, "the module is not SmolLM2's");
  frit_tensor_t cache[PORTS - 1];
  for (int i = 0; i < PORTS - 1; i++) {
    cache[i] = signature->inputs[i + 1].type;
    cache[i].dims[0] = count + limit;
    check(frit_device_allocate(device, &cache[i], &error));
    cache[i].dims[0] = 0;
  }

  double start = seconds();
  int32_t token = TURN_END;
  for (int i = 0; i < count; i += CHUNK)
    token = advance(prefill, cache, prompt + i, count - i < CHUNK ? count - i : CHUNK);
  double middle = seconds();
  int made = 0;
  for (; made < limit && token != TURN_END; made++) {
    const int32_t *starts = tokenizer->starts + token;
    if (prints_ids) {
      printf("%d ", token);
    } else {
      fwrite(tokenizer->texts + starts[0], 1, starts[1] - starts[0], stdout);
    }
    fflush(stdout);
    token = advance(decode, cache, &token, 1);
  }
  putchar('\n');
  fflush(stdout);
  fprintf(stderr, "prompt: %d tokens, %.0f a second; reply: %d tokens, %.1f a second\n", count,
          count / (middle - start), made, made / (seconds() - middle));

  for (int i = 0; i < PORTS - 1; i++) frit_device_free(device, &cache[i]);
  frit_context_release(decode);
  frit_context_release(prefill);
  frit_instance_release(instance);
  frit_device_release(device);
  frit_module_release(module);
  free(prompt);
  free(tokenizer);
  return 0;
}
