package dev.ranksum.cli;

import dev.ranksum.data.RanksumException;
import dev.ranksum.job.Exit;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.dsl.Program;
import dev.ranksum.plan.format.PlanReader;
import dev.ranksum.plan.programs.Programs;
import dev.ranksum.plan.verify.PlanVerdict;
import dev.ranksum.plan.verify.Verifier;
import dev.ranksum.report.OutputFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "plan",
    description = "Build and prove MSCCL++ execution plans, which --backend plan:FILE runs.",
    subcommands = {PlanCommand.Build.class, PlanCommand.Verify.class},
    footerHeading = "%nExample:%n",
    footer = {
      "  ranksum plan build ring --ranks 4 --out ring.json",
      "  ranksum -np 4 check --backend plan:ring.json"
    })
final class PlanCommand {
  static final class BuiltIn implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Programs.BUILT_IN.iterator();
    }
  }

  @Command(
      name = "build",
      description = "Prove a program, and emit it as JSON in MSCCL++'s current format.",
      footer = {
        "  ranksum plan build allpairs-packet --ranks 8 --instances 2 > plan.json",
        "  ranksum plan build examples/OneShot.java --ranks 4 --out plan.json"
      })
  static final class Build implements Callable<Integer> {
    @Parameters(
        paramLabel = "NAME",
        completionCandidates = BuiltIn.class,
        description = "allpairs-packet, ring, hierarchical (two nodes), or your own FILE.java.")
    String name = "";

    @Option(
        names = "--ranks",
        required = true,
        paramLabel = "N",
        description = "The ranks of the job that will run it.")
    int ranks;

    @Option(
        names = "--instances",
        paramLabel = "I",
        description = "Copies of the program, which share out the message (default: 1).")
    int instances = 1;

    @Option(
        names = "--out",
        paramLabel = "FILE",
        description = "Where to write it (default: standard output).")
    @Nullable Path out;

    @Option(names = "--no-verify", description = "Emit the plan, right or wrong.")
    boolean unverified;

    @Override
    public Integer call() {
      if (out != null
          && (out.toString().endsWith(".java")
              || (Files.exists(out) && !Files.isRegularFile(out)))) {
        throw RanksumException.badInput(
            "--out: " + out + " would be replaced by the plan. Name a JSON file");
      }
      Program program = Programs.define(name, ranks, instances);
      String json =
          unverified
              ? program.toUnverifiedJson()
              : program.toJson(warning -> Exit.print("warning: " + warning));
      if (out != null) {
        OutputFiles.replace(out, writer -> writer.write(json));
      } else {
        System.out.print(json);
        if (System.out.checkError()) {
          throw RanksumException.unfit(
              "the plan could not be written to standard output", "Try --out FILE");
        }
      }
      return 0;
    }
  }

  @Command(
      name = "verify",
      description = "Prove a plan for every interleaving, or say what is wrong (exit code 1).",
      footer = {"  ranksum plan verify plan.json"})
  static final class Verify implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "A plan in either of MSCCL++'s formats.")
    Path file = Path.of("");

    @Override
    public Integer call() {
      Plan plan = PlanReader.read(file).plan();
      List<String> warnings =
          switch (Verifier.verify(plan)) {
            case PlanVerdict.Proved proved -> proved.warnings();
            case PlanVerdict.Refuted refuted ->
                throw RanksumException.wrong(file + ": " + refuted.finding());
          };
      warnings.forEach(warning -> Exit.print("warning: " + warning));
      System.out.printf(
          "%s: verified: a right %s of %d chunks on %d ranks, in every interleaving%n",
          file, plan.settings().collective().label(), plan.chunks(), plan.ranks().size());
      return 0;
    }
  }
}
