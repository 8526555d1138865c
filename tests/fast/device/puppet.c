// Does what its first argument says, for the tests of `run`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int copy(FILE* from, FILE* to) {
    if (!from || !to) return 9;
    for (int byte; (byte = fgetc(from)) != EOF;) fputc(byte, to);
    return fclose(to);
}

int main(int count, char** words) {
    if (!strcmp(words[1], "exit")) return atoi(words[2]);
    if (!strcmp(words[1], "abort")) abort();
    if (!strcmp(words[1], "wait")) return sleep(600);
    if (!strcmp(words[1], "cat")) return copy(stdin, stdout);
    if (!strcmp(words[1], "copy")) return copy(fopen(words[2], "rb"), fopen(words[3], "wb"));
    for (int at = 2; at < count; ++at) printf("[%s]", words[at]);
    return 0;
}
