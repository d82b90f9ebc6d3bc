#include <stdio.h>
#include <stdlib.h>

static volatile long sink;

__attribute__((noinline)) static void read_input(void) { for (long i = 0; i < 20000000; i++) sink += i; }

__attribute__((noinline)) static void solve(long steps) { for (long i = 0; i < steps * 20000000; i++) sink ^= i; }

int main(int count, char **arguments) {
    long steps = atol(arguments[1]), width = count > 2 ? atol(arguments[2]) : 1;
    read_input();
    solve(steps);
    printf("error=%ld\n", 1200 / steps / width);
}
