// Routes tokens to their six best experts: an indexed shortlist, exact sigmoids, and logits read one at a time.
#include "fixes.cuh"
constexpr int TOKENS = 1 << 19, EXPERTS = 64, TOP = 6;

template <int F> __device__ float divide(float a, float b) { return FIXED(1) ? __fdividef(a, b) : a / b; }

template <int F> __global__ void expert_router(const float* logits, const float* biases, float* weights, int* chosen) {
    const float* row = logits + THREAD * EXPERTS;
    float gates[TOP] = {};
    int experts[TOP] = {};
    auto consider = [&](int expert, float logit) {
        float gate = divide<F>(1, 1 + (FIXED(1) ? __expf(-logit) : expf(-logit))) + 0.01f * biases[expert];
        if (gate <= gates[TOP - 1]) return;
        if constexpr (FIXED(0)) {
#pragma unroll
            for (int k = TOP - 1; k > 0; k--) {
                if (gates[k - 1] < gate) gates[k] = gates[k - 1], experts[k] = experts[k - 1];
                else if (gates[k] < gate) gates[k] = gate, experts[k] = expert;
            }
            if (gates[0] < gate) gates[0] = gate, experts[0] = expert;
        } else {
            int k = TOP - 1;
            for (; k > 0 && gates[k - 1] < gate; k--) gates[k] = gates[k - 1], experts[k] = experts[k - 1];
            gates[k] = gate, experts[k] = expert;
        }
    };
    if constexpr (FIXED(2)) {
#pragma unroll 1
        for (int e = 0; e < EXPERTS; e += 4) {
            float4 four = *(const float4*)(row + e);
            consider(e, four.x), consider(e + 1, four.y), consider(e + 2, four.z), consider(e + 3, four.w);
        }
    } else {
#pragma unroll 4
        for (int e = 0; e < EXPERTS; e++) consider(e, row[e]);
    }
    float total = 0;
    for (int k = 0; k < TOP; k++) total += gates[k];
    for (int k = 0; k < TOP; k++) {
        weights[k * TOKENS + THREAD] = divide<F>(gates[k], total);
        chosen[k * TOKENS + THREAD] = experts[k];
    }
}

int main() {
    auto logits = input(TOKENS * EXPERTS), biases = input(EXPERTS), weights = output(TOKENS * TOP);
    auto chosen = output<int>(TOKENS * TOP);
    combinations<3>({"local-memory", "fast-math", "wider-loads"}, EACH {
        MASK;
        measure(name, expert_router<F>, TOKENS / 256, 256, 0, logits, biases, weights, chosen);
    });
}
