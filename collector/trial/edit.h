// The edited kernel: compiling it, and finding what in it answers to the kept one.
#pragma once

#include <map>

#include "collector/store/capture.h"
#include "collector/trial/options.h"

namespace gprof::trial {

// The functions throw Refusal.

struct Edit {
  std::string cubin;
  store::Launch launch;
  // For each variable of the kept module, its name in this one. Its size is the same.
  std::map<std::string, std::string> variables;
  std::vector<std::string> resized_variables;
};

// For the GPU that `kept_cubin` was built for, unless the user's flags name another.
std::vector<std::string> compile_command(const Options& options, std::string_view kept_cubin,
                                         const std::string& output);

// `options.with` is a cubin, or empty for the kept one.
Edit describe_edit(const Options& options, const store::Capture& kept, std::string kept_cubin);

// A pattern that matches only this mangled name.
std::string pattern_for(const std::string& kernel);

}  // namespace gprof::trial
