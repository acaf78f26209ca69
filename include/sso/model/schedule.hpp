// A schedule maps the number of steps taken so far to a factor on the learning rate.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>

#include <sso/core/error.hpp>

namespace sso {

using schedule = std::function<double(std::uint64_t)>;

// Rises in a line, to reach 1 at the last of `steps`.
inline schedule warmup(std::uint64_t steps) {
  return [steps](std::uint64_t step) {
    return step >= steps ? 1.0 : static_cast<double>(step + 1) / static_cast<double>(steps);
  };
}

// Half a cosine from 1 down to `floor`, which it reaches after `steps` and then keeps.
inline schedule cosine(std::uint64_t steps, double floor = 0.1) {
  if (floor < 0 || floor > 1) throw error("a cosine schedule's floor must be in [0, 1]");
  return [steps, floor](std::uint64_t step) {
    if (step >= steps) return floor;
    const double angle = std::numbers::pi * static_cast<double>(step) / static_cast<double>(steps);
    return std::lerp(floor, 1.0, (1 + std::cos(angle)) / 2);
  };
}

// The paper's schedule. `total_steps` includes the warm-up.
inline schedule warmup_cosine(std::uint64_t warmup_steps, std::uint64_t total_steps,
                              double floor = 0.1) {
  if (warmup_steps > total_steps) throw error("the warm-up is longer than the whole schedule");
  return [warmup_steps, rise = warmup(warmup_steps),
          fall = cosine(total_steps - warmup_steps, floor)](std::uint64_t step) {
    return step < warmup_steps ? rise(step) : fall(step - warmup_steps);
  };
}

}  // namespace sso
