// An AdamW update of float weights: the hyperparameters arrive as doubles, and blocks hold 1,024 threads.
#include "fixes.cuh"
constexpr int N = 20 << 20;
template <class R> struct Settings { R rate, beta1, beta2, epsilon, decay, unbias1, unbias2; };
template <int F> __global__ void adam_step(const float* __restrict__ gradients, Settings<Real<FIXED(0)>> s, float* __restrict__ means,
                                           float* __restrict__ variances, float* __restrict__ weights) {
    int i = THREAD;
    float g = gradients[i], w = weights[i];
    float m = s.beta1 * means[i] + (1 - s.beta1) * g, v = s.beta2 * variances[i] + (1 - s.beta2) * g * g;
    means[i] = m, variances[i] = v;
    weights[i] = w - s.rate * (m * s.unbias1 / (sqrt(v * s.unbias2) + s.epsilon) + s.decay * w);
}
int main() {
    auto gradients = input(N), means = updated(N), variances = updated(N), weights = updated(N);
    combinations<2>({"precision", "block-size"}, EACH {
        MASK;
        Settings<Real<FIXED(0)>> settings{1e-3, 0.9, 0.999, 1e-8, 0.01, 1.00003, 10.5};
        int block = FIXED(1) ? 256 : 1024;
        measure(name, adam_step<F>, N / block, block, 0, gradients, settings, means, variances, weights);
    });
}
