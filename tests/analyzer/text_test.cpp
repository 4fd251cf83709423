// Safe text, units and kernel labels.
#include <gtest/gtest.h>

#include <set>

#include "analyzer/model/trace.h"
#include "analyzer/text/kernel_names.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

using Strings = std::vector<std::string>;

TEST(SafeText, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(safe_text("a\x1b[2J\r\n\x7f"), "a\\x1b[2J\\x0d\\n\\x7f");
  EXPECT_EQ(safe_text(std::string{'\xe2', '\x80', '\xae'} + "\xc2\x9b"), "\\u202e\\u009b");
  EXPECT_EQ(safe_text("\xff\xc0\xaf\xed\xa0\x80\xe2\x80"),
            "\\xff\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x80");
  EXPECT_EQ(safe_text("gr\u00f6\u00dfe \u6838 <b>"), "gr\u00f6\u00dfe \u6838 <b>");
}

TEST(SafeText, CutsByColumnsAndNeverInsideACharacter) {
  EXPECT_EQ(display_width("a\u00f6\u6838"), 4);
  EXPECT_EQ(display_width("e\u0301"), 1);       // a combining accent
  EXPECT_EQ(display_width("\u2705\uff71"), 3);  // a wide tick, and a half-width katakana
  EXPECT_EQ(elide_end("e\u0301e\u0301abcd", 5), "e\u0301e\u0301...");
  EXPECT_EQ(elide_end("\u6838\u6838\u6838\u6838", 6), "\u6838...");
  EXPECT_EQ(elide_middle("abcdefghijk", 9), "abc...ijk");
  EXPECT_EQ(wrap("aa bb cccccc", 5), (Strings{"aa bb", "ccccc", "c"}));
}

TEST(Units, KeepThreeDigits) {
  EXPECT_EQ(format_duration(999), "999 ns");
  EXPECT_EQ(format_duration(12'340), "12.3 us");
  EXPECT_EQ(format_duration(999'700), "1.00 ms");
  EXPECT_EQ(format_duration(7'200'000'000'000), "7200 s");
  EXPECT_EQ(format_bytes(4 << 20), "4.00 MiB");
  EXPECT_EQ(format_count(1 << 20), "1,048,576");
  EXPECT_EQ(format_bandwidth(5000, 100), "50.0 GB/s");
  EXPECT_EQ(format_dims({32, 8, 1}), "32x8");
}

TEST(Units, NeverRoundAShareToNoneOrAll) {
  EXPECT_EQ(format_share(0), "0%");
  EXPECT_EQ(format_share(0.00001), "<0.1%");
  EXPECT_EQ(format_share(0.997), "99.7%");
  EXPECT_EQ(format_share(0.99999), ">99.9%");
  EXPECT_EQ(format_share(1), "100%");
}

TEST(KernelNames, DemanglesOnlyWhatIsMangled) {
  EXPECT_EQ(demangle("_Z3addPfi"), "add(float*, int)");
  EXPECT_EQ(demangle("_Z1fIJifEEvDpT_"), "void f<int, float>(int, float)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(demangle("_Znonsense"), "_Znonsense");
}

TEST(KernelNames, ANameThatWouldTakeHoursOrAllOfTheStackStaysMangled) {
  std::string pack = "_Z1fDp1CI1A1BIS0_S0_E";
  std::string conversion = "_ZN1Acv";
  for (const char last : std::string_view("23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    pack += std::string("S1_IS") + last + "_S" + last + "_E";
    conversion += "T_IT_I";
  }
  for (const std::string& name : {pack + "E", conversion + "i" + std::string(68, 'E') + "Ev",
                                  "_Z1f" + std::string(1'000'000, 'P') + "i"}) {
    EXPECT_EQ(demangle(name), name);
  }
  const std::string stars(1000, '*');
  EXPECT_EQ(demangle("_Z1f" + std::string(stars.size(), 'P') + "i"), "f(int" + stars + ")");
}

TEST(KernelNames, LabelsKeepWhatTellsKernelsApart) {
  EXPECT_EQ(short_labels({"(anonymous namespace)::blur(float*)", "void ns::tile<32, ns::Pad>(int)",
                          "add(float*)", "add(double*)", "twin()", "twin()"}),
            (Strings{"blur", "tile<32, Pad>", "add[float]", "add[double]", "twin", "twin #2"}));
}

TEST(KernelNames, LongNamesThatDifferAtTheEndGetShortDistinctLabels) {
  std::string arguments;
  std::string mangled = "_ZN2ns4gemmI";
  for (int argument = 0; argument < 1000; ++argument) {
    arguments += "lib::Layout, ";
    mangled += "6Layout";
  }
  const Strings labels = short_labels(
      {"void gemm<" + arguments + "Relu>(int)", "void gemm<" + arguments + "Gelu>(int)",
       mangled + "4TanhEEvi", mangled + "4SiluEEvi", std::string(10'000, 'k') + "1",
       std::string(10'000, 'k') + "2", "\x1b", "\\x1b"});
  EXPECT_EQ(Strings(labels.begin(), labels.begin() + 4),
            (Strings{"gemm[Relu]", "gemm[Gelu]", "gemm[Tanh]", "gemm[Silu]"}));
  EXPECT_EQ(std::set(labels.begin(), labels.end()).size(), labels.size());
  for (const std::string& label : labels) EXPECT_LE(display_width(label), kLabelWidth);
}

TEST(KernelNames, AMatrixProductIsNamedByItsTypeAlignmentTileAndLayout) {
  const auto cublas = [](const std::string& layout, const std::string& ending) {
    return "sm80_xmma_gemm_f32f32_f32f32_f32_" + layout +
           "_n_tilesize32x32x8_stage3_warpsize1x2x1_ffma_aligna4_alignc4_execute_" + ending +
           "__5x_cublas";
  };
  const auto cutlass = [](const std::string& name) {
    return "void cutlass::Kernel2<cutlass_" + name + ">(cutlass_" + name + "::Params)";
  };
  const std::vector<std::pair<std::string, std::string>> expected = {
      {cublas("nn", "kernel"), "gemm[f32,32x32,nn]"},
      {cublas("nn", "split_k_kernel"), "gemm[f32,32x32,nn,split]"},
      {cutlass("75_tensorop_bf16_s1688gemm_bf16_128x128_tn_align1"),
       "gemm[bf16,align1,128x128,tn]"},
      {cutlass("80_tensorop_s1688gemm_128x128_16x4_nn_align4"), "gemm[tf32,128x128,nn]"},
      {cutlass("80_tensorop_d884gemm_64x32_16x4_nn_align2"), "gemm[f64,64x32,nn]"},
      {"nvjet_sm90_tst_192x128_64x5_1x2_h_bz_coopB_bias_TNT", "gemm[bf16,192x128,tn,bias]"},
      {"ampere_sgemm_128x64_nt", "gemm[f32,128x64,nt]"},
      {"turing_fp16_s1688gemm_fp16_128x128_ldg8_f2f_tn", "gemm[f16,128x128,tn]"},
      {"sm80_xmma_wgrad_implicit_gemm_tf32f32_tf32f32_f32_nhwckrsc_nhwc_tilesize64x128x32",
       "conv_wgrad[tf32,64x128]"},
      {"my_sgemm_128x64_nt", "my_sgemm_128x64_nt"}};
  for (const auto& [name, label] : expected) EXPECT_EQ(short_labels({name}).front(), label);
}

TEST(KernelNames, ALibrarysNamesakesKeepTheirLabelsInAnyOrder) {
  const std::string one = "nvjet_tst_128x160_64x5_4x1_v_bz_NTT";
  const std::string other = "nvjet_tst_128x160_64x5_2x4_h_bz_NTT";
  const Strings labels = short_labels({one, other});
  EXPECT_NE(labels[0], labels[1]);
  EXPECT_EQ(short_labels({other, one}), (Strings{labels[1], labels[0]}));
}

TEST(KernelNames, OnlyAKernelFromALibraryIsRenamed) {
  using enum format::CodeOrigin;
  const std::string name = "ampere_sgemm_128x64_nt";
  EXPECT_EQ(kernel_labels({{.name = name, .origin = kProgram},
                           {.name = name, .origin = kLibrary},
                           {.name = "__main__::rows[abi:v1][abi:cw51cXTL](Array<float, 2>)"}}),
            (Strings{name, "gemm[f32,128x64,nt]", "rows"}));
}

TEST(KernelNames, PyTorchsGenericKernelsAreNamedByTheirOperation) {
  const auto elementwise = [](const std::string& functor) {
    return "void at::native::vectorized_elementwise_kernel<4, at::native::" + functor +
           ", std::array<char*, 3ul> >(int, at::native::" + functor + ", std::array<char*, 3ul>)";
  };
  const auto reduce = [](const std::string& functor) {
    return "void at::native::reduce_kernel<128, 4, at::native::ReduceOp<float, at::native::" +
           functor + ", unsigned int, float, 4, 4> >(int)";
  };
  const std::string of_mul = "<float, at::native::binary_internal::MulFunctor<float> >";
  EXPECT_EQ(
      short_labels(
          {elementwise("CUDAFunctor_add<float>"),
           elementwise("GeluBackwardCUDAKernelImpl(at::TensorIteratorBase&)::"
                       "{lambda()#2}::operator()() const::{lambda(float)#1}"),
           elementwise("AUnaryFunctor" + of_mul), elementwise("BinaryFunctor" + of_mul),
           reduce("MeanOps<float, float>"),
           reduce("func_wrapper_t<float, at::native::sum_functor<float> >"),
           elementwise("BinaryFunctor<c10::BFloat16, MulFunctor<float> >"),
           elementwise("bfloat16_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda(float)#1}"),
           ("void at::native::reduce_kernel<128, 4, at::native::ReduceOp<c10::BFloat16, "
            "at::native::func_wrapper_t<c10::BFloat16, at::native::sum_functor<float> > > >(int)"),
           "void mine::reduce_kernel<mine::MaxOp>(float*)"}),
      (Strings{"add[f32]", "gelu_backward[f32]", "mul[f32,scalar]", "mul[f32]", "mean[f32]",
               "sum[f32]", "mul[bf16]", "to_bf16[f32]", "sum[bf16]", "reduce_kernel<MaxOp>"}));

  const std::string threshold =
      elementwise("BinaryFunctor<c10::BFloat16, threshold_kernel_impl<c10::BFloat16>(int)>");
  EXPECT_EQ(kernel_labels({{.name = threshold, .operation = "aten::threshold_backward"}}).front(),
            "threshold_backward[bf16]");
}

TEST(KernelNames, ARowOfFlagsIsToldApartByTheFirstThatDiffers) {
  const std::string start = "void lt::splitKreduce_kernel<32, Pair<int, float>, float, true, ";
  EXPECT_EQ(short_labels({start + "false, false>(int)", start + "true, false>(int)"}),
            (Strings{"splitKreduce_kernel[arg5=false]", "splitKreduce_kernel[arg5=true]"}));
}

TEST(KernelNames, ALongNameIsCutBetweenWords) {
  const std::string start = "triton_poi_fused_add_native_layer_norm_backward_threshold_";
  EXPECT_EQ(short_labels({start + "relu", start + "gelu",
                          "AccumulateWeightedNeighbourContributionsIntoBoundaryCells(float*)",
                          "a_name_of_forty_eight_letters_is_left_just_as_is"}),
            (Strings{"triton_poi_fused_add_native_layer...[relu]",
                     "triton_poi_fused_add_native_layer...[gelu]", "AccumulateWeightedNeighbour...",
                     "a_name_of_forty_eight_letters_is_left_just_as_is"}));
}

}  // namespace
}  // namespace gprof::analyzer
