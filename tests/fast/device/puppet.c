// Does what its first argument says, for the tests of `run`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int copy(FILE* from, FILE* to) {
    if (!from || !to) return 9;
    char part[4096];
    for (size_t size; (size = fread(part, 1, sizeof part, from));) fwrite(part, 1, size, to);
    return fclose(from) | fclose(to);
}

// Each pair of words, up to "--", names an original and its copy.
static int copy_files(int count, char** words) {
    int status = 0;
    for (int at = 0; at + 1 < count && strcmp(words[at], "--") && !status; at += 2)
        status = copy(fopen(words[at], "rb"), fopen(words[at + 1], "wb"));
    return status;
}

int main(int count, char** words) {
    if (!strcmp(words[1], "exit")) return atoi(words[2]);
    if (!strcmp(words[1], "abort")) abort();
    if (!strcmp(words[1], "wait")) return sleep(600);
    if (!strcmp(words[1], "cat")) return copy(stdin, stdout);
    if (!strcmp(words[1], "copy")) return copy_files(count - 2, words + 2);
    for (int at = 2; at < count; ++at) printf("[%s]", words[at]);
    return 0;
}
