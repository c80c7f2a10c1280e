package dev.ranksum.report.html;

import static dev.ranksum.report.html.PageParts.NOTHING;
import static j2html.TagCreator.code;
import static j2html.TagCreator.each;
import static j2html.TagCreator.span;
import static j2html.TagCreator.td;
import static j2html.TagCreator.text;
import static j2html.TagCreator.th;
import static j2html.TagCreator.tr;

import dev.ranksum.data.Status;
import dev.ranksum.report.NodeVerdict;
import dev.ranksum.report.NodeVerdict.Health;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Words;
import dev.ranksum.report.history.Archive;
import dev.ranksum.report.history.StoredRun;
import j2html.tags.DomContent;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The latest verdict on each node, worst first, and since when a bad one has been bad. */
final class NodeTable {
  private static final int MOST_OPEN_ROWS = 16;
  private static final int MOST_RUNS_READ = 400;
  private static final List<String> HEADINGS = List.of("node", "status", "since", "evidence");

  private final Map<String, NodeVerdict> rows = new LinkedHashMap<>();
  private final Map<String, StoredRun> firstBad = new HashMap<>();
  private final Map<String, StoredRun> lastPass = new HashMap<>();

  /** Takes the history oldest first. */
  NodeTable(List<LoadedRun> drawn, List<StoredRun> history, Archive archive) {
    for (LoadedRun run : drawn) {
      // A search that could not tell does not clear a node that an earlier one has named.
      for (NodeVerdict node : run.result().nodeVerdicts()) {
        NodeVerdict before = rows.get(node.name());
        if (before == null || !before.status().isBad() || node.status() != Health.UNTESTED) {
          rows.put(node.name(), node);
        }
      }
    }
    Set<String> open = new HashSet<>();
    rows.values().stream().filter(NodeTable::isTroubled).forEach(row -> open.add(row.name()));
    Set<List<String>> tonightsHosts = new HashSet<>();
    drawn.stream()
        .filter(run -> run.stored().steps().stream().anyMatch(NodeTable::isSearch))
        .forEach(night -> tonightsHosts.add(night.result().environment().hosts()));
    List<StoredRun> earlier =
        history.reversed().stream()
            .filter(run -> run.isNight() || isSearch(run))
            .limit(MOST_RUNS_READ)
            .toList();
    for (int i = 0; i < earlier.size() && !open.isEmpty(); i++) {
      lookBack(earlier.get(i), archive, tonightsHosts, open);
    }
  }

  private static boolean isSearch(StoredRun run) {
    return run.summary().command().equals(StoredRun.LOCATE);
  }

  private static boolean isTroubled(NodeVerdict row) {
    return row.status().compareTo(Health.UNTESTED) > 0;
  }

  /** A night that passed clears its hosts, which under {@code --nodes} are not the nodes' names. */
  private void lookBack(
      StoredRun run, Archive archive, Set<List<String>> tonightsHosts, Set<String> open) {
    Optional<RunResult> search =
        run.withSteps().stream().filter(NodeTable::isSearch).findFirst().flatMap(archive::load);
    Set<String> passed = new HashSet<>();
    for (NodeVerdict node : search.map(RunResult::nodeVerdicts).orElse(List.of())) {
      if (node.status() == Health.PASS) {
        passed.add(node.name());
      } else if (node.status() != Health.UNTESTED && open.contains(node.name())) {
        firstBad.put(node.name(), run);
      }
    }
    if (run.isNight() && run.outcome() == Status.PASS) {
      List<String> hosts =
          archive.load(run).map(night -> night.environment().hosts()).orElse(List.of());
      passed.addAll(!hosts.isEmpty() && tonightsHosts.contains(hosts) ? open : hosts);
    }
    for (String name : passed) {
      if (firstBad.containsKey(name) && open.remove(name)) {
        lastPass.put(name, run);
      }
    }
  }

  List<NodeVerdict> verdicts() {
    return rows.values().stream().sorted(NodeVerdict.WORST_FIRST).toList();
  }

  DomContent render() {
    List<NodeVerdict> all = verdicts();
    if (all.isEmpty()) {
      return NOTHING;
    }
    int troubled = (int) rows.values().stream().filter(NodeTable::isTroubled).count();
    int shown = all.size() <= MOST_OPEN_ROWS ? all.size() : troubled;
    List<NodeVerdict> rest = all.subList(shown, all.size());
    return PageParts.titled(
        "nodes",
        "Nodes",
        PageParts.quiet(NodeVerdict.tally(all)),
        shown == 0 ? NOTHING : table(all.subList(0, shown)),
        rest.isEmpty()
            ? NOTHING
            : PageParts.folded(Words.count(rest.size(), "other node"), false, table(rest)));
  }

  private DomContent table(List<NodeVerdict> nodes) {
    return PageParts.scrolling("list nodes", HEADINGS, each(nodes, this::row));
  }

  private DomContent row(NodeVerdict node) {
    StoredRun first = firstBad.get(node.name());
    StoredRun passed = lastPass.get(node.name());
    String since =
        first == null
            ? ""
            : PageParts.time(first)
                + (passed == null ? "" : "\nlast passed " + PageParts.time(passed));
    String command = node.reproducer();
    return tr(
        th(node.name()),
        td(span(node.status().label()).withClass("badge " + node.status().nearest().label())),
        td(since),
        td(
            text(node.reason()),
            command == null ? NOTHING : PageParts.folded("Repeat", false, code(command))));
  }
}
