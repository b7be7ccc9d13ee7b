// What an emulated kernel asks of the mock.
#ifndef FRIT_TESTS_CUDA_SERVICES_H
#define FRIT_TESTS_CUDA_SERVICES_H

typedef enum mock_mma { MOCK_MMA_F16, MOCK_MMA_BF16, MOCK_MMA_I8 } mock_mma_t;

// A `line` of the kernel's text tells one instruction from another.
typedef struct mock_services {
  int tile, thread;
  // The address of a kernel's array: a table, or shared memory with elements of that many bytes.
  unsigned long long (*address)(const void *array, int bytes, int shared_element_bytes);
  void (*load)(void *to, unsigned long long from, int bytes);
  void (*store)(unsigned long long to, const void *from, int bytes);
  void *(*atomic)(unsigned long long place);
  unsigned short (*narrow)(float value, int to_bf16);
  float (*widen_f16)(unsigned short value);
  void (*barrier)(int line);
  unsigned (*exchange)(int line, unsigned value, int distance);
  void (*mma)(int line, mock_mma_t type, void *d, const void *c, const unsigned *a,
              const unsigned *b);
} mock_services_t;

#endif  // FRIT_TESTS_CUDA_SERVICES_H
