// Move-to-front coding, a chunk a thread: the list is an indexed array, and more chunks are open than L1 can hold.
#include "fixes.cuh"
constexpr int BLOCK = 128, CHUNKS = SMS * 16 * BLOCK, WORDS = 48, ALPHABET = 64;
template <int F> __global__ void move_to_front(const unsigned* text, unsigned* ranks) {
    __shared__ unsigned char lists[ALPHABET][BLOCK];
    unsigned char own[ALPHABET];
    auto list = [&](int rank) -> unsigned char& {
        if constexpr (FIXED(0)) return lists[rank][threadIdx.x];
        else return own[rank];
    };
    for (int chunk = THREAD; chunk < CHUNKS; chunk += THREADS) {
        for (int rank = 0; rank < ALPHABET; rank++) list(rank) = rank;
        for (int word = chunk * WORDS; word < (chunk + 1) * WORDS; word++) {
            unsigned symbols = text[word], coded = 0;
            for (int shift = 0; shift < 32; shift += 8) {
                int symbol = symbols >> shift & 255, rank = 0, displaced = list(0);
                while (displaced != symbol) {
                    int next = list(++rank);
                    list(rank) = displaced;
                    displaced = next;
                }
                list(0) = symbol;
                coded |= rank << shift;
            }
            ranks[word] = coded;
        }
    }
}
int main() {
    auto text = (const unsigned*)input<unsigned char>(4 * WORDS * CHUNKS, 12);
    auto ranks = (unsigned*)output<unsigned char>(4 * WORDS * CHUNKS);
    combinations<2>({"local-memory", "fewer-warps"}, EACH {
        MASK;
        measure(name, move_to_front<F>, SMS * (FIXED(1) ? 8 : 16), BLOCK, 0, text, ranks);
    });
}
