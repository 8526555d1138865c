// What main.c needs of a peer. Each function ends the program if it fails.
#pragma once

#include <stddef.h>

struct buffer {
    void* data;
    size_t size;
};

void load(const char* model, int threads);
// Past the last one, `data` is null.
struct buffer input(size_t index);
struct buffer output(size_t index);
// Its address marks the start of each inference in a count.
void infer(void);

_Noreturn void fail(const char* what, int status);
void* allocate(size_t count, size_t size);

#define CHECK(function, ...)                           \
    do {                                               \
        const int status = (int)function(__VA_ARGS__); \
        if (status != 0) fail(#function, status);      \
    } while (0)
