// Twelve small programs from science and engineering, each with one step on one stream and a merged form of that step.
// The first six launch many short kernels; the last six launch a few kernels over large arrays.
#include "step_timing.cuh"
#include <cuda_fp16.h>

constexpr int BLOCK = 256, REDUCTION_THREADS = 1024 * BLOCK, MEBI = 1 << 20;
#define FOR_EACH(i, n) for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += gridDim.x * blockDim.x)

template <class Kernel, class... Arguments> void launch(Kernel kernel, int threads, Arguments... arguments) {
    kernel<<<(threads + BLOCK - 1) / BLOCK, BLOCK, 0, stream>>>(arguments...);
}
template <class T> __global__ void fill_uniform(int n, T *values, float low, float high, unsigned seed) {
    FOR_EACH(i, n) {
        unsigned hash = (i + seed * 0x9e3779b9u) * 0x85ebca6bu;
        hash = (hash ^ hash >> 15) * 0xc2b2ae35u;
        values[i] = T(low + (high - low) * (hash >> 8) / 16777216.f);
    }
}
unsigned next_seed = 1;
template <class T = float> T *uniform(int n, float low, float high) {
    T *values = zeros<T>(n);
    launch(fill_uniform<T>, n, n, values, low, high, next_seed++);
    return values;
}
template <class Step> Program both_forms(Step step) { return {[=] { step(false); }, [=] { step(true); }}; }

__device__ void add_block_sum(float value, float *total) {
    __shared__ float partial[BLOCK];
    partial[threadIdx.x] = value;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}
// The five-point stencil on a square grid with no flux through its edges.
__device__ float laplacian(const float *u, int i, int side) {
    int x = i % side, y = i / side;
    return u[i - (x > 0)] + u[i + (x < side - 1)] + u[y > 0 ? i - side : i] + u[y < side - 1 ? i + side : i] - 4 * u[i];
}
__device__ float screened(const float *u, int i, int side, float shift) { return shift * u[i] - laplacian(u, i, side); }
__global__ void dot(int n, const float *a, const float *b, float *total) {
    float sum = 0;
    FOR_EACH(i, n) sum += a[i] * b[i];
    add_block_sum(sum, total);
}

// Ten conjugate-gradient iterations on a screened Poisson equation.
__global__ void start_search(int n, const float *rhs, float *x, float *r, float *p, int scalar_count, float *scalars) {
    FOR_EACH(i, n) x[i] = 0, r[i] = p[i] = rhs[i];
    FOR_EACH(i, scalar_count) scalars[i] = 0;
}
__global__ void apply_matrix(int side, const float *p, float *ap) {
    FOR_EACH(i, side * side) ap[i] = screened(p, i, side, .01f);
}
__global__ void add_scaled(int n, float sign, const float *rr, const float *pap, const float *x, float *y) {
    FOR_EACH(i, n) y[i] += sign * *rr / *pap * x[i];
}
__global__ void next_direction(int n, const float *rr, const float *r, float *p) {
    FOR_EACH(i, n) p[i] = r[i] + rr[1] / rr[0] * p[i];
}
__global__ void apply_and_dot(int side, const float *p, float *ap, float *pap) {
    float sum = 0;
    FOR_EACH(i, side * side) {
        float product = screened(p, i, side, .01f);
        sum += p[i] * product, ap[i] = product;
    }
    add_block_sum(sum, pap);
}
__global__ void advance_and_dot(int n, float *rr, float *pap, const float *p, const float *ap, float *x, float *r) {
    float alpha = *rr / *pap, sum = 0;
    FOR_EACH(i, n) {
        float residual = r[i] - alpha * ap[i];
        x[i] += alpha * p[i], r[i] = residual, sum += residual * residual;
    }
    add_block_sum(sum, rr + 1);
}
Program conjugate_gradient() {
    const int side = 512, n = side * side, iterations = 10, scalar_count = 2 * iterations + 1;
    float *rhs = uniform(n, -1, 1), *x = zeros<float>(n), *r = zeros<float>(n), *p = zeros<float>(n);
    float *ap = zeros<float>(n), *scalars = zeros<float>(scalar_count);
    return both_forms([=](bool fused) {
        launch(start_search, n, n, rhs, x, r, p, scalar_count, scalars), launch(dot, n, n, r, r, scalars);
        for (float *rr = scalars, *pap = scalars + iterations + 1; rr < scalars + iterations; ++rr, ++pap) {
            if (fused) launch(apply_and_dot, n, side, p, ap, pap), launch(advance_and_dot, n, n, rr, pap, p, ap, x, r);
            else {
                launch(apply_matrix, n, side, p, ap), launch(dot, n, n, p, ap, pap);
                launch(add_scaled, n, n, 1.f, rr, pap, p, x), launch(add_scaled, n, n, -1.f, rr, pap, ap, r);
                launch(dot, n, n, r, r, rr + 1);
            }
            launch(next_direction, n, n, rr, r, p);
        }
    });
}

// One multigrid V-cycle with damped Jacobi smoothing.
struct Level { int side; float shift, *u, *rhs, *scratch; };
__device__ float defect(Level grid, int i) { return grid.rhs[i] - screened(grid.u, i, grid.side, grid.shift); }
__global__ void jacobi(Level grid) {
    FOR_EACH(i, grid.side * grid.side) grid.scratch[i] = grid.u[i] + .8f / (4 + grid.shift) * defect(grid, i);
}
__global__ void store_defect(Level grid) { FOR_EACH(i, grid.side * grid.side) grid.scratch[i] = defect(grid, i); }
template <bool FUSED> __global__ void restrict_defect(Level fine, Level coarse) {
    auto at = [&](int j) { return FUSED ? defect(fine, j) : fine.scratch[j]; };
    FOR_EACH(i, coarse.side * coarse.side) {
        int j = 2 * (i / coarse.side * fine.side + i % coarse.side);
        coarse.rhs[i] = at(j) + at(j + 1) + at(j + fine.side) + at(j + fine.side + 1), coarse.u[i] = 0;
    }
}
__global__ void prolong(Level fine, Level coarse) {
    FOR_EACH(i, fine.side * fine.side) fine.u[i] += coarse.u[i / fine.side / 2 * coarse.side + i % fine.side / 2];
}
void v_cycle(const std::vector<Level> &levels, size_t depth, bool fused) {
    Level grid = levels[depth], swapped = {grid.side, grid.shift, grid.scratch, grid.rhs, grid.u};
    int n = grid.side * grid.side;
    launch(jacobi, n, grid), launch(jacobi, n, swapped);
    if (depth + 1 < levels.size()) {
        if (!fused) launch(store_defect, n, grid);
        launch(fused ? restrict_defect<true> : restrict_defect<false>, n / 4, grid, levels[depth + 1]);
        v_cycle(levels, depth + 1, fused), launch(prolong, n, grid, levels[depth + 1]);
    }
    launch(jacobi, n, grid), launch(jacobi, n, swapped);
}
Program multigrid() {
    std::vector<Level> levels;
    for (int side = 1024, n = side * side; side >= 32; side /= 2, n /= 4)
        levels.push_back({side, 2000.f / n, zeros<float>(n), uniform(n, -1, 1), zeros<float>(n)});
    return both_forms([=](bool fused) { v_cycle(levels, 0, fused); });
}

// Eight time steps of the Gray-Scott reaction-diffusion system.
__global__ void store_laplacian(int side, const float *u, float *out) {
    FOR_EACH(i, side * side) out[i] = laplacian(u, i, side);
}
__device__ void react(float u, float v, float lap_u, float lap_v, float &next_u, float &next_v) {
    next_u = u + .16f * lap_u - u * v * v + .04f * (1 - u), next_v = v + .08f * lap_v + u * v * v - .095f * v;
}
__global__ void react_in_place(int n, float *u, float *v, const float *lap_u, const float *lap_v) {
    FOR_EACH(i, n) react(u[i], v[i], lap_u[i], lap_v[i], u[i], v[i]);
}
__global__ void diffuse_and_react(int side, const float *u, const float *v, float *next_u, float *next_v) {
    FOR_EACH(i, side * side) react(u[i], v[i], laplacian(u, i, side), laplacian(v, i, side), next_u[i], next_v[i]);
}
Program gray_scott() {
    const int side = 1536, n = side * side;
    float *u = uniform(n, .3f, .5f), *v = uniform(n, .2f, .3f), *work_u = zeros<float>(n), *work_v = zeros<float>(n);
    return both_forms([=](bool fused) {
        for (int t = 0; t < 8; ++t)
            if (!fused) {
                launch(store_laplacian, n, side, u, work_u), launch(store_laplacian, n, side, v, work_v);
                launch(react_in_place, n, n, u, v, work_u, work_v);
            } else if (t % 2 == 0) launch(diffuse_and_react, n, side, u, v, work_u, work_v);
            else launch(diffuse_and_react, n, side, work_u, work_v, u, v);
    });
}

// Twelve velocity-Verlet steps of a ring of particles joined by anharmonic springs.
constexpr float DT = .01f;
__device__ float ring_force(const float *x, int i, int n) {
    float left = x[i] - x[i ? i - 1 : n - 1], right = x[i + 1 < n ? i + 1 : 0] - x[i];
    return right - left + .7f * (right * right * right - left * left * left);
}
__global__ void spring_forces(int n, const float *x, float *force) { FOR_EACH(i, n) force[i] = ring_force(x, i, n); }
__global__ void half_kick(int n, const float *force, const float *mass, float *v) {
    FOR_EACH(i, n) v[i] += DT / 2 * force[i] / mass[i];
}
__global__ void drift(int n, const float *v, float *x) { FOR_EACH(i, n) x[i] += DT * v[i]; }
__global__ void kick_and_drift(int n, const float *force, const float *mass, float *v, float *x) {
    FOR_EACH(i, n) {
        float velocity = v[i] + DT / 2 * force[i] / mass[i];
        x[i] += DT * velocity, v[i] = velocity;
    }
}
__global__ void forces_and_kick(int n, const float *x, const float *mass, float *force, float *v) {
    FOR_EACH(i, n) {
        float pull = ring_force(x, i, n);
        v[i] += DT / 2 * pull / mass[i], force[i] = pull;
    }
}
Program spring_ring() {
    const int n = 1000000;
    float *x = zeros<float>(n), *force = zeros<float>(n), *v = uniform(n, -.5f, .5f), *mass = uniform(n, 1, 2);
    return both_forms([=](bool fused) {
        for (int t = 0; t < 12; ++t)
            if (!fused) {
                launch(half_kick, n, n, force, mass, v), launch(drift, n, n, v, x);
                launch(spring_forces, n, n, x, force), launch(half_kick, n, n, force, mass, v);
            } else launch(kick_and_drift, n, n, force, mass, v, x), launch(forces_and_kick, n, n, x, mass, force, v);
    });
}

// American puts on a binomial lattice, with one column for each strike and one row for each node.
constexpr int STRIKES = 512, DATES = 45;
__device__ float exercise(const float *strike, int i, int date) {
    return fmaxf(strike[i % STRIKES] - 100 * expf(.03f * (2 * (i / STRIKES) - date)), 0);
}
__global__ void payoff(int n, const float *strike, float *value) {
    FOR_EACH(i, n) value[i] = exercise(strike, i, DATES);
}
template <bool FUSED>
__global__ void roll_back(int n, int date, const float *strike, const float *later, float *value) {
    FOR_EACH(i, n) {
        float held = .999f * (.491f * later[i] + .509f * later[i + STRIKES]);
        value[i] = FUSED ? fmaxf(held, exercise(strike, i, date)) : held;
    }
}
__global__ void exercise_early(int n, int date, const float *strike, float *value) {
    FOR_EACH(i, n) value[i] = fmaxf(value[i], exercise(strike, i, date));
}
Program option_lattice() {
    const int leaves = (DATES + 1) * STRIKES;
    float *strike = uniform(STRIKES, 70, 130), *value[2] = {zeros<float>(leaves), zeros<float>(leaves)};
    return both_forms([=](bool fused) {
        launch(payoff, leaves, leaves, strike, value[DATES % 2]);
        for (int date = DATES - 1, n = DATES * STRIKES; date >= 0; --date, n -= STRIKES) {
            launch(fused ? roll_back<true> : roll_back<false>, n, n, date, strike, value[~date & 1], value[date & 1]);
            if (!fused) launch(exercise_early, n, n, date, strike, value[date & 1]);
        }
    });
}

// The forward pass of a six-layer perceptron. Every layer's activations are kept.
constexpr int WIDTH = 192, BATCH = 256, LAYERS = 6, UNITS = BATCH * WIDTH;
template <bool FUSED> __global__ void dense(const float *in, const float *weights, const float *bias, float *out) {
    FOR_EACH(i, UNITS) {
        float sum = 0;
        for (int k = 0; k < WIDTH; ++k) sum += in[i / WIDTH * WIDTH + k] * weights[k * WIDTH + i % WIDTH];
        out[i] = FUSED ? tanhf(sum + bias[i % WIDTH]) : sum;
    }
}
__global__ void add_bias(const float *bias, float *out) { FOR_EACH(i, UNITS) out[i] += bias[i % WIDTH]; }
__global__ void activate(float *out) { FOR_EACH(i, UNITS) out[i] = tanhf(out[i]); }
Program perceptron() {
    float *weights = uniform(LAYERS * WIDTH * WIDTH, -.12f, .12f), *biases = uniform(LAYERS * WIDTH, -.1f, .1f);
    float *activations = uniform((LAYERS + 1) * UNITS, -1, 1);
    return both_forms([=](bool fused) {
        for (int layer = 0; layer < LAYERS; ++layer) {
            float *in = activations + layer * UNITS, *out = in + UNITS, *bias = biases + layer * WIDTH;
            launch(fused ? dense<true> : dense<false>, UNITS, in, weights + layer * WIDTH * WIDTH, bias, out);
            if (!fused) launch(add_bias, UNITS, bias, out), launch(activate, UNITS, out);
        }
    });
}

// A mixed-precision AdamW update. The moments, the weights and their half-precision copy are kept.
__device__ float adamw_weight(float w, float mean, float square) {
    return w - 1e-4f * (mean / (sqrtf(square) + 1e-8f) + .01f * w);
}
__global__ void unscale(int n, const __half *scaled, float *g) { FOR_EACH(i, n) g[i] = float(scaled[i]) / 1024; }
__global__ void update_moments(int n, const float *g, float *mean, float *square) {
    FOR_EACH(i, n) mean[i] = .9f * mean[i] + .1f * g[i], square[i] = .99f * square[i] + .01f * g[i] * g[i];
}
__global__ void update_weights(int n, const float *mean, const float *square, float *w) {
    FOR_EACH(i, n) w[i] = adamw_weight(w[i], mean[i], square[i]);
}
__global__ void to_half(int n, const float *w, __half *copy) { FOR_EACH(i, n) copy[i] = __half(w[i]); }
__global__ void adamw_at_once(int n, const __half *scaled, float *mean, float *square, float *w, __half *copy) {
    FOR_EACH(i, n) {
        float g = float(scaled[i]) / 1024, m = .9f * mean[i] + .1f * g, s = .99f * square[i] + .01f * g * g;
        float weight = adamw_weight(w[i], m, s);
        mean[i] = m, square[i] = s, w[i] = weight, copy[i] = __half(weight);
    }
}
Program adamw() {
    const int n = 40 * MEBI;
    __half *scaled = uniform<__half>(n, -50, 50), *copy = zeros<__half>(n);
    float *g = zeros<float>(n), *mean = zeros<float>(n), *square = uniform(n, 1e-4f, 1e-3f), *w = uniform(n, -1, 1);
    return both_forms([=](bool fused) {
        if (fused) return launch(adamw_at_once, n, n, scaled, mean, square, w, copy);
        launch(unscale, n, n, scaled, g), launch(update_moments, n, n, g, mean, square);
        launch(update_weights, n, n, mean, square, w), launch(to_half, n, n, w, copy);
    });
}

// An edge mask of a colour photograph. Only the mask is kept.
__device__ float luma(uchar4 pixel) { return (.299f * pixel.x + .587f * pixel.y + .114f * pixel.z) * (1 / 255.f); }
__device__ float s_curve(float grey) { return grey * grey * (3 - 2 * grey); }
__device__ float sobel(const float *image, int i, int side) {
    int x = i % side, y = i / side;
    if (x == 0 || y == 0 || x == side - 1 || y == side - 1) return 0;
    const float *above = image + i - side, *row = image + i, *below = image + i + side;
    float across = above[1] + 2 * row[1] + below[1] - above[-1] - 2 * row[-1] - below[-1];
    float down = below[-1] + 2 * below[0] + below[1] - above[-1] - 2 * above[0] - above[1];
    return sqrtf(across * across + down * down);
}
__global__ void to_grey(int n, const uchar4 *photo, float *grey) { FOR_EACH(i, n) grey[i] = luma(photo[i]); }
__global__ void raise_contrast(int n, float *grey) { FOR_EACH(i, n) grey[i] = s_curve(grey[i]); }
__global__ void gradient(int side, const float *grey, float *out) {
    FOR_EACH(i, side * side) out[i] = sobel(grey, i, side);
}
__global__ void threshold(int n, const float *slope, unsigned char *mask) { FOR_EACH(i, n) mask[i] = slope[i] > 1; }
__global__ void to_contrast(int n, const uchar4 *photo, float *grey) {
    FOR_EACH(i, n) grey[i] = s_curve(luma(photo[i]));
}
__global__ void gradient_mask(int side, const float *grey, unsigned char *mask) {
    FOR_EACH(i, side * side) mask[i] = sobel(grey, i, side) > 1;
}
Program edge_mask() {
    const int side = 8000, n = side * side;
    auto *photo = reinterpret_cast<uchar4 *>(uniform<unsigned char>(4 * n, 0, 255));
    float *grey = zeros<float>(n), *slope = zeros<float>(n);
    auto *mask = zeros<unsigned char>(n);
    return both_forms([=](bool fused) {
        if (fused) return launch(to_contrast, n, n, photo, grey), launch(gradient_mask, n, side, grey, mask);
        launch(to_grey, n, n, photo, grey), launch(raise_contrast, n, n, grey);
        launch(gradient, n, side, grey, slope), launch(threshold, n, n, slope, mask);
    });
}

// The value of a book of European calls after a market shock. The prices and the total are kept.
__device__ float call_price(float spot, float strike, float deviation) {
    float d1 = logf(spot / strike) / deviation + deviation / 2;
    return spot * normcdff(d1) - strike * normcdff(d1 - deviation);
}
struct Book { float *spot, *beta, *strike, *deviation, *holding, *shocked, *price, *total; };
__device__ float shocked_spot(Book book, int i) { return book.spot[i] * expf(-.05f * book.beta[i]); }
__global__ void shock_market(int n, Book book) { FOR_EACH(i, n) book.shocked[i] = shocked_spot(book, i); }
__global__ void price_calls(int n, Book book) {
    FOR_EACH(i, n) book.price[i] = call_price(book.shocked[i], book.strike[i], book.deviation[i]);
}
__global__ void revalue_at_once(int n, Book book) {
    float sum = 0;
    FOR_EACH(i, n) {
        float price = call_price(shocked_spot(book, i), book.strike[i], book.deviation[i]);
        sum += price * book.holding[i], book.price[i] = price;
    }
    add_block_sum(sum, book.total);
}
Program stress_test() {
    const int n = 24 * MEBI;
    Book book = {uniform(n, 80, 120), uniform(n, .5f, 1.5f), uniform(n, 80, 120), uniform(n, .15f, .6f),
                 uniform(n, -5, 10),  zeros<float>(n),       zeros<float>(n),     zeros<float>(1)};
    return both_forms([=](bool fused) {
        cudaMemsetAsync(book.total, 0, sizeof(float), stream);
        if (fused) return launch(revalue_at_once, REDUCTION_THREADS, n, book);
        launch(shock_market, n, n, book), launch(price_calls, n, n, book);
        launch(dot, REDUCTION_THREADS, n, book.price, book.holding, book.total);
    });
}

// The primitive variables of an ideal gas from its conserved ones, in double precision. All three are kept.
struct Gas { double *density, *momentum, *energy, *velocity, *pressure, *sound; };
__global__ void gas_velocity(int n, Gas gas) { FOR_EACH(i, n) gas.velocity[i] = gas.momentum[i] / gas.density[i]; }
__global__ void gas_pressure(int n, Gas gas) {
    FOR_EACH(i, n) gas.pressure[i] = .4 * (gas.energy[i] - .5 * gas.momentum[i] * gas.velocity[i]);
}
__global__ void sound_speed(int n, Gas gas) {
    FOR_EACH(i, n) gas.sound[i] = sqrt(1.4 * gas.pressure[i] / gas.density[i]);
}
__global__ void primitives_at_once(int n, Gas gas) {
    FOR_EACH(i, n) {
        double density = gas.density[i], momentum = gas.momentum[i], velocity = momentum / density;
        double pressure = .4 * (gas.energy[i] - .5 * momentum * velocity);
        gas.velocity[i] = velocity, gas.pressure[i] = pressure, gas.sound[i] = sqrt(1.4 * pressure / density);
    }
}
Program gas_state() {
    const int n = 16 * MEBI;
    Gas gas = {uniform<double>(n, 1, 2), uniform<double>(n, .1f, 1), uniform<double>(n, 2, 3),
               zeros<double>(n),         zeros<double>(n),           zeros<double>(n)};
    return both_forms([=](bool fused) {
        if (fused) return launch(primitives_at_once, n, n, gas);
        launch(gas_velocity, n, n, gas), launch(gas_pressure, n, n, gas), launch(sound_speed, n, n, gas);
    });
}

// X-ray attenuation from a stack of detector counts, with one dark and one flat value for each count.
struct Scan { unsigned short *counts; float *dark, *flat, *image; };
template <bool FUSED> __global__ void flat_field(int n, Scan scan) {
    FOR_EACH(i, n) {
        float transmission = (scan.counts[i] - scan.dark[i]) / (scan.flat[i] - scan.dark[i]);
        scan.image[i] = FUSED ? -logf(transmission) : transmission;
    }
}
__global__ void minus_log(int n, float *image) { FOR_EACH(i, n) image[i] = -logf(image[i]); }
Program tomography() {
    const int n = 48 * MEBI;
    Scan scan = {uniform<unsigned short>(n, 500, 4e4f), uniform(n, 90, 110), uniform(n, 4e4f, 5e4f), zeros<float>(n)};
    return both_forms([=](bool fused) {
        launch(fused ? flat_field<true> : flat_field<false>, n, n, scan);
        if (!fused) launch(minus_log, n, n, scan.image);
    });
}

// A midpoint step of many predator-prey populations, then a harvest. Only the populations are kept.
__device__ float2 growth(float2 p) { return {p.x * (1.1f - .4f * p.y), p.y * (.1f * p.x - .4f)}; }
__device__ float2 moved(float2 p, float dt, float2 rate) { return {p.x + dt * rate.x, p.y + dt * rate.y}; }
__device__ float2 harvested(float2 p, float effort) { return {p.x * (1 - DT * effort), p.y}; }
__global__ void growth_rates(int n, const float2 *p, float2 *rate) { FOR_EACH(i, n) rate[i] = growth(p[i]); }
__global__ void euler(int n, const float2 *p, float dt, const float2 *rate, float2 *out) {
    FOR_EACH(i, n) out[i] = moved(p[i], dt, rate[i]);
}
__global__ void harvest(int n, const float *effort, float2 *p) { FOR_EACH(i, n) p[i] = harvested(p[i], effort[i]); }
__global__ void season_at_once(int n, const float *effort, float2 *p) {
    FOR_EACH(i, n) p[i] = harvested(moved(p[i], DT, growth(moved(p[i], DT / 2, growth(p[i])))), effort[i]);
}
Program predator_prey() {
    const int n = 20 * MEBI;
    auto *p = reinterpret_cast<float2 *>(uniform(2 * n, 2, 5)), *rate = zeros<float2>(n), *middle = zeros<float2>(n);
    float *effort = uniform(n, 0, .3f);
    return both_forms([=](bool fused) {
        if (fused) return launch(season_at_once, n, n, effort, p);
        launch(growth_rates, n, n, p, rate), launch(euler, n, n, p, DT / 2, rate, middle);
        launch(growth_rates, n, n, middle, rate), launch(euler, n, n, p, DT, rate, p), launch(harvest, n, n, effort, p);
    });
}

int main(int argc, char **argv) {
    return run(argc, argv, {{"conjugate_gradient", conjugate_gradient}, {"multigrid", multigrid},
                            {"gray_scott", gray_scott}, {"spring_ring", spring_ring}, {"perceptron", perceptron},
                            {"option_lattice", option_lattice}, {"adamw", adamw}, {"edge_mask", edge_mask},
                            {"stress_test", stress_test}, {"gas_state", gas_state}, {"tomography", tomography},
                            {"predator_prey", predator_prey}});
}
