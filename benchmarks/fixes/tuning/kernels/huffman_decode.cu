// Decodes a prefix code, a chunk a thread: a shared table of ints where bytes would do, and chunks written out whole.
#include "fixes.cuh"
constexpr int CHUNKS = 1 << 18, SYMBOLS = 256, LONGEST = 12, CODES = 1 << LONGEST, WORDS = SYMBOLS * LONGEST / 32 + 1;
template <int F> __global__ void huffman_decode(const unsigned* stream, const uchar2* codes, unsigned char* text) {
    using Entry = std::conditional_t<FIXED(0), uchar2, uint2>;  // a symbol and the length of its code
    __shared__ Entry table[CODES];
    for (int k = threadIdx.x; k < CODES; k += blockDim.x) {
        uchar2 code = codes[k];
        table[k] = Entry{code.x, code.y};
    }
    __syncthreads();
    int chunk = THREAD, word = 0, held = 0;
    unsigned long long bits = 0;
    for (int k = 0; k < SYMBOLS; k++) {
        if (held < LONGEST) bits = bits << 32 | stream[word++ * CHUNKS + chunk], held += 32;
        Entry entry = table[bits >> (held - LONGEST) & (CODES - 1)];
        held -= entry.y;
        text[FIXED(1) ? k * CHUNKS + chunk : chunk * SYMBOLS + k] = entry.x;
    }
}
int main() {
    auto stream = input<unsigned>(WORDS * CHUNKS, ~0u);
    auto codes = input_from<uchar2>(CODES, [](size_t bits) {
        int length = 4;
        while (length < LONGEST && !(bits >> (LONGEST + 1 - length / 2))) length += 2;
        return make_uchar2(bits >> (LONGEST - length), length);
    });
    auto text = output<unsigned char>(CHUNKS * SYMBOLS);
    combinations<2>({"less-shared-memory", "coalesce"}, EACH {
        MASK;
        measure(name, huffman_decode<F>, CHUNKS / 128, 128, 0, stream, codes, text);
    });
}
