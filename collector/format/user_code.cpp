#include "collector/format/user_code.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "collector/format/library_files.h"
#include "collector/format/path_patterns.h"

namespace gprof::format {
namespace {

constexpr std::size_t kLongestPath = 4096;

constexpr auto kInstalledLayouts = std::to_array<const char*>({
    // Python.
    "(site|dist)-packages/",
    "lib(64)?/python[0-9][0-9.]*t?(/|\\.zip/)",
    "[^/]+\\.egg/",
    "python([0-9][0-9.]*[dt]?)?$",
    "include/(python[0-9][^/]*|pybind11|ATen|c10|torch)/",
    "torch/(_[a-z_]+|amp|autograd|cuda|distributed|fx|nn|optim|utils)/.*\\.py$",
    "\\.cache/(huggingface|torch/hub)/",
    // The system, conda and other package managers.
    "(lib/gcc|nix/store|opt/spack|\\.pixi/envs|\\.pyenv/versions)/",
    "(\\.?conda|(ana|mini)conda[0-9]?|miniforge[0-9]?|mambaforge|micromamba)/(envs/[^/]+/)?"
    "(bin|include|lib|lib64|pkgs|[^/]+-linux-gnu)/",
    "(usr/local|opt)/(cuda(-[0-9.]+)?|hpcx|nvidia)/(bin|compat|extras|hpc_sdk|lib|lib64|targets)/",
    // Libraries that may be copied anywhere.
    "lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|c\\+\\+(abi)?|gomp|i?omp5?|ffi|mpi|python[0-9.]+t?)"
    "(-[0-9a-f.]+)?\\.so[0-9.]*$",
    "lib(cuda|cudart|cublas(Lt)?|cudnn[a-z_]*|cufftw?|cufile|cupti|curand|cusolver(Mg)?|"
    "cusparse(Lt)?|cutensor|nccl|npp[a-z]+|nvinfer[a-z_]*|nvjpeg|nvJitLink|nvrtc|nvshmem_host|"
    "nvidia-[a-z0-9-]+|c10(_cuda)?|torch(_cpu|_cuda(_[a-z]+)?|_python)?|gprof-inject)"
    "(-[0-9a-f]+)?\\.so[0-9.]*$",
    "(cuda_runtime(_api)?|crt/(host|device)_runtime)\\.h$",
});

constexpr std::array kSystemFolders = {"/bin/",         "/lib/",          "/lib64/",
                                       "/usr/bin/",     "/usr/lib/",      "/usr/lib64/",
                                       "/usr/libexec/", "/usr/local/lib", "/usr/local/include/"};

// torch.profiler writes a file's path from the folder that Python imported it from, so there only
// the first name can tell.
constexpr std::string_view kKnownModules =
    " _collections_abc _strptime _weakrefset abc argparse ast asyncio base64 bisect bz2 calendar "
    "codecs collections concurrent configparser contextlib contextvars copy copyreg csv ctypes "
    "dataclasses datetime decimal difflib dis email encodings enum fileinput fnmatch fractions "
    "functools genericpath getpass gettext glob graphlib gzip hashlib heapq hmac html http "
    "importlib inspect io ipaddress json linecache locale logging lzma mimetypes multiprocessing "
    "numbers opcode operator os pathlib pickle pkgutil platform posixpath pprint queue random re "
    "reprlib runpy secrets selectors shlex shutil signal socket socketserver sqlite3 ssl string "
    "struct subprocess sysconfig tarfile tempfile textwrap threading timeit tokenize tomllib "
    "traceback tracemalloc types typing unittest urllib uuid warnings weakref xml zipfile "
    "zipimport zoneinfo "
    // Packages.
    "accelerate apex bitsandbytes cupy deepspeed diffusers einops filelock flash_attn fsspec "
    "huggingface_hub ipykernel IPython jinja2 lightning lightning_fabric lightning_utilities "
    "mpmath networkx numba numpy omegaconf packaging pandas peft PIL pluggy psutil pyarrow "
    "_pytest pytorch_lightning requests rich safetensors scipy sklearn sympy tensorboard timm "
    "tokenizers torch torchaudio torchmetrics torchvision tornado tqdm traitlets "
    "transformer_engine transformers triton typing_extensions urllib3 vllm wandb xformers yaml "
    "zmq ";

constexpr auto kGeneratedLayouts = std::to_array<const char*>({
    "<eval_with_key>",
    "(torchinductor_[^/]*|torch_compile_cache|\\.triton/cache)/",
    "[a-z0-9]{2}/c[a-z0-9]{51}\\.",  // Inductor's cache, wherever it was put
    "(__triton_launcher|cuda_utils)\\.([^/]+\\.)?so$",
    "__autograph_generated_file",
    "tmpxft_[0-9a-f]+_",
    "[^/]+\\.cudafe1\\.(stub\\.c|cpp)$",
});

template <std::size_t Count>
bool starts_with_any(std::string_view text, const std::array<const char*, Count>& starts) {
  return std::ranges::any_of(starts, [&](const char* start) { return text.starts_with(start); });
}

bool is_known_module(std::string_view path) {
  if (!path.ends_with(".py")) return false;
  const std::string name(path.substr(0, path.find_first_of("/.")));
  return kKnownModules.find(' ' + name + ' ') != std::string_view::npos;
}

bool has_api_prefix(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && name.size() > prefix.size() && name[prefix.size()] >= 'A' &&
         name[prefix.size()] <= 'Z';
}

// The runtime's own, the wrappers in the toolkit's headers, or those in a namespace of the
// compiler's or of CCCL. The entry points of other libraries have an archive as their source.
bool is_toolkit_function(std::string_view name) {
  if (name.starts_with("_Z")) {
    const bool is_static = name.starts_with("_ZL");
    name.remove_prefix(std::min(name.size(), name.find_first_not_of("ZNKL", 1)));
    if (starts_with_any(name, std::array{"St", "9__gnu_cxx", "6thrust", "3cub", "4cuda", "6cudart",
                                         "7cutlass"})) {
      return true;
    }
    // A wrapper is static or a template, and cudaSolve(int) is neither.
    std::size_t length = 0;
    name.remove_prefix(std::from_chars(name.begin(), name.end(), length).ptr - name.begin());
    if (!is_static && (length >= name.size() || name[length] != 'I')) return false;
    if (has_api_prefix(name, "cublas")) return true;
  }
  return has_api_prefix(name, "cuda") ||
         starts_with_any(name, std::array{"libcublas", "libcudart", "__cuda", "__libc_", "__nv"});
}

}  // namespace

bool is_generated_file(std::string_view path) {
  static const PathPatterns layouts(kGeneratedLayouts);
  return path.size() <= kLongestPath && layouts.matches(path);
}

bool is_users_file(std::string_view path) {
  if (path.empty() || path.size() > kLongestPath || path.starts_with('[')) return false;
  if (path.starts_with('<'))
    return starts_with_any(path, std::array{"<ipython-input", "<python-input", "<stdin", "<cell"});
  static const PathPatterns installed(kInstalledLayouts);
  return !starts_with_any(path, kSystemFolders) && !is_known_module(path) &&
         !installed.matches(path) && !is_generated_file(path) && !is_library_file(path);
}

bool is_launch_stub(std::string_view function) {
  return function.find("__device_stub_") != std::string_view::npos;
}

bool is_stub_of(std::string_view stub, std::string_view function) {
  const std::string name(function.substr(0, function.find('<')));
  if (name.empty()) return false;
  if (stub.substr(0, stub.find('<')).ends_with("__device_stub_" + name)) return true;
  const std::size_t at = stub.find(std::to_string(name.size()) + name);
  return at != stub.npos && at > 0 && (stub[at - 1] < '0' || stub[at - 1] > '9');
}

bool is_users_function(std::string_view binary, std::string_view source,
                       std::string_view function) {
  if (is_launch_stub(function) || !is_users_file(binary)) return false;
  if (!source.empty()) return !is_linked_archive(source) && is_users_file(source);
  return !function.empty() && function != "_start" && !is_toolkit_function(function);
}

std::string_view package_folder(std::string_view path) {
  constexpr std::string_view kPackages = "-packages/";
  const std::size_t packages = path.rfind(kPackages);
  if (packages == std::string_view::npos) return {};
  return path.substr(0, path.find('/', packages + kPackages.size()));
}

}  // namespace gprof::format
