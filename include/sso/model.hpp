// Whole models: named parameters in groups, AdamW, schedules and clipping. Checkpoints are in
// <sso/io/checkpoint.hpp>, and several machines in <sso/interop/mpi.hpp>.
#pragma once

#include <sso/model/adamw.hpp>
#include <sso/model/model.hpp>
#include <sso/model/schedule.hpp>
#include <sso/model/summary.hpp>
#include <sso/sso.hpp>
