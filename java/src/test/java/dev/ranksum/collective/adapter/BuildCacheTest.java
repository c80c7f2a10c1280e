package dev.ranksum.collective.adapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.RanksumException;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BuildCacheTest {
  private static final String COLLECTIVE =
      """
      #include <ranksum_adapter.h>
      const char* ranksum_create(const ranksum_world* world, void** state) { return NULL; }
      const char* ranksum_reduce(void* state, const ranksum_call* call, void* s) { return NULL; }
      """;

  private final Path directory = Scratch.directory();
  private final BuildCache cache = new BuildCache(directory);

  private String build(Path source) {
    return cache.build(source, List.of(), () -> {});
  }

  private AdapterLibrary load(Path source) {
    return AdapterLibrary.at(cache.fileOf(build(source)).toString());
  }

  @Test
  void aHeaderCountsByItsContentWhateverItsName() throws IOException {
    String text = "#include \"my $1 #2.h\"\nconst char* ranksum_contract(void) { return TEXT; }\n";
    Path source = Scratch.file("a b.c", COLLECTIVE + text);
    Path header = source.resolveSibling("my $1 #2.h");
    Files.writeString(header, "#define TEXT \"multiple_of = 16\"");
    String first = build(source);
    Object built = Files.getAttribute(cache.fileOf(first), "fileKey");

    Files.writeString(header, "#define TEXT \"multiple_of = 32\"");
    assertThat(load(source).contract().multipleOf()).isEqualTo(32);

    Files.writeString(header, "#define TEXT \"multiple_of = 16\"");
    assertThat(build(source)).isEqualTo(first);
    assertThat(Files.getAttribute(cache.fileOf(first), "fileKey")).isEqualTo(built);
  }

  @Test
  void buildsThatRaceAllGetAWholeLibrary() {
    Path source = Scratch.file("mine.c", COLLECTIVE);
    List<CompletableFuture<AdapterLibrary>> racers =
        IntStream.range(0, 3)
            .mapToObj(
                _ -> CompletableFuture.supplyAsync(() -> load(source), Thread.ofPlatform()::start))
            .toList();

    assertThat(racers).allMatch(racer -> racer.join().has("reduce"));
    assertThat(directory.toFile().list()).hasSize(1);
  }

  @Test
  void whatIsNoAdapterIsBadInput() {
    assertRefused("mine.so", "", "use plugin:PATH");
    assertRefused("mine.c", "#include <absent.h>", "absent.h: No such file");
    assertRefused("mine.c", "int other;", "does not include ranksum_adapter.h");
    assertRefused("mine.c", "int ranksum_adapter_version() { return 2; }", "built with version 2");
    assertRefused(
        "mine.cpp", COLLECTIVE.replace("void* s)", "long s)"), "ranksum_all_reduce or another");
    assertRefused(
        "mine.c",
        COLLECTIVE + "const char* ranksum_contract(void) { return \"aligment = 16\"; }",
        "Did you mean 'alignment'");
  }

  private void assertRefused(String name, String text, String reason) {
    assertThatThrownBy(() -> load(Scratch.file(name, text)))
        .hasMessageContaining(reason)
        .isInstanceOfSatisfying(
            RanksumException.class,
            e -> assertThat(e.kind()).isEqualTo(RanksumException.Kind.BAD_INPUT));
  }
}
