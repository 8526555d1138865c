// Runs a model in a peer:
//
//     driver MODEL THREADS INFERENCES
//
// It reads input0.bin and so on, writes output0.bin and so on, and puts the milliseconds of each
// inference in times.txt. It prints what `armnn-run --start-up` prints.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "driver.h"

void fail(const char* what, int status) {
    fprintf(stderr, "%s failed with status %d\n", what, status);
    exit(1);
}

void* allocate(size_t count, size_t size) {
    void* memory = calloc(count ? count : 1, size);
    if (!memory) fail("calloc", errno);
    return memory;
}

static void transfer(struct buffer buffer, size_t index, int writes) {
    char name[40];
    snprintf(name, sizeof name, "%s%zu.bin", writes ? "output" : "input", index);
    FILE* file = fopen(name, writes ? "wb" : "rb");
    if (!file) fail(name, errno);
    const size_t done = writes ? fwrite(buffer.data, 1, buffer.size, file)
                               : fread(buffer.data, 1, buffer.size, file);
    if (fclose(file) != 0 || done != buffer.size) fail(name, errno);
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void print_start_up(double first_result) {
    printf("first result after %.3f ms\n", first_result);
    FILE* status = fopen("/proc/self/status", "r");
    if (!status) return;
    for (char line[128]; fgets(line, sizeof line, status);) {
        if (strncmp(line, "VmHWM:", 6) == 0)
            printf("peak resident memory: %d KiB\n", atoi(line + 6));
    }
    fclose(status);
}

int main(int argc, char** argv) {
    if (argc != 4) fail("reading the arguments", argc);
    const int inferences = atoi(argv[3]);
    double* times = allocate(inferences, sizeof *times);
    const double launch = milliseconds();
    double first_result = 0;
    load(argv[1], atoi(argv[2]));
    for (size_t index = 0; input(index).data; ++index) transfer(input(index), index, 0);
    for (int run = 0; run < inferences; ++run) {
        const double start = milliseconds();
        infer();
        times[run] = milliseconds() - start;
        if (run == 0) first_result = start + times[run] - launch;
    }
    for (size_t index = 0; output(index).data; ++index) transfer(output(index), index, 1);
    FILE* file = fopen("times.txt", "w");
    if (!file) fail("times.txt", errno);
    for (int run = 0; run < inferences; ++run) fprintf(file, "%f\n", times[run]);
    if (fclose(file) != 0) fail("times.txt", errno);
    free(times);
    print_start_up(first_result);
}
