package dev.ranksum.report;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A run as CSV: a row for each case. */
final class Csv {
  /** What a spreadsheet would take for a formula. */
  private static final Pattern FORMULA = Pattern.compile("\\s*[=+\\-@]|[\\t\\r]");

  private record Column(String name, Function<CaseResult, @Nullable Object> value) {}

  private Csv() {}

  static void write(RunResult run, Writer out) throws IOException {
    List<Column> columns = columns(run);
    try (JsonGenerator csv = new CsvFactory().createGenerator(out)) {
      csv.disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET);
      row(csv, columns.stream().map(Column::name).toList());
      for (CaseResult each : run.casesAndFaults()) {
        row(csv, columns.stream().map(column -> cell(column.value().apply(each))).toList());
      }
    }
  }

  private static List<Column> columns(RunResult run) {
    Environment environment = run.environment();
    return List.of(
        new Column("command", _ -> run.command()),
        new Column("started", _ -> run.started()),
        new Column("device", _ -> environment.device()),
        new Column("ranks", _ -> environment.ranks()),
        new Column("nodes", _ -> environment.nodes()),
        new Column("shared_gpus", _ -> environment.sharedGpus()),
        new Column("backend", CaseResult::backend),
        new Column("name", CaseResult::name),
        new Column("algorithm", CaseResult::algorithm),
        new Column("type", CaseResult::type),
        new Column("op", CaseResult::op),
        new Column("count", CaseResult::count),
        new Column("bytes", CaseResult::bytes),
        new Column("in_place", CaseResult::inPlace),
        new Column("status", each -> each.status().label()),
        new Column("method", CaseResult::method),
        new Column("median_us", each -> each.timeUs() == null ? null : each.timeUs().median()),
        new Column("p95_us", each -> each.timeUs() == null ? null : each.timeUs().p95()),
        new Column("min_us", each -> each.timeUs() == null ? null : each.timeUs().min()),
        new Column("algbw_gbs", CaseResult::algbwGbs),
        new Column("busbw_gbs", CaseResult::busbwGbs),
        new Column("checked_calls", CaseResult::checkedCalls),
        new Column("wrong_elements", CaseResult::wrongElements),
        new Column("diagnosis", each -> each.failed() ? each.explanation() : each.note()),
        new Column(
            "reproducer",
            each -> each.failures().isEmpty() ? null : each.failures().getFirst().reproducer()),
        new Column("collective", CaseResult::collectiveOrDefault),
        new Column("root", CaseResult::root));
  }

  private static String cell(@Nullable Object value) {
    return switch (value) {
      case null -> "";
      case String text -> (FORMULA.matcher(text).lookingAt() ? "'" : "") + Words.printable(text);
      case Double number when Double.isFinite(number) -> BigDecimal.valueOf(number).toPlainString();
      default -> value.toString();
    };
  }

  private static void row(JsonGenerator csv, List<String> cells) throws IOException {
    csv.writeStartArray();
    for (String cell : cells) {
      csv.writeString(cell);
    }
    csv.writeEndArray();
  }
}
