// A loan book's expected loss in each scenario of a two-factor model: only a thread a scenario, and double constants.
#include "fixes.cuh"
constexpr int SCENARIOS = 20480, LOANS = 2048;
struct alignas(16) Loan { float rating, market, sector, exposure; };
template <int F> __global__ void credit_losses(const Loan* loans, const float2* factors, float* losses) {
    using R = Real<FIXED(1)>;
    float2 draw = factors[THREAD];
    float market = 6 * draw.x - 3, sector = 6 * draw.y - 3, loss = 0;
    int count = LOANS / gridDim.y, first = blockIdx.y * count;
    for (int k = first; k < first + count; k++) {
        Loan loan = loans[k];
        float a = 0.5f * loan.market, b = 0.3f * loan.sector;
        float distance = (1.5f + loan.rating + a * market + b * sector) * rsqrtf(1 - a * a - b * b);
        float probability = R(0.5) * erfc(distance * R(0.7071067812));
        loss += R(0.45) * loan.exposure * probability;
    }
    if (FIXED(0)) atomicAdd(&losses[THREAD], loss);
    else losses[THREAD] = loss;
}
int main() {
    auto loans = (const Loan*)input(4 * LOANS);
    auto factors = (const float2*)input(2 * SCENARIOS);
    auto losses = output(SCENARIOS);
    combinations<2>({"more-blocks", "precision"}, EACH {
        MASK;
        measure(name, credit_losses<F>, dim3(SCENARIOS / 256, FIXED(0) ? 16 : 1), 256, 0, loans, factors, losses);
    });
}
