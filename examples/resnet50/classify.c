// Names what a photograph shows. The module does the resizing too, so it takes any size.
#include <frit/runtime.h>
#include <stb_image.h>
#include <stdio.h>
#include <stdlib.h>

static void require(bool holds, const char *subject, const char *message) {
  if (holds) return;
  fprintf(stderr, "%s: %s\n", subject, message);
  exit(1);
}

int main(int argc, char **argv) {
  require(argc == 4, "usage", "classify MODULE CLASSES PHOTOGRAPH");
  static char names[1000][256];
  FILE *file = fopen(argv[2], "r");
  for (int i = 0; i < 1000; i++)
    require(file && fgets(names[i], sizeof names[i], file), argv[2], "cannot read 1000 lines");
  fclose(file);

  int width, height;
  unsigned char *pixels = stbi_load(argv[3], &width, &height, NULL, 3);
  require(pixels, argv[3], stbi_failure_reason());
  frit_tensor_t image = {.dtype = FRIT_U8, .rank = 3, .dims = {height, width, 3}, .data = pixels};
  image.bytes = frit_tensor_size(&image);

  float chances[5];
  int32_t classes[5];
  frit_tensor_t results[] = {{.data = chances, .bytes = sizeof chances},
                             {.data = classes, .bytes = sizeof classes}};
  frit_module_t *module = NULL;
  frit_device_t *device = NULL;
  frit_instance_t *instance = NULL;
  frit_context_t *context = NULL;
  frit_error_t error;
  bool failed = frit_module_open(argv[1], &module, &error) ||
                frit_device_create(NULL, &device, &error) ||
                frit_instance_create(device, module, NULL, &instance, &error) ||
                frit_context_create(instance, NULL, &context, &error) ||
                frit_context_call(context, &image, 1, results, 2, &error);
  require(!failed, "classify", error.message);
  for (int i = 0; i < 5; i++) printf("%5.1f%%  %s", 100 * chances[i], names[classes[i]]);

  frit_context_release(context);
  frit_instance_release(instance);
  frit_device_release(device);
  frit_module_release(module);
  stbi_image_free(pixels);
  return 0;
}
