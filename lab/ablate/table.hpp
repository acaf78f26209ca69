// The results, as CSV and as the printed table.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <limits>
#include <numeric>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

namespace lab {

// Time and calls are means over the measured steps; each other figure is from its worst step.
struct figures {
  double seconds = 0;
  double msign_calls = 0;
  double sigma_error = 0;
  double residual = 0;  // |h| before any projection
  double tangency = 0;  // |h| of the step that is taken
  double phi_norm = 0;
  double descent = std::numeric_limits<double>::infinity();

  // The largest departure from the four conditions that define the exact step.
  [[nodiscard]] double error() const {
    return std::max({sigma_error, tangency, phi_norm - 1, 1 - descent});
  }

  void add(const figures& other, double time_weight, double calls_weight) {
    seconds += time_weight * other.seconds;
    msign_calls += calls_weight * other.msign_calls;
    sigma_error = std::max(sigma_error, other.sigma_error);
    residual = std::max(residual, other.residual);
    tangency = std::max(tangency, other.tangency);
    phi_norm = std::max(phi_norm, other.phi_norm);
    descent = std::min(descent, other.descent);
  }
};

struct matrix_results {
  std::string name;
  std::size_t rows = 0;
  std::size_t cols = 0;
  double spectral_norm = 0;
  std::size_t replayed = 0;
  std::vector<figures> by_variant;
};

inline bool is_unbeaten(const figures& own, const std::vector<figures>& all) {
  return std::ranges::none_of(all, [&](const figures& other) {
    return other.seconds < own.seconds && other.error() <= own.error();
  });
}

// Quotes alone do not stop a spreadsheet from reading a formula, a number or a date.
inline std::string csv_text(const std::string& text) {
  const bool formula = text.find_first_of("=+-@' \t\r\n") == 0;
  const bool numeric = text.find_first_of("0123456789") != std::string::npos &&
                       text.find_first_not_of("0123456789.,eE+-/:% ") == std::string::npos;
  std::ostringstream out;
  out << std::quoted((formula || numeric ? "'" : "") + text, '"', '"');
  return out.str();
}

// A name on one line of a terminal, whatever control characters it holds.
inline std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

inline std::string to_csv(const std::vector<std::string>& variants,
                          const std::vector<matrix_results>& results) {
  std::ostringstream out;
  out << std::setprecision(9)
      << "variant,matrix,rows,cols,replayed,spectral_norm,time_ms,msign_calls,sigma_error,"
         "residual,tangency,phi_norm,descent,error,unbeaten\n";
  for (const matrix_results& one : results) {
    for (std::size_t i = 0; i < variants.size(); ++i) {
      const figures& f = one.by_variant[i];
      out << csv_text(variants[i]) << ',' << csv_text(one.name) << ',' << one.rows << ','
          << one.cols << ',' << one.replayed << ',' << one.spectral_norm;
      for (const double value : {1e3 * f.seconds, f.msign_calls, f.sigma_error, f.residual,
                                 f.tangency, f.phi_norm, f.descent, f.error()}) {
        out << ',' << value;
      }
      out << ',' << int{is_unbeaten(f, one.by_variant)} << '\n';
    }
  }
  return out.str();
}

inline void print_table(std::ostream& out, const std::vector<std::string>& variants,
                        const std::vector<matrix_results>& results) {
  std::vector<figures> totals(variants.size());
  for (const matrix_results& one : results) {
    out << printable(one.name) << ": " << one.rows << 'x' << one.cols << ", spectral_norm "
        << std::setprecision(7) << one.spectral_norm << ", "
        << (one.replayed > 0 ? std::to_string(one.replayed) + " steps replayed" : "one cold step")
        << '\n';
    for (std::size_t i = 0; i < totals.size(); ++i) {
      totals[i].add(one.by_variant[i], 1, 1.0 / static_cast<double>(results.size()));
    }
  }
  std::vector<std::size_t> order(variants.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, {}, [&](std::size_t i) { return totals[i].seconds; });

  out << "\n    time ms  msigns  sigma err  |h| before  |h| after   |Phi|  descent    error  "
         "variant\n";
  for (const std::size_t i : order) {
    const figures& f = totals[i];
    const auto cell = [&](double value, int width, int digits, auto notation) {
      out << notation << std::setw(width) << std::setprecision(digits) << value;
    };
    out << (is_unbeaten(f, totals) ? '*' : ' ');
    cell(1e3 * f.seconds, 10, 3, std::fixed);
    cell(f.msign_calls, 8, 1, std::fixed);
    cell(f.sigma_error, 11, 1, std::scientific);
    cell(f.residual, 12, 1, std::scientific);
    cell(f.tangency, 11, 1, std::scientific);
    cell(f.phi_norm, 8, 4, std::fixed);
    cell(f.descent, 9, 4, std::fixed);
    cell(f.error(), 9, 1, std::scientific);
    out << "  " << variants[i] << '\n';
  }
  out << "\nTime is for one step of every matrix; each error is from the worst of them.\n"
         "error = max(sigma err, |h| after, |Phi| - 1, 1 - descent).\n"
         "* marks a variant that no other beats on both time and error.\n";
}

}  // namespace lab
