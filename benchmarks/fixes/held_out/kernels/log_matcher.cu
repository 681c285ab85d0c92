// Counts a finite automaton's matches in each line of a log: text is read a byte at a time, in blocks of one warp.
#include "fixes.cuh"
constexpr int LINES = 1 << 19, WIDTH = 160, STATES = 24, SYMBOLS = 128, FIRST_ACCEPTING = 22;

template <int F> __global__ void log_matcher(const unsigned char* text, const unsigned char* next, int* matches) {
    const unsigned char* line = text + THREAD * WIDTH;
    int state = 0, found = 0;
    auto consume = [&](unsigned symbol) {
        state = next[state * SYMBOLS + symbol];
        found += state >= FIRST_ACCEPTING;
    };
    if constexpr (FIXED(0)) {
        for (int at = 0; at < WIDTH; at += 16) {
            uint4 chunk = *(const uint4*)(line + at);
            unsigned words[] = {chunk.x, chunk.y, chunk.z, chunk.w};
#pragma unroll
            for (int b = 0; b < 16; b++) consume(words[b / 4] >> b % 4 * 8 & 255);
        }
    } else {
        for (int at = 0; at < WIDTH; at++) consume(line[at]);
    }
    matches[THREAD] = found;
}

int main() {
    auto text = input<unsigned char>(LINES * WIDTH, SYMBOLS), next = input<unsigned char>(STATES * SYMBOLS, STATES);
    auto matches = output<int>(LINES);
    combinations<2>({"wider-loads", "block-size"}, EACH {
        MASK;
        int block = FIXED(1) ? 256 : 32;
        measure(name, log_matcher<F>, LINES / block, block, 0, text, next, matches);
    });
}
