// The expression language: formulas over views, and what evaluates them.
#pragma once

#include <sso/expr/assign.hpp>
#include <sso/expr/language.hpp>
#include <sso/expr/reductions.hpp>
