package dev.ranksum.cli;

import static dev.ranksum.data.Sizes.GIB;
import static dev.ranksum.data.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.bench.Average;
import dev.ranksum.scenario.bench.Loop;
import dev.ranksum.scenario.bench.ModeBench;
import dev.ranksum.scenario.bench.RankSplit;
import dev.ranksum.scenario.bench.SizeBench;
import dev.ranksum.scenario.bench.SizeRange;
import dev.ranksum.scenario.timing.Blocking;
import dev.ranksum.scenario.timing.TablePass;
import dev.ranksum.scenario.tokens.Model;
import dev.ranksum.scenario.tokens.Tokens;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.ParameterException;

class BenchOptionsTest {
  private static Scenario parse(String line) {
    return parse(line, Map.of());
  }

  private static Scenario parse(String line, Map<String, String> variables) {
    JobCommand command =
        Main.commandLine(List.of(BenchCommand.class, TokensCommand.class))
            .parseArgs(line.split(" ", -1))
            .asCommandLineList()
            .getLast()
            .getCommand();
    if (command instanceof BenchCommand bench) {
      bench.variables = new NcclTestsVariables(variables);
    }
    assertThat(command.ranksPerProcess()).isPositive();
    return command.scenario();
  }

  @Test
  void defaultsAreNcclTests() {
    SizeBench bench = (SizeBench) parse("bench");
    assertThat(bench.sizes().range()).isEqualTo(new SizeRange(32 * MIB, 32 * MIB, MIB, 1));
    assertThat(bench.loop())
        .isEqualTo(
            new Loop(
                20,
                1,
                1,
                List.of(0),
                List.of(false, true),
                10,
                Average.MEAN,
                new TablePass(Blocking.NONE, false),
                1,
                OptionalLong.empty()));
    assertThat(bench.messages().types()).containsExactly(ElementType.FLOAT);
    assertThat(bench.messages().checks()).isEqualTo(1);
  }

  @Test
  void longNamesMeanWhatTheLettersDo() {
    SizeBench letters =
        (SizeBench)
            parse(
                "bench -b8 -e 1g -i 2K -f 2 -n 5 -w 3 -m 2 -d all -o max -c 0 -a 3 -G 4 -g 2 -t 3"
                    + " -u 1 -R 2 -T 9 -J a.json");
    assertThat(letters.sizes().range()).isEqualTo(new SizeRange(8, GIB, 2048, 2));
    assertThat(letters)
        .isEqualTo(
            parse(
                "bench --minbytes 8 --maxbytes 1G --stepbytes 2k --stepfactor 2 --iters 5"
                    + " --warmup_iters 3 --agg_iters 2 --datatype all --op max --check 0"
                    + " --average 3 --cudagraph 4 --ngpus 2 --nthreads 3 --unalign 1"
                    + " --local_register 2 --timeout 9 --output_file a.json"));
  }

  @Test
  void modeAndTokensHaveTheirDefaults() {
    ModeBench mode = (ModeBench) parse("bench --mode graph");
    assertThat(List.of(mode.ops(), mode.replays(), (int) mode.bytes()))
        .containsExactly(4, 5, 4_194_304);
    assertThat(parse("tokens"))
        .isEqualTo(
            new Tokens(
                new Model(5120, 64, ElementType.BFLOAT16, 2, false),
                List.of(1, 4, 16, 64, 256, 1024, 4096, 8192, 16384),
                10,
                50));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          bench -b 2M -e 1M             | -b (2097152 bytes) is above -e
          bench -b 12Q                  | -b: '12Q' is not a size
          bench --sizes 1K,,2K          | --sizes:
          bench -b 8 -i 0               | -i must be
          bench -b 8 -f 0               | -f must be
          bench -b 8 -e 1T -i 8         | over 10000 sizes
          bench -b 8 --sizes 8          | one way
          bench -n 0                    | -n takes
          bench -m 0                    | -m takes
          bench -n 100000 -m 2 -G 1     | a graph holds at most
          bench -w -1                   | -w takes
          bench -t 0                    | -t takes
          bench -a 4                    | -a must be
          bench -R 3                    | -R takes
          bench -G 1,2                  | -G takes
          bench -J out.txt              | .json
          bench --dependent 160K        | give -G 1
          bench --dependent -G 1 -m 2   | none of -m
          bench --dependent=big -G 1    | --dependent
          bench --placement inside      | unknown placement
          bench --collective hypercube  | hypercube_perf
          bench -z 4                    | -z takes
          bench -z 1 -G 1               | do not go with a graph
          bench -N -1                   | -N takes
          bench --mode graph -C 1       | does not go with --mode
          bench --mode grupped          | Did you mean 'grouped'
          bench --mode graph --ops 0    | --ops takes
          bench --mode graph -n 5       | -n or --iters does not go with --mode
          bench --ops 3                 | --ops needs --mode
          tokens --tokens 4,0           | --tokens takes
          tokens --hidden 0             | --hidden takes
          tokens --all-reduces-per-layer 0 | --all-reduces-per-layer takes
          tokens -n 0                   | -n takes
          tokens --model /no/such.json  | does not exist
          """)
  void nonsenseIsRefusedByName(String line, String message) {
    assertThatThrownBy(() -> parse(line))
        .hasMessageContaining(message)
        .isInstanceOfSatisfying(
            RanksumException.class,
            e -> assertThat(e.kind()).isEqualTo(RanksumException.Kind.BAD_INPUT));
  }

  @ParameterizedTest
  @CsvSource({
    "-y 1, -y (--stream_null)",
    "-b 8 -D1, -D (--device_implementation)",
    "--cta_policy=2, -x (--cta_policy)",
    "-V 4, -V (--device_cta_count)"
  })
  void nccltestsOtherFlagsAreRefusedByName(String options, String names) {
    assertThatThrownBy(() -> parse("bench " + options))
        .isInstanceOf(ParameterException.class)
        .hasMessageStartingWith("bench does not support nccl-tests' " + names);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--root 0 -p 0 -z 0",
        "-r0 --blocking=0 -N 1 -y 0 -C 0 -S 0",
        "-x 0 -D 0 -V 16 -M 0x0 -I 0 -K 0",
        "-T 0 -G 0 -R 0 -u 0 -a 1 -m 1 -t 1 -g 1 -f 1 -i 1M -c 1 -o sum -d float"
      })
  void aFlagWithItsDefaultValueIsIgnored(String options) {
    assertThat(parse("bench -b 8 " + options + " -e 64"))
        .usingRecursiveComparison()
        .isEqualTo(parse("bench -b 8 -e 64"));
  }

  @Test
  void theLastOfARepeatedFlagCounts() {
    assertThat(((SizeBench) parse("bench -N 3 -z2 -N 1")).loop())
        .extracting(Loop::cycles, Loop::table)
        .containsExactly(1, new TablePass(Blocking.WAIT, false));
  }

  @Test
  void mulsumIsAmongAllOperationsOnlyInPlaceOfNcclTests() {
    assertThat(((SizeBench) parse("bench -o all")).messages().mulsum()).isFalse();
    assertThat(((SizeBench) parse("bench -o all --as-nccl-tests")).messages().mulsum()).isTrue();
    assertThat(((SizeBench) parse("bench -o mulsum")).messages().ops()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "VERSION, v2.13.9, 00000000",
    "SPLIT_MASK, 0x0, 00000000",
    "SPLIT_MASK, '', 00000000",
    "SPLIT_MASK, 0x3, 01230123",
    "SPLIT_MASK, 14, 00004444",
    "SPLIT, '', 00000000",
    "SPLIT, AND 0b101, 01014545",
    "SPLIT, OR 0x1, 11335577",
    "SPLIT, mod 3, 01201201",
    "SPLIT, %010, 01234567",
    "SPLIT, /4, 00001111"
  })
  void variablesGiveEachProcessItsGroup(String name, String value, String groups) {
    RankSplit split = ((SizeBench) parse("bench", Map.of("NCCL_TESTS_" + name, value))).split();
    assertThat(IntStream.range(0, 8).mapToObj(process -> "" + split.colourOf(process)))
        .containsExactly(groups.split("", 8));
  }

  @Test
  void deviceVariableNamesTheFirstGpu() {
    assertThat(parse("bench", Map.of("NCCL_TESTS_DEVICE", "2")).firstGpu()).hasValue(2);
    assertThat(parse("bench", Map.of("NCCL_TESTS_DEVICE", "-1")).firstGpu()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "bench, SPLIT, MOD 0",
    "bench, SPLIT, DIV eight",
    "bench, SPLIT_MASK, seven",
    "bench, DEVICE, gpu0",
    "bench, MIN_BW, NaN",
    "bench --mode graph, MIN_BW, 10",
    "bench --mode graph, SPLIT, MOD 2",
    "bench --collective alltoallv, ALLTOALLV_MATRIX_FILE, traffic.txt"
  })
  void aVariableThatCannotBeFollowedIsRefusedByName(String line, String name, String value) {
    assertThatThrownBy(() -> parse(line, Map.of("NCCL_TESTS_" + name, value)))
        .isInstanceOf(RanksumException.class)
        .hasMessageContaining("NCCL_TESTS_" + name);
  }
}
