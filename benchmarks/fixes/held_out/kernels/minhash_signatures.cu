// MinHash signatures of documents: an atomic for every shingle, and each token is read once for each shingle it is in.
#include "fixes.cuh"
constexpr int DOCUMENTS = 2048, SHINGLES = 768, SPAN = 4, TOKENS = SHINGLES + SPAN - 1, HASHES = 128, CHUNK = 192;

// A thread applies one hash function to a chunk of a document. Minima are kept complemented, so they start from zero.
template <int F> __global__ void minhash_signatures(const unsigned* documents, unsigned* signatures) {
    const unsigned* tokens = documents + blockIdx.y * TOKENS + blockIdx.x * CHUNK;
    unsigned* signature = signatures + blockIdx.y * HASHES + threadIdx.x;
    unsigned seed = mix(threadIdx.x + 1), least = ~0u, window[SPAN] = {};
    if constexpr (FIXED(1))
        for (int k = 1; k < SPAN; k++) window[k] = tokens[k - 1];
    for (int s = 0; s < CHUNK; s++) {
        unsigned hash = seed;
        for (int k = 0; k < SPAN; k++) {
            window[k] = FIXED(1) && k + 1 < SPAN ? window[k + 1] : tokens[s + k];
            hash = (hash ^ window[k]) * 16777619u;
        }
        hash ^= hash >> 15;
        if constexpr (FIXED(0)) least = min(least, hash);
        else atomicMax(signature, ~hash);
    }
    if constexpr (FIXED(0)) atomicMax(signature, ~least);
}

int main() {
    auto documents = input<unsigned>(DOCUMENTS * TOKENS, 50000), signatures = output<unsigned>(DOCUMENTS * HASHES);
    combinations<2>({"atomics", "reuse"}, EACH {
        MASK;
        measure(name, minhash_signatures<F>, dim3(SHINGLES / CHUNK, DOCUMENTS), HASHES, 0, documents, signatures);
    });
}
