package dev.ranksum.cli;

import dev.ranksum.data.RanksumException;
import dev.ranksum.report.OutputFiles;
import dev.ranksum.report.ReportFormat;
import dev.ranksum.report.Words;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.html.ReportPage;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "report",
    description = "Write one HTML page on the runs and nights under some directories.",
    footerHeading = "%nExample:%n",
    footer = {"  ranksum report results --out morning.html"})
final class ReportCommand implements Callable<Integer> {
  @Parameters(
      arity = "1..*",
      paramLabel = "DIR",
      description = "A run, a night, a directory with many, or a file from nccl-tests.")
  List<Path> directories = List.of();

  @Option(
      names = "--out",
      paramLabel = "DIR|FILE.html",
      description = "Where report.html goes (default: a new directory in results/).")
  @Nullable Path out;

  @Override
  public Integer call() {
    Archive archive = Archive.scan(directories);
    if (archive.runs().isEmpty()) {
      throw RanksumException.badInput(Words.printable(String.join("\n", archive.problems())));
    }
    Path page = page();
    String headline = ReportPage.write(archive, page);
    archive
        .problems()
        .forEach(problem -> System.err.println("ranksum: left out: " + Words.printable(problem)));
    System.out.println(Words.printable(headline));
    System.out.println("Report: " + page);
    return 0;
  }

  private Path page() {
    if (out == null) {
      return ReportFormat.HTML.in(OutputFiles.newDirectory(Path.of("results"), "report"));
    }
    Path page = out.toString().endsWith(".html") ? out : ReportFormat.HTML.in(out);
    OutputFiles.createDirectories(page.toAbsolutePath().resolveSibling(""));
    return page;
  }
}
