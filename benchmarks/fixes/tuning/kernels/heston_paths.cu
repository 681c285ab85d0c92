// An Asian option by Monte Carlo under stochastic volatility: a fixed grid of 108 blocks, and double literals in the Euler step.
#include "fixes.cuh"
constexpr int PATHS = 1 << 20, STEPS = 126;
struct Model { float rate, reversion, level, volatility, correlation, independent, dt, strike; };
template <int F> __global__ void heston_paths(Model m, float* payoffs) {
    using R = Real<FIXED(1)>;
    for (int path = THREAD; path < PATHS; path += THREADS) {
        unsigned state = mix(path + 1);
        float log_price = 0, variance = m.level, total = 0;
        for (int step = 0; step < STEPS; step++) {
            float radius2 = R(-2.0) * __logf(uniform(state)), sine, cosine;
            __sincosf(R(6.283185307) * uniform(state), &sine, &cosine);
            float positive = fmaxf(variance, 0), shock = sqrtf(fmaxf(radius2, 1e-12f) * fmaxf(positive, 1e-12f) * m.dt);
            log_price += (m.rate - R(0.5) * positive) * m.dt + shock * cosine;
            variance += m.reversion * (m.level - positive) * m.dt + m.volatility * shock * (m.correlation * cosine + m.independent * sine);
            total += R(100.0) * __expf(log_price);
        }
        payoffs[path] = fmaxf(total / STEPS - m.strike, 0);
    }
}
int main() {
    Model model{0.03f, 2, 0.04f, 0.3f, -0.6f, 0.8f, 1.f / 252, 98};
    auto payoffs = output(PATHS);
    combinations<2>({"more-blocks", "precision"}, EACH { MASK; measure(name, heston_paths<F>, FIXED(0) ? PATHS / 256 : 108, 256, 0, model, payoffs); });
}
