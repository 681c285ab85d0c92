// Tags words by Viterbi decoding: rows of the transition table share banks, and back pointers are shared 32-bit ints.
#include "fixes.cuh"
constexpr int SENTENCES = 6144, LENGTH = 80, TAGS = 32, VOCABULARY = 20000, WARPS = 4;

// A warp decodes a sentence, with one lane for each tag.
template <int F>
__global__ void viterbi_tags(const int* words, const float* transitions, const float* emissions, int* tags) {
    using Pointer = std::conditional_t<FIXED(1), unsigned char, int>;
    __shared__ float into[TAGS][TAGS + FIXED(0)], scores[WARPS][TAGS];
    __shared__ Pointer back[WARPS][LENGTH][TAGS];
    int warp = threadIdx.x / 32, tag = threadIdx.x % 32, first = (blockIdx.x * WARPS + warp) * LENGTH;
    for (int to = warp; to < TAGS; to += WARPS) into[to][tag] = transitions[to * TAGS + tag];
    scores[warp][tag] = emissions[words[first] * TAGS + tag];
    __syncthreads();
    for (int t = 1; t < LENGTH; t++) {
        float emission = emissions[words[first + t] * TAGS + tag], best = -INFINITY;
        int best_from = 0;
        for (int from = 0; from < TAGS; from++) {
            float score = scores[warp][from] + into[tag][from];
            if (score > best) best = score, best_from = from;
        }
        __syncwarp();
        scores[warp][tag] = best + emission;
        back[warp][t][tag] = best_from;
        __syncwarp();
    }
    if (tag != 0) return;
    int state = 0;
    for (int other = 1; other < TAGS; other++)
        if (scores[warp][other] > scores[warp][state]) state = other;
    for (int t = LENGTH - 1; t > 0; t--) {
        tags[first + t] = state;
        state = back[warp][t][state];
    }
    tags[first] = state;
}

int main() {
    auto words = input<int>(SENTENCES * LENGTH, VOCABULARY), tags = output<int>(SENTENCES * LENGTH);
    auto transitions = input(TAGS * TAGS), emissions = input(VOCABULARY * TAGS);
    combinations<2>({"bank-conflicts", "less-shared-memory"}, EACH {
        MASK;
        measure(name, viterbi_tags<F>, SENTENCES / WARPS, WARPS * 32, 0, words, transitions, emissions, tags);
    });
}
