// adamw_replay IN OUT: steps IN's "weight" through its "gradients", for test_pytorch.py.
#include <span>
#include <string>

#include <sso/io/safetensors.hpp>
#include <sso/model/adamw.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 1;
  const sso::safetensors::reader input(argv[1]);
  sso::adamw_settings settings;
  settings.visit(
      [&](const char* name, double& value) { value = std::stod(input.metadata().at(name)); });
  const sso::adamw<float> adamw(settings);

  auto weight = input.read<float>("weight");
  const auto gradients = input.read<float>("gradients");
  auto state = adamw.init(weight);
  for (std::size_t first = 0; first < gradients.size(); first += weight.size()) {
    adamw.step(weight, std::span(gradients).subspan(first, weight.size()), state);
  }
  sso::safetensors::writer output;
  output.add("weight", input.at("weight").shape, weight);
  output.save(argv[2]);
}
