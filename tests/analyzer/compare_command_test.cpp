// gprof-analyze diff and check as processes, on generated traces.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/analyzer/compared_runs.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class CompareCommand : public ::testing::Test {
 protected:
  std::string made(const MadeRun& run) { return write_run(traces_.emplace_back(), run); }

  ProgramResult check_accepting(std::string_view list) {
    write_file(folder / "list", list);
    return run_analyzer({"check", clean, strided, "--accept", folder / "list"});
  }

  std::deque<GeneratedTrace> traces_;
  ScratchFolder folder;
  std::string clean = made({{loading(4)}});
  std::string strided = made({{loading(32)}});
};

TEST_F(CompareCommand, OnlyCheckFailsOnARegression) {
  const ProgramResult passed = run_analyzer({"check", clean, clean, "--strict"});
  EXPECT_EQ(passed.exit_code, 0);
  EXPECT_THAT(passed.out, StartsWith("No regression.\n"));
  for (const char* form : {"--strict", "--json", "--markdown"}) {
    EXPECT_EQ(run_analyzer({"check", clean, strided, form}).exit_code, 1);
  }
  const ProgramResult diff = run_analyzer({"diff", clean, strided});
  EXPECT_EQ(diff.exit_code, 0);
  EXPECT_THAT(diff.out, HasSubstr("step: sectors over ideal from 1.00x to 8.0x"));
  EXPECT_THAT(diff.out, HasSubstr("step at app.cu:2: gained warning [uncoalesced-global]"));
  EXPECT_EQ(
      run_analyzer({"check", clean, strided, "--max-sectors=700%", "--findings=off"}).exit_code, 0);
}

TEST_F(CompareCommand, JsonHoldsBothSides) {
  const std::string slower = made({{{.durations = {110'000}}, {"extra", {1000}}}});
  const auto json = nlohmann::json::parse(run_analyzer({"diff", strided, slower, "--json"}).out);
  EXPECT_EQ(json["regressions"], 2);
  EXPECT_EQ(json["totals"][0]["after"], 110'000 + 1000);
  const auto& time = json["kernels"][0]["time"];
  EXPECT_EQ(time["before"], 100'000);
  EXPECT_EQ(time["noise"], 4031);  // the root of 2000 squared and 3500 squared
  EXPECT_EQ(time["outcome"], "regression");
  EXPECT_EQ(json["kernels"][1]["state"], "new");
  EXPECT_TRUE(json["kernels"][1]["before"].is_null());
  EXPECT_EQ(json["findings"][0]["outcome"], "unknown");
  EXPECT_EQ(json["not_compared"][0]["kernel"], "step(float*)");
}

TEST_F(CompareCommand, WhatWasNotComparedIsSaidAndFailsAStrictCheck) {
  const std::string unmeasured = made({{{}}});
  const ProgramResult result = run_analyzer({"check", clean, unmeasured});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, StartsWith("No regression in what could be compared.\n"));
  EXPECT_THAT(result.out, HasSubstr("step: counts and findings; not measured after"));
  EXPECT_EQ(run_analyzer({"check", clean, unmeasured, "--strict"}).exit_code, 2);
}

TEST_F(CompareCommand, CheckRefusesWhatDiffOnlyWarnsOf) {
  const std::string empty = made({});
  const std::string unfinished = made({.kernels = {{}}, .ends = false});
  const std::string failed = made({.kernels = {{}}, .exit_code = 3});
  expect_refusal(run_analyzer({"check", clean, empty}), "is empty");
  expect_refusal(run_analyzer({"check", empty, clean}), "is empty");
  expect_refusal(run_analyzer({"check", unfinished, clean}), "is incomplete");
  expect_refusal(run_analyzer({"check", clean, failed}), "exit status 3");
  for (const std::string& path : {empty, unfinished, failed}) {
    const ProgramResult diff = run_analyzer({"diff", clean, path});
    EXPECT_EQ(diff.exit_code, 0);
    EXPECT_THAT(diff.out, HasSubstr("! After: "));
  }
  EXPECT_EQ(run_analyzer({"diff", empty, empty}).exit_code, 0);
}

TEST_F(CompareCommand, BadUsageGetsOneMessage) {
  expect_refusal(run_analyzer({"check", clean}), "AFTER");
  expect_refusal(run_analyzer({"diff", clean, folder / "none"}), "No such file");
  expect_refusal(run_analyzer({"diff", clean, clean, "--json", "--markdown"}), "excludes");
  expect_refusal(run_analyzer({"check", clean, clean, "--max-time", "5"}),
                 "'5' is no limit for time");
  expect_refusal(run_analyzer({"check", clean, clean, "--accept", folder / "none"}),
                 "No such file");
  expect_refusal(run_analyzer({"check", clean, clean, "--accept", folder.path()}),
                 "Is a directory");
}

TEST_F(CompareCommand, TheLinesThatCheckOffersMakeItPass) {
  const std::string out = run_analyzer({"check", clean, strided}).out;
  const ProgramResult result = check_accepting(out.substr(out.find("--accept\n") + 9));
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, StartsWith("No regression. 2 changes accepted.\n"));
}

TEST_F(CompareCommand, AnAcceptedListReadsTheSameHoweverItWasSaved) {
  const std::string expected = check_accepting("sectors step\nuncoalesced-global step\n").out;
  for (const char* list : {
           "\xEF\xBB\xBFsectors step\r\nuncoalesced-global step\r\n",
           "sectors step\runcoalesced-global step",
           "# caf\xE9\n\n  Sectors\tstep  # on purpose\n \t\nuncoalesced-global\xC2\xA0step \n",
       }) {
    EXPECT_EQ(check_accepting(list).out, expected) << list;
  }
  expect_refusal(check_accepting(std::string("\xFF\xFEs\0e\0", 6)), "line 1: the file is UTF-16");
  expect_refusal(check_accepting("\nsector step\n"), "line 2: 'sector' is no rule or figure");
  expect_refusal(check_accepting("sectors step | x"), "line 1: sectors is about no one source");
  expect_refusal(check_accepting("bank-conflict step |"), "line 1: the source text");
  expect_refusal(check_accepting("sectors caf\xE9"), "line 1: it has a control character");
}

TEST_F(CompareCommand, UsersTextStaysText) {
  MadeKernel odd = loading(32);
  odd.name = "a|`b`@all\x1b[2J\n\xFF";
  const std::string path = made({.kernels = {odd}, .source = "\n``` <img src=x> | \x1b\n"});
  const std::string markdown = run_analyzer({"diff", clean, path, "--markdown"}).out;
  EXPECT_THAT(markdown, HasSubstr(R"(| `` step to a\|`b`@all\x1b[2J\n\xff `` |)"));
  EXPECT_THAT(markdown, HasSubstr(R"(```` ``` <img src=x> | \x1b ````)"));
  for (const char* command : {"diff", "check"}) {
    EXPECT_THAT(run_analyzer({command, clean, path}).out, Not(HasSubstr("\x1b")));
  }
  EXPECT_EQ(nlohmann::json::parse(
                run_analyzer({"diff", clean, path, "--json"}).out)["kernels"][0]["name"],
            "a|`b`@all\x1b[2J\n\xEF\xBF\xBD");
}

}  // namespace
}  // namespace gprof::testing
