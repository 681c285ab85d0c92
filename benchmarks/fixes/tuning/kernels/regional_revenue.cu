// Revenue grouped by nation and month, after a filter: a global atomic for every row kept, and a table stored by rows.
#include "fixes.cuh"
constexpr int ROWS = 10000000, COLUMNS = 10, NATIONS = 25, MONTHS = 24, GROUPS = NATIONS * MONTHS, BLOCK = 256;
enum Column { NATION = 1, QUANTITY = 3, PRICE = 4, DISCOUNT = 5, DAY = 8 };
template <int F> __global__ void regional_revenue(const unsigned* __restrict__ table, unsigned least_quantity, unsigned long long* revenue) {
    __shared__ unsigned partial[FIXED(0) ? GROUPS : 1];
    if constexpr (FIXED(0)) {
        for (int g = threadIdx.x; g < GROUPS; g += BLOCK) partial[g] = 0;
        __syncthreads();
    }
    for (int row = THREAD; row < ROWS; row += THREADS) {
        auto read = [&](Column c) { return table[FIXED(1) ? c * ROWS + row : row * COLUMNS + c]; };
        unsigned quantity = read(QUANTITY) % 50, group = read(NATION) % NATIONS * MONTHS + read(DAY) / 30;
        unsigned cents = quantity * read(PRICE) * (100 - read(DISCOUNT) % 10) / 100;
        if (quantity < least_quantity) continue;
        if constexpr (FIXED(0)) atomicAdd(&partial[group], cents);
        else atomicAdd(&revenue[group], (unsigned long long)cents);
    }
    if constexpr (FIXED(0)) {
        __syncthreads();
        for (int g = threadIdx.x; g < GROUPS; g += BLOCK) atomicAdd(&revenue[g], (unsigned long long)partial[g]);
    }
}
int main() {
    auto table = input<unsigned>(ROWS * COLUMNS, MONTHS * 30);
    auto revenue = output<unsigned long long>(GROUPS);
    combinations<2>({"atomics", "coalesce"}, EACH { MASK; measure(name, regional_revenue<F>, SMS * 8, BLOCK, 0, table, 24u, revenue); });
}
