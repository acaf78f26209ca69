// The libtorch adapter as a Python module. sso_torch.py builds it and wraps it.
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <pybind11/stl.h>
#include <torch/csrc/utils/pybind.h>
#include <sso/interop/torch.hpp>

namespace {

namespace py = pybind11;

using group_list = std::vector<std::pair<std::vector<at::Tensor>, sso::torch_fields>>;

template <class Optimizer>
void add_variant(py::dict& variants, py::module_& module, const char* name) {
  using adapter = sso::torch_optimizer<Optimizer>;
  using options = typename adapter::options_type;
  const py::call_guard<py::gil_scoped_release> without_gil;

  // Python owns the groups, and schedulers edit them, so it sends them before every call.
  const auto set_groups = [](adapter& self, const group_list& groups) {
    std::vector<torch::optim::OptimizerParamGroup> converted;
    for (const auto& [parameters, fields] : groups) {
      converted.emplace_back(parameters, std::make_unique<options>(options::from_fields(fields)));
    }
    self.param_groups() = std::move(converted);
  };
  const auto last_report = [](const adapter& self, const at::Tensor& parameter) {
    const auto* held = self.state_of(parameter);
    return held != nullptr && held->state.step > 0 ? py::cast(held->last_report) : py::none();
  };
  variants[name] =
      py::class_<adapter>(module, name)
          .def(py::init([] { return std::make_unique<adapter>(std::vector<at::Tensor>()); }))
          .def_static("default_fields", [] { return options().fields(); })
          .def("set_groups", set_groups)
          .def("last_report", last_report)
          .def("validate", &adapter::validate)
          .def("snapshot", &adapter::snapshot)
          .def("restore", &adapter::restore)
          .def("init", &adapter::init, without_gil)
          .def("retract", &adapter::retract, without_gil)
          .def("step", [](adapter& self) { self.step(); }, without_gil);
}

}  // namespace

PYBIND11_MODULE(sso_bridge, module) {
  using sso::torch_snapshot;
  py::register_exception<sso::error>(module, "Error", PyExc_ValueError);
  py::class_<sso::report>(module, "Report")
      .def_readonly("sigma", &sso::report::sigma)
      .def_readonly("multiplier", &sso::report::lambda)
      .def_readonly("residual", &sso::report::residual)
      .def_readonly("msign_calls", &sso::report::msign_calls)
      .def_property_readonly("status", [](const sso::report& r) { return to_string(r.status); });
  py::class_<torch_snapshot::group>(module, "Group")
      .def(py::init<sso::torch_fields, std::vector<sso::torch_fields>>())
      .def_readonly("states", &torch_snapshot::group::states);
  py::class_<torch_snapshot>(module, "Snapshot")
      .def(py::init<std::int64_t, std::string, std::vector<torch_snapshot::group>>())
      .def_readonly("format", &torch_snapshot::format)
      .def_readonly("policies", &torch_snapshot::policies)
      .def_readonly("groups", &torch_snapshot::groups);

  // One line a variant.
  py::dict variants;
  add_variant<sso::optimizer<float>>(variants, module, "sso");
  add_variant<sso::optimizer<float, sso::nesterov>>(variants, module, "sso_nesterov");
  add_variant<sso::paper<float>>(variants, module, "paper");
  add_variant<sso::muon_sphere<float>>(variants, module, "muon_sphere");
  add_variant<sso::muon<float>>(variants, module, "muon");
#ifdef SSO_USE_ONEDNN
  using in_float = sso::msign_precision<float>;
  add_variant<sso::paper<float, in_float>>(variants, module, "paper_float");
  add_variant<sso::muon<float, in_float>>(variants, module, "muon_float");
  using in_bfloat16 = sso::msign_precision<sso::bfloat16>;
  add_variant<sso::optimizer<float, in_bfloat16>>(variants, module, "sso_bf16");
#endif
  module.attr("variants") = variants;
}
