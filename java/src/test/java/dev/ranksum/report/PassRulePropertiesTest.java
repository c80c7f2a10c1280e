package dev.ranksum.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** However a result or journal is cut, reordered, repeated or mixed, a failure never passes. */
class PassRulePropertiesTest {
  private static final Environment ENVIRONMENT = Samples.twoRanks("ll").build();

  private static CaseResult of(int index, Status status) {
    return Samples.sum("ll", 8L << index).status(status).build();
  }

  private static List<CaseResult> cases(List<Status> statuses) {
    return IntStream.range(0, statuses.size()).mapToObj(i -> of(i, statuses.get(i))).toList();
  }

  private static RunResult claiming(Status status, List<CaseResult> cases) {
    return new RunResult(
        1,
        "sweep",
        status,
        null,
        null,
        ENVIRONMENT,
        List.of(),
        Map.of(),
        List.of(),
        List.of(),
        null,
        cases);
  }

  /** Mostly passes, so that one failure is often all that stands between a run and a pass. */
  @Provide
  Arbitrary<List<Status>> statuses() {
    return Arbitraries.oneOf(
            Arbitraries.just(Status.PASS),
            Arbitraries.just(Status.PASS),
            Arbitraries.of(Status.class))
        .list()
        .ofMaxSize(6);
  }

  @Property(tries = 500)
  void aPassIsACaseThatPassedAndNothingElseButRefusals(
      @ForAll Status claimed, @ForAll("statuses") List<Status> statuses) {
    RunResult run = claiming(claimed, cases(statuses));

    assertThat(run.outcome() == Status.PASS)
        .isEqualTo(
            claimed == Status.PASS
                && statuses.contains(Status.PASS)
                && List.of(Status.PASS, Status.UNSUPPORTED).containsAll(statuses));
    assertThat(statuses).allMatch(each -> each.compareTo(run.outcome()) <= 0);
    assertThat(run.casesAndFaults().stream().anyMatch(CaseResult::failed))
        .isEqualTo(run.outcome() != Status.PASS);
  }

  @Property(tries = 300)
  void aMangledResultIsRefusedOrReadsNoBetter(
      @ForAll("statuses") List<Status> statuses, @ForAll Random random) throws IOException {
    RunResult run = claiming(Status.PASS, cases(statuses));
    Path file = saved(run);
    Path passed = saved(claiming(Status.PASS, cases(List.of(Status.PASS, Status.PASS))));
    List<String> lines = Files.readAllLines(file);
    List<String> mangled = mangle(lines, Files.readAllLines(passed), random);
    Files.write(file, mangled);

    try {
      assertThat(ResultFile.read(file).outcome())
          .as("%s", mangled)
          .isGreaterThanOrEqualTo(run.outcome());
    } catch (RanksumException refusal) {
      assertThat(refusal.kind()).isEqualTo(RanksumException.Kind.BAD_INPUT);
      assertThat(mangled).isNotEqualTo(lines);
    }
  }

  /** A case whose lines are lost is run again, so here every case keeps its outcome. */
  @Property(tries = 200)
  void aMangledJournalIsNoPassAndAResumedRunFindsWhatItLost(
      @ForAll("statuses") List<Status> statuses, @ForAll Random random) throws IOException {
    List<CaseResult> cases = cases(statuses);
    List<String> own = journal("2026-03-01T22:00:00Z", cases);
    List<String> foreign =
        journal("2026-02-01T22:00:00Z", cases(Collections.nCopies(6, Status.PASS)));
    List<String> mangled = mangle(own, foreign, random);
    Path directory = killed(mangled);

    Status read = ResultFile.read(directory).outcome();
    ResultRecorder resumed = ResultRecorder.resume(directory, "sweep", "", ENVIRONMENT, Set.of());
    List<String> done = resumed.snapshot().cases().stream().map(CaseResult::key).toList();
    cases.stream().filter(each -> !done.contains(each.key())).forEach(resumed::add);

    Status truth = claiming(Status.PASS, cases).outcome();
    assertThat(read).isGreaterThanOrEqualTo(Status.INCOMPLETE);
    assertThat(resumed.finish().outcome()).isGreaterThanOrEqualTo(min(truth, Status.ERROR));
    if (mangled.containsAll(own) && statuses.stream().anyMatch(s -> s != Status.UNSUPPORTED)) {
      assertThat(read).isGreaterThanOrEqualTo(truth);
    }
  }

  @Property(tries = 50)
  void theOrderOfAJournalAndItsRepeatedLinesChangeNothing(
      @ForAll("statuses") List<Status> statuses, @ForAll Random random) throws IOException {
    List<String> lines = new ArrayList<>(journal("2026-03-01T22:00:00Z", cases(statuses)));
    lines.addAll(List.copyOf(lines));
    Collections.shuffle(lines, random);

    assertThat(ResultFile.read(killed(lines)).cases()).isEqualTo(cases(statuses));
  }

  @Example
  void aJournalThatLostALineInTheMiddleIsAnError() throws IOException {
    List<String> lines =
        journal("2026-03-01T22:00:00Z", cases(List.of(Status.PASS, Status.WRONG, Status.PASS)));
    lines.subList(2, 4).clear();

    assertThat(ResultFile.read(killed(lines)).outcome()).isEqualTo(Status.ERROR);
  }

  private static Status min(Status one, Status other) {
    return one.worst(other) == one ? other : one;
  }

  private static Path saved(RunResult run) {
    return Samples.save(run, Scratch.directory()).resolve(ResultFile.NAME);
  }

  private static List<String> journal(String run, List<CaseResult> cases) throws IOException {
    List<String> lines = new ArrayList<>();
    for (int i = 0; i < cases.size(); i++) {
      CaseResult draft = Samples.sum("ll", 8L << i).build();
      lines.add(ResultJson.MAPPER.writeValueAsString(new Journal.Entry(run, i, draft, null)));
      lines.add(
          ResultJson.MAPPER.writeValueAsString(new Journal.Entry(run, i, null, cases.get(i))));
    }
    return lines;
  }

  /** The directory of a run that was killed with this journal. */
  private static Path killed(List<String> journal) throws IOException {
    RunResult begun =
        new RunResult(
            1,
            "sweep",
            Status.INCOMPLETE,
            "2026-03-01T22:00:00Z",
            null,
            ENVIRONMENT,
            List.of(),
            Map.of(),
            List.of(),
            List.of(),
            null,
            List.of());
    Path directory = Samples.save(begun, Scratch.directory());
    Files.write(directory.resolve(Journal.FILE), journal);
    return directory;
  }

  /**
   * Up to three edits of one kind: lines of another file are added, and never put in their place.
   */
  private static List<String> mangle(List<String> original, List<String> other, Random random) {
    List<String> lines = new ArrayList<>(original);
    int kind = random.nextInt(6);
    for (int edits = 1 + random.nextInt(3); edits > 0 && !lines.isEmpty(); edits--) {
      int at = random.nextInt(lines.size());
      int to = random.nextInt(lines.size());
      switch (kind) {
        case 0 -> lines.remove(at);
        case 1 ->
            lines.set(at, lines.get(at).substring(0, random.nextInt(lines.get(at).length() + 1)));
        case 2 -> lines.subList(at, lines.size()).clear();
        case 3 -> Collections.swap(lines, at, to);
        case 4 -> lines.add(to, lines.get(at));
        default -> lines.add(at, other.get(random.nextInt(other.size())));
      }
    }
    return lines;
  }
}
