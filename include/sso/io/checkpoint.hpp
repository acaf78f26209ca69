// sso::save and sso::load: a model's weights, state and settings in one safetensors file.
// docs/checkpoints.md describes the format.
#pragma once

#include <sso/io/checkpoint/load.hpp>
#include <sso/io/checkpoint/save.hpp>
#include <sso/model.hpp>
