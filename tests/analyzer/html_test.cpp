// How a page keeps small, and keeps source as text. test_html.py reads whole pages.
#include <gmock/gmock.h>

#include <sstream>

#include "analyzer/html/html.h"
#include "analyzer/html/markup.h"
#include "analyzer/html/thinning.h"
#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {
namespace {

namespace html = analyzer::html;

TEST(Html, MergingLosesNoEventAndSparesLongOnesAndSights) {
  constexpr std::size_t kEvents = 10'000;
  constexpr std::size_t kLongOne = 77;
  constexpr std::size_t kFocus = 5000;
  constexpr std::size_t kLinked = 9001;
  constexpr std::size_t kMostPieces = 500;
  analyzer::Lane lane;
  for (analyzer::Time start = 0; lane.size() < kEvents; start = lane.span(lane.size() - 1).end + 3)
    lane.append({start, start + (lane.size() == kLongOne ? 50'000 : 7)}, 0);
  EXPECT_EQ(html::choose_thinning({&lane}, {}, kEvents).resolution, 0);

  const html::Thinning thinning =
      html::choose_thinning({&lane}, {lane.span(kFocus).start, {lane.span(kLinked)}}, kMostPieces);
  std::size_t next = 0;
  std::size_t pieces = 0;
  std::vector<std::size_t> alone;
  thinning.for_each_piece(lane, [&](html::Piece piece) {
    EXPECT_EQ(piece.first, next);
    next += piece.count;
    if (piece.count == 1) {
      alone.push_back(piece.first);
    } else {
      EXPECT_LE(lane.span(next - 1).end - lane.span(piece.first).start, thinning.resolution);
    }
    return ++pieces > 0;
  });
  EXPECT_EQ(next, kEvents);
  EXPECT_LE(pieces, kMostPieces);
  EXPECT_GT(pieces, kMostPieces * 9 / 10);
  EXPECT_THAT(alone,
              ::testing::IsSupersetOf({kLongOne, kFocus - 90, kFocus, kFocus + 90, kLinked}));
}

TEST(Html, WhatDoesNotFitIsCounted) {
  const html::Fitted fitted = html::fit(10, 14, [](std::size_t) { return "four"; });
  EXPECT_EQ(fitted.markup, "fourfourfour");
  EXPECT_THAT(fitted.remark("row"), ::testing::HasSubstr("7 more rows"));
}

TEST(Html, ALongTextIsCutBetweenCharacters) {
  std::string text = "a";
  while (text.size() < 100'000) text += "\u00e9";
  const std::string cut = html::clipped(text);
  EXPECT_LT(cut.size(), 4000U);
  EXPECT_TRUE(cut.ends_with("\u00e9..."));
}

TEST(Html, AnOptionStaysOnOneLine) {
  EXPECT_EQ(html::prose("Try --whole-graphs, not <i--x>."),
            R"(Try <span class="unbroken">--whole-graphs</span>, not &#60;i--x&#62;.)");
}

TEST(Html, AFigureStaysWithItsUnit) {
  EXPECT_EQ(html::prose("Up to 24.2 ms in 6 steps."),
            R"(Up to <span class="unbroken">24.2 ms</span> in 6 steps.)");
}

TEST(Html, SourceStaysText) {
  GeneratedTrace generated;
  GeneratedProcess& app = generated.process();
  const auto shape = app.shape("scale");
  app.measure(shape, Code().line(2).store(32, 4), app.launch(shape, 0, 900'000));
  app.write(
      format::SourceFile{app.text("/src/app.cu"), "// <img src=x>\n\ta[i] = \"</code>\";\r\n"});
  std::ostringstream page;
  html::write_report(analyzer::analyze_job(generated.finish()), "TRACE", page);
  EXPECT_THAT(page.str(), ::testing::HasSubstr("<code>// &#60;img src=x&#62;</code>"));
  EXPECT_THAT(page.str(),
              ::testing::HasSubstr("<code>    a[i] = &#34;&#60;/code&#62;&#34;;</code>"));
}

}  // namespace
}  // namespace gprof::testing
