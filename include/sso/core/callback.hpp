#pragma once

namespace sso::detail {

template <class Signature>
class callback;

/// A borrowed callable. Code that takes one is compiled once, not once a formula.
template <class Result, class... Arguments>
class callback<Result(Arguments...)> {
 public:
  template <class F>
    requires requires(const F& f, Arguments... arguments) { f(arguments...); }
  callback(const F& f) : callable_(&f), call_(&call<F>) {}

  Result operator()(Arguments... arguments) const { return call_(callable_, arguments...); }

 private:
  template <class F>
  static Result call(const void* callable, Arguments... arguments) {
    return static_cast<Result>((*static_cast<const F*>(callable))(arguments...));
  }

  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace sso::detail
