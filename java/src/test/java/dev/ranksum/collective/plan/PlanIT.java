package dev.ranksum.collective.plan;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Scratch;
import dev.ranksum.plan.PartPlans;
import dev.ranksum.plan.PlanCollective;
import dev.ranksum.plan.Plans;
import dev.ranksum.plan.RandomPlans;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Plans in the interpreter, between real processes. */
class PlanIT {
  @ParameterizedTest
  @ValueSource(ints = {2, 4, 8})
  void upstreamPlansPassCheck(int ranks) throws IOException {
    try (Stream<Path> files = Files.list(Installation.shared("plans/valid"))) {
      check(
          ranks,
          files
              .filter(file -> file.getFileName().toString().matches(".*_g" + ranks + "[_.].*"))
              .sorted()
              .map(PlanIT::withoutItsRace)
              .toList());
    }
  }

  /** The plan with gets has a race, and VerifierTest holds its refusal. */
  private static Path withoutItsRace(Path file) {
    return file.getFileName().toString().contains("_get_")
        ? Scratch.file("closed.json", Plans.upstreamGetsClosed())
        : file;
  }

  @Test
  void portChannelsCrossNodesAndMemoryChannelsDoNot() {
    check(4, List.of(builtIn("hierarchical", 4)), "--nodes", "2", "-d", "bfloat16");
    check(4, List.of(builtIn("hierarchical", 4)), "--nodes", "2", "--no-p2p");
    Outcome refused =
        Launch.ranks(2)
            .run("check", "--nodes", "2", "--backend", "plan:" + builtIn("ring", 2))
            .expect(2);
    assertThat(refused.stderr()).containsOnlyOnce("only port channels cross nodes");
  }

  @Test
  void randomProgramsAndTheMutationsThatVerifyRunRight() {
    Random random = new Random(6);
    List<Path> files = new ArrayList<>();
    files.add(Scratch.file("old.json", Plans.stored("old-format")));
    while (files.size() < 24) {
      String program = RandomPlans.program(random, 3);
      String mutant = RandomPlans.mutate(program, random);
      if (RandomPlans.isAccepted(mutant)) {
        files.add(Scratch.file("program.json", program));
        files.add(Scratch.file("mutant.json", mutant));
      }
    }
    check(3, files);
    // There, signals are stores.
    check(3, files, "--no-p2p");
  }

  @Test
  void theSweepPassesWithPacketsSignalsAndPorts() {
    List<Path> files =
        Stream.of("allpairs-packet", "ring", "hierarchical").map(name -> builtIn(name, 2)).toList();
    Path profile =
        Scratch.file(
            "short.toml",
            """
        types = ["float", "bfloat16", "int8"]
        ops = ["sum", "avg"]
        max_size = "100K"
        """);
    Outcome outcome =
        Launch.ranks(2)
            .run("sweep", "--profile", "" + profile, "--backend", backends(files))
            .expect(0);
    assertThat(outcome.cases())
        .isNotEmpty()
        .allMatch(each -> each.path("status").asText().equals("pass"));
  }

  @Test
  void allGathersAndReduceScattersRunPaddedInPiecesAndInPlaceOrNot() {
    for (PlanCollective kind : List.of(PlanCollective.ALL_GATHER, PlanCollective.REDUCE_SCATTER)) {
      List<Path> files =
          Stream.of(true, false)
              .map(inPlace -> Scratch.file("parts.json", PartPlans.of(kind, inPlace)))
              .toList();
      String id =
          "jumps,collective="
              + kind.name().toLowerCase(Locale.ROOT)
              + ",count=1024+1+30011,place=in+out+out:1:2+out,calls=12,batch=4,scratch=262144";
      Outcome outcome =
          Launch.ranks(3).run("sweep", "--backend", backends(files), "--case", id).expect(0);
      assertThat(outcome.cases())
          .hasSize(2)
          .allMatch(each -> each.path("status").asText().equals("pass"));
    }
  }

  @Test
  void aBuiltPlanVerifiesAndCanBeTimed() {
    Path file =
        Scratch.file(
            "plan.json",
            Launch.direct()
                .run("plan", "build", "allpairs-packet", "--ranks", "2")
                .expect(0)
                .stdout());
    assertThat(Launch.direct().run("plan", "verify", file.toString()).expect(0).stdout())
        .contains("verified");
    Outcome bench =
        Launch.ranks(2)
            .run("bench", "--sizes", "10K", "--samples", "2", "--backend", "plan:" + file)
            .expect(0);
    assertThat(bench.cases())
        .anyMatch(each -> each.path("algorithm").asText().equals("allpairs-packet-g2-i1"));
  }

  @Test
  void aWrongPlanIsNeverRun() {
    var plan = Plans.tree(Plans.builtIn("allpairs-packet", 2, 1));
    ((ArrayNode) plan.at("/gpus/0/threadblocks/1/ops")).remove(0);
    Path file = Scratch.file("deadlock.json", plan.toString());
    assertThat(Launch.direct().run("plan", "verify", file.toString()).expect(1).stderr())
        .contains("deadlock");
    Outcome job = Launch.ranks(2).run("check", "--backend", "plan:" + file).expect(1);
    assertThat(job.stderr()).containsOnlyOnce("was not run: deadlock");
    assertThat(job.result().path("status").asText()).isEqualTo("wrong");
  }

  @Test
  void aPlanForOtherRanksIsRefused() {
    Outcome job = Launch.ranks(1).run("check", "--backend", "plan:" + builtIn("ring", 3)).expect(2);
    assertThat(job.stderr()).containsOnlyOnce("$.gpus: the plan is for 3 ranks, but the job has 1");
  }

  private static void check(int ranks, List<Path> files, String... options) {
    List<String> arguments =
        new ArrayList<>(List.of("check", "--count", "20003", "--backend", backends(files)));
    arguments.addAll(List.of(options));
    Outcome outcome = Launch.ranks(ranks).run(arguments.toArray(String[]::new)).expect(0);
    assertThat(
            outcome.cases().stream()
                .filter(each -> each.path("status").asText().equals("pass"))
                .map(each -> each.path("backend").asText())
                .distinct())
        .isNotEmpty()
        .hasSameSizeAs(files);
  }

  private static Path builtIn(String name, int ranks) {
    return Scratch.file(name + ".json", Plans.builtIn(name, ranks, 1));
  }

  private static String backends(List<Path> files) {
    return files.stream().map(file -> "plan:" + file).collect(Collectors.joining(","));
  }
}
