// Samples rational Bezier curves by de Casteljau's method: a run-time degree keeps an array local; built with -G.
#include "fixes.cuh"
constexpr int CURVES = 1 << 18, SAMPLES = 32, DEGREE = 5, MAX_DEGREE = 15, BLOCK = 256;

template <int F>
__global__ void bezier_curves(const float3* __restrict__ controls, int any_degree, float2* __restrict__ out) {
    const int degree = FIXED(0) ? DEGREE : any_degree;
    int curve = THREAD / SAMPLES;
    float t = THREAD % SAMPLES * (1.f / (SAMPLES - 1));
    float3 points[(FIXED(0) ? DEGREE : MAX_DEGREE) + 1];
    for (int k = 0; k <= degree; k++) {
        float3 control = controls[curve * (degree + 1) + k];
        float weight = 0.5f + control.z;
        points[k] = {control.x * weight, control.y * weight, weight};
    }
    for (int level = degree; level > 0; level--)
        for (int k = 0; k < level; k++) {
            float3 a = points[k], b = points[k + 1];
            points[k] = {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y), a.z + t * (b.z - a.z)};
        }
    out[THREAD] = {points[0].x / points[0].z, points[0].y / points[0].z};
}

int main() {
    auto controls = (float3*)input(CURVES * (DEGREE + 1) * 3);
    auto out = (float2*)output(CURVES * SAMPLES * 2);
    combinations<2>({"local-memory", "debug-build"}, EACH { MASK;
        measure(name, bezier_curves<F>, CURVES * SAMPLES / BLOCK, BLOCK, 0, controls, DEGREE, out); });
}
