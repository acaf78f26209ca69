#pragma once

#include <cstdint>

namespace sso::kernels {

/// The kernel calls that a thread has made, to check what an expression lowers to.
struct call_counts {
  std::int64_t passes = 0;  ///< Element-wise passes and reductions.
  std::int64_t products = 0;
  std::int64_t symmetric_products = 0;
  std::int64_t temporaries = 0;

  friend bool operator==(const call_counts&, const call_counts&) = default;
};

inline call_counts& calls() {
  thread_local call_counts counts;
  return counts;
}

}  // namespace sso::kernels
