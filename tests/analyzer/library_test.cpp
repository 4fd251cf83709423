// Uses every name of the installed header, as other people's programs do. Add to these tests; one
// that has to change means that such a program would break.
#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "analyzer/library/profile.h"
#include "tests/analyzer/generated_trace.h"
#include "tests/support/analyzer_command.h"
#include "tests/support/scratch_folder.h"

namespace gprof_cuda::library_test {
namespace {

using gprof::testing::analyzer_output;
using gprof::testing::recording_path;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

template <class Write>
std::string text_of(const Write& write) {
  std::ostringstream out;
  write(out);
  return out.str();
}

Finding first_of(const Profile& profile, const std::string& rule) {
  const auto found = std::ranges::find(profile.findings(), rule, &Finding::rule);
  return found == profile.findings().end() ? Finding{} : *found;
}

TEST(Library, GivesTheToursFindings) {
  const Profile tour(recording_path("tour"));
  EXPECT_TRUE(tour.complete());
  const Finding conflict = first_of(tour, "bank-conflict");
  EXPECT_EQ(conflict.severity, "warning");
  EXPECT_THAT(conflict.kernel.value_or(""), HasSubstr("transpose_conflicting"));
  EXPECT_THAT(conflict.file.value_or(""), ::testing::EndsWith("tour.cu"));
  EXPECT_EQ(conflict.line, 56U);
  EXPECT_EQ(conflict.ratio, 32);  // a column of a 32 by 32 tile lies in one bank
  EXPECT_GT(conflict.time_at_stake_ns, 0);
  EXPECT_THAT(conflict.title, HasSubstr("bank conflicts"));
  EXPECT_THAT(conflict.message, HasSubstr("wavefronts"));
  EXPECT_THAT(conflict.advice, HasSubstr("4 bytes longer"));
  EXPECT_EQ(conflict.stride_bytes, std::nullopt);

  const Profile with_addresses(recording_path("addresses/tour_joined"));
  EXPECT_EQ(first_of(with_addresses, "bank-conflict").stride_bytes, 32 * sizeof(float));
}

TEST(Library, GivesTheHostLinesOfAGeneratedRun) {
  gprof::testing::GeneratedTrace generated;
  gprof::testing::GeneratedProcess& app = generated.process();
  const std::uint32_t frame = app.stack({{"main", "/src/train.py", 12}});
  app.launch(app.shape("lone", {.grid = {1, 1, 1}, .block = {32, 1, 1}}), 2000, 502'000,
             {.correlation = app.call_from(frame, "cuLaunchKernel", 1000, 2000)});
  const Profile profile(generated.finish());
  const HostLine& line = profile.host_lines().at(0);
  EXPECT_EQ(line.file, "/src/train.py");
  EXPECT_EQ(line.function, "main");
  EXPECT_EQ(line.source, std::nullopt);
  EXPECT_EQ(line.launches, 1U);
  EXPECT_EQ(line.gpu_ns, 500'000);
  EXPECT_EQ(line.wait_ns, 0);
  EXPECT_EQ(line.idle_ns, 0);
  const Finding finding = first_of(profile, "too-few-blocks");
  EXPECT_EQ(finding.host.value_or(HostPlace{}).line, 12U);
  EXPECT_EQ(finding.rank, std::nullopt);
}

TEST(Library, GivesAKernelsFigures) {
  const Profile tour(recording_path("tour"));
  const auto kernel = std::ranges::find(tour.kernels(), "weigh_structs", &Kernel::label);
  ASSERT_NE(kernel, tour.kernels().end());
  EXPECT_THAT(kernel->name, HasSubstr("weigh_structs("));
  EXPECT_THAT(kernel->mangled_name.value_or(""), HasSubstr("13weigh_structs"));
  EXPECT_EQ(kernel->launches, 1U);
  EXPECT_EQ(kernel->timed_launches, 1U);
  EXPECT_GT(kernel->total_ns, 0);
  EXPECT_EQ(kernel->median_ns, kernel->total_ns);
  EXPECT_EQ(kernel->figures.at("global_load_efficiency"), 4.0 / 32);  // one float of each struct
}

TEST(Library, LeavesTheUnknownEmptyAndSaysWhy) {
  const Profile untimed(recording_path("addresses/transpose-naive"));
  const Kernel& kernel = untimed.kernels().at(0);
  EXPECT_EQ(kernel.total_ns, std::nullopt);
  EXPECT_FALSE(kernel.figures.contains("achieved_occupancy"));
  const auto missing = std::ranges::find(untimed.not_measured(), "duration", &NotMeasured::what);
  ASSERT_NE(missing, untimed.not_measured().end());
  EXPECT_EQ(missing->kernel, kernel.name);
  EXPECT_EQ(missing->code, "mode-addresses");
  EXPECT_THAT(missing->reason, HasSubstr("takes no times"));
  const Notice& notice = untimed.notices().at(0);
  EXPECT_EQ(notice.code, "no-times");
  EXPECT_THAT(notice.message, HasSubstr("Record it anew"));
}

TEST(Library, WritesWhatTheCommandsDo) {
  const std::string path = recording_path("gallery/himeno-swapped");
  const std::string earlier = recording_path("gallery/himeno-right");
  const Profile run(path);
  EXPECT_EQ(text_of([&](auto& out) { run.write_report(out); }), analyzer_output({"report", path}));
  EXPECT_EQ(text_of([&](auto& out) { run.write_json(out); }),
            analyzer_output({"report", path, "--json"}));
  EXPECT_EQ(text_of([&](auto& out) { run.write_export("legacy-csv", out); }),
            analyzer_output({"export", path, "--format", "legacy-csv"}));
  EXPECT_EQ(text_of([&](auto& out) { run.write_diff(Profile(earlier), out); }),
            analyzer_output({"diff", earlier, path}));
}

TEST(Library, ChecksARunAgainstAnEarlierOne) {
  const Profile one_rank(recording_path("tour"));
  const Profile two_ranks(recording_path("ranks"));
  std::ostringstream out;
  EXPECT_TRUE(one_rank.passes_check(one_rank, out));
  CheckOptions options{.limits = {{"time", "off"}, {"total-time", "off"}}};
  EXPECT_FALSE(two_ranks.passes_check(one_rank, out, options));
  EXPECT_THAT(out.str(), HasSubstr("launches from 1 to 2"));
  options.limits["launches"] = "100%";
  EXPECT_TRUE(two_ranks.passes_check(one_rank, out, options));
}

TEST(Library, OpensACutTraceAndRefusesToCheckIt) {
  const gprof::testing::ScratchFolder folder;
  const std::string whole = gprof::testing::read_file(recording_path("tour"));
  gprof::testing::write_file(folder / "cut.gprof", whole.substr(0, whole.size() / 2));
  const Profile cut(folder / "cut.gprof");
  EXPECT_FALSE(cut.complete());
  std::ostringstream out;
  EXPECT_THROW((void)cut.passes_check(Profile(recording_path("tour")), out), Error);
}

TEST(Library, ThrowsItsOwnErrorWithTheCause) {
  const Profile tour(recording_path("tour"));
  std::ostringstream out;
  std::ofstream closed;
  EXPECT_THAT([] { return Profile("no\x1b[2Jfile"); },
              ThrowsMessage<Error>(AllOf(HasSubstr("file"), Not(HasSubstr("\x1b")))));
  EXPECT_THAT([&] { tour.write_export("xls", out); }, ThrowsMessage<Error>(HasSubstr("perfetto")));
  EXPECT_THAT([&] { tour.write_json(closed); }, ThrowsMessage<Error>(HasSubstr("cannot write")));
  const auto check_with = [&](const char* figure, const char* limit) {
    return [&, figure, limit] { return tour.passes_check(tour, out, {{{figure, limit}}}); };
  };
  EXPECT_THAT(check_with("speed", "5%"), ThrowsMessage<Error>(HasSubstr("'speed'")));
  EXPECT_THAT(check_with("time", "soon"), ThrowsMessage<Error>(HasSubstr("soon")));
  EXPECT_EQ(printable("a\x1b[0m"), R"(a\x1b[0m)");
}

}  // namespace
}  // namespace gprof_cuda::library_test
