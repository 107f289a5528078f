// Draws how many of 2^30 nuclei decay in one half-life.
#include "culprit.h"

#include <random>

struct Exhausted {};

// Gives up after far more numbers than one draw can need, so that a hang becomes a quick answer.
class RationedEngine {
  public:
    using result_type = std::mt19937::result_type;

    static constexpr result_type min() { return std::mt19937::min(); }
    static constexpr result_type max() { return std::mt19937::max(); }

    result_type operator()()
    {
        if (left-- == 0)
            throw Exhausted();
        return engine();
    }

  private:
    std::mt19937 engine;
    long left = 200000;
};

static bool draw_is_plausible(unsigned nuclei)
{
    const unsigned mean = nuclei / 2, margin = 1000000;
    RationedEngine engine;

    try {
        unsigned decays = std::binomial_distribution<unsigned>(nuclei, 0.5)(engine);
        return decays > mean - margin && decays < mean + margin;
    } catch (Exhausted) {
        return false;
    }
}

int main()
{
    culprit_check_i32("drawn-from-2-28", draw_is_plausible(1u << 28));
    culprit_check_i32("drawn-from-2-30", draw_is_plausible(1u << 30));
    return 0;
}
