// Every secret here is made up.
#include "collector/format/redaction.h"

#include <gtest/gtest.h>

namespace gprof::format {
namespace {

using Words = std::vector<std::string>;

// Each stretch between ` and ` is a secret.
std::string with_secrets(std::string text) {
  std::erase(text, '`');
  return text;
}

std::string without_secrets(std::string text) {
  for (std::size_t at = 0; (at = text.find('`')) != std::string::npos;) {
    text.replace(at, text.find('`', at + 1) + 1 - at, "REDACTED");
  }
  return text;
}

void expect_arguments(const Words& marked) {
  Words given;
  Words expected;
  for (const std::string& word : marked) {
    given.push_back(with_secrets(word));
    expected.push_back(without_secrets(word));
  }
  EXPECT_EQ(redact_arguments(given), expected);
  EXPECT_EQ(redact_arguments(expected), expected);
}

void expect_text(const std::string& marked) {
  EXPECT_EQ(redact_text(with_secrets(marked)), without_secrets(marked));
  expect_arguments({"sh", "-c", marked});
}

TEST(Redaction, ALabelLosesOnlyWhatIsSurelySecret) {
  for (const std::string marked :
       {"fetch https://`ann:hunter2`@host/a?sig=`Zm9vYmFy12345`&part=2", "login password=`1234`",
        "HF_TOKEN=`abc`", "train.py --token `abc`", "Authorization: `Bearer abc`",
        "key: `9f8e7d6c5b4a3f2e`", "as `hf_abcdefghijklmnopqrstuvwx`", "token: 17",
        "decode token=50256", "pass: forward", "key=fc1", "key=model.layers.12.mlp",
        "aten::mm, seq = 5, op_id = 31", "request=0123456789abcdef0123456789abcdef"}) {
    EXPECT_EQ(redact_label(with_secrets(marked)), without_secrets(marked));
    EXPECT_EQ(redact_label(without_secrets(marked)), without_secrets(marked));
  }
}

TEST(Redaction, AValueGoesByItsName) {
  for (const std::string name :
       {"--token", "--hf-token", "--hub_token", "-token", "--api-key", "--apiKey", "--wandb.key",
        "--password", "--db-pass", "--pwd", "--client-secret", "--secret-access-key", "--auth",
        "--credentials", "--token2", "--token-value", "--HFToken", "--passphrase"}) {
    expect_arguments({"./app", name, "`two words`", "--steps", "5"});
    expect_arguments({"./app", name + "=`two 'words'`", "5"});
    expect_text("./app " + name + " `-x1&y` --steps 5");
    expect_text("./app " + name + "='`two words`' 5");
  }
  expect_arguments({"env", "PGPASSWORD=`12`", "AWS_SECRET_ACCESS_KEY=`a/b+c`", "./app"});
  expect_arguments({"+logger.api_key=`x y`", "-DAPI_TOKEN=`x`", "--env=HF_TOKEN=`x`"});
  expect_arguments({"curl", "-u", "`ann:pw`", "-H", "Authorization: `Basic YTpi`"});
  expect_text("curl -H 'X-Api-Key: `x`' -H \"Authorization: `Bearer x`\" host");
  expect_text(R"({"name": "a", "password": "`x \" y`", "n": 2})");
  expect_text(R"(login(token='`x`'); os.environ['API_KEY'] = "`y`")");
}

Words words_in(const std::string& text) {
  Words words(1);
  for (const char letter : text)
    letter == ' ' ? words.push_back("") : words.back().push_back(letter);
  return words;
}

TEST(Redaction, AShortOptionGoesByItsProgramOrItsValue) {
  for (const std::string marked :
       {"./app -p `hunter2` -n 5", "./app -P=`p4ssw0rd`", "./app -u ann -p `swordfish`",
        "./app -p `123456` --user ann", "./app -k `Tr0ub4dor&3`", "./app -t `aB3dE6gH9jK2mN5pQ8`",
        "/usr/bin/sshpass -p `gpu` ssh -p 2222 host", "mysql -h db -p`1234` sales",
        "docker login -p `x` && docker run -p 80 a", "redis-cli -p 6379 -a `x`",
        "unzip -P `-x-` a.zip", "curl -u`ann:pw` host", "smbclient -U `ann%pw` share"}) {
    expect_text(marked);
    expect_arguments(words_in(marked));
  }
  expect_text("ssh host \"sshpass -p '`two words`' ./app -p `hunter2`\"");
}

TEST(Redaction, ALineOfCodeLosesTheTextsThatMayBeSecret) {
  for (const std::string marked :
       {R"(ftp.login("`ann`", "`sword\"fish`"))", R"(get(url, auth=("`ann`", '`fish`')))",
        R"(os.environ.setdefault("HF_TOKEN", "`abc`"))", R"(token: str = f"`abc`")",
        R"(char key[] = "`abc`"; std::string token{"`abc`"};)", R"(open_db("ann", "`hunter2`"))",
        R"(add_argument("--password", default="`secret`"))", R"(run(["mysql", "-p", "`fish`"]))",
        R"(os.system("sshpass -p `fish` scp a b"))", R"(post(json={"api_key": """`abc`"""}))",
        "fetch()  # the password `is fish`", R"(key = self.key(x).to("cuda:0", "bfloat16"))",
        R"(print(f"step {step}: {loss.item():.3f}", out["head12"]) # one token's time)",
        R"(torch.save(einsum("bij,bjk->bik", a, b // 2), "ckpt2.pt"); load("teapot512"))",
        R"(createResultDataAndAddToTestResults(name, "flash_attention_2", "resnet50"))"}) {
    EXPECT_EQ(redact_code(with_secrets(marked)), without_secrets(marked));
    EXPECT_EQ(redact_code(without_secrets(marked)), without_secrets(marked));
  }
}

TEST(Redaction, UrlsLoseTheirCredentials) {
  expect_text("--db postgres://`ann:pw`@db.example:5432/x s3://`id:a/b+c`@bucket/y");
  expect_text("https://`only-a-token`@git.example/a.git redis://`:p@ss`@cache.example");
  expect_text("https://files.example/a?x=1&X-Amz-Signature=`ab`&sig=`c%3D`&access_token=`d`&y=2");
  expect_text("a://`u:p`@one,b://`v:q`@two https://hooks.slack.com/services/`T0/B0/x` 1");
}

TEST(Redaction, ATokenGoesByItsLook) {
  const std::string body = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF";
  for (const std::string prefix : {"hf_", "ghp_", "sk-proj-", "glpat-", "xoxb-1-", ""}) {
    const std::string token = prefix + body;
    expect_text("./app `" + token + "` 5");
  }
  expect_text("`AKIA" + std::string(16, 'Q') + "` `eyJ" + body + ".eyJz.c2ln` 5");
  expect_arguments({"login", "`" + std::string(39, '1') + "a`"});
  expect_arguments({"-----BEGIN PRIVATE KEY-----`\nabc\n-----END`"});
}

TEST(Redaction, OrdinaryArgumentsStay) {
  const std::string commit = std::string(39, '1') + "a";
  for (const std::string& text : Words{
           "--max-tokens 100 --max_new_tokens=5 --tokenizer gpt2 --eos-token </s> --pad_token_id 0",
           "--token-file t.txt --password-env PW --key-size 4096 --sort-key time --pass 2",
           "--use-auth-token --steps 5 --use_auth_token True --no-password in.txt --monkey a",
           "https://host.example:8443/a@b?x=1 tcp://[::1]:29500 git@host.example:a/b.git",
           "hf_model_for_the_long_test sk-learn-baseline-for-this-run -u train.py --user 0:0",
           "Meta-Llama-3-70B-Instruct-AWQ-INT4-v2 ResNet50TrainingBenchmarkLargeBatch2024",
           "_ZN2at6native29vectorized_elementwise_kernelILi4EEEviT0_T1_ a::key::b",
           "-p 8080 -p 1000000 -p 0.95 -p 8080:80 -p 1024x1024 -p float32 -p fp16 -p gpu_a100 -p",
           "python -u train.py -p fast -p data/run2 -p in10.txt -p no:cacheprovider -m Mistral7B",
           "-pthread -precision=fp16 -k test_Case1 -m ViTBase16Patch224 -e ^Gemm[0-9]$ -U NDEBUG",
           "--revision " + commit, "/cache/snapshots/" + commit + "/model.bin", ""}) {
    expect_text(text);
    expect_arguments(words_in(text));
  }
}

}  // namespace
}  // namespace gprof::format
