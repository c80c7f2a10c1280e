package dev.ranksum.report;

import dev.ranksum.data.Status;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** A run as JUnit XML: a suite for each back end, a test for each case. */
record JUnitXml(XMLStreamWriter xml, RunResult run) {

  static void write(RunResult run, Writer out) throws IOException {
    try {
      new JUnitXml(XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(out), run).document();
    } catch (XMLStreamException e) {
      throw new IOException(e);
    }
  }

  private void document() throws XMLStreamException {
    List<CaseResult> cases = run.casesAndFaults();
    Map<String, List<CaseResult>> suites = new LinkedHashMap<>();
    for (CaseResult each : cases) {
      String suite =
          "ranksum." + run.command() + (each.backend() == null ? "" : "." + each.backend());
      suites.computeIfAbsent(suite, _ -> new ArrayList<>()).add(each);
    }
    xml.writeStartDocument("UTF-8", "1.0");
    open("testsuites", "ranksum " + run.command());
    counts(cases);
    for (Map.Entry<String, List<CaseResult>> suite : suites.entrySet()) {
      suite(suite.getKey(), suite.getValue());
    }
    xml.writeEndDocument();
    xml.writeCharacters("\n");
    xml.flush();
  }

  private void suite(String name, List<CaseResult> cases) throws XMLStreamException {
    Environment environment = run.environment();
    open("testsuite", name);
    counts(cases);
    if (run.started() != null) {
      attribute("timestamp", run.started());
    }
    if (!environment.hosts().isEmpty()) {
      attribute("hostname", environment.hosts().getFirst());
    }
    xml.writeStartElement("properties");
    for (Map.Entry<String, String> fact : environment.facts().entrySet()) {
      open("property", fact.getKey());
      attribute("value", fact.getValue());
      xml.writeEndElement();
    }
    xml.writeEndElement();
    for (CaseResult each : cases) {
      testCase(name, each);
    }
    xml.writeEndElement();
  }

  private void testCase(String suite, CaseResult result) throws XMLStreamException {
    open("testcase", result.title());
    attribute("classname", suite);
    if (result.status() != Status.PASS) {
      xml.writeStartElement(element(result.status()));
      attribute("message", result.explanation());
      if (result.failed()) {
        attribute("type", result.status().label());
        text(result.failures().stream().map(JUnitXml::describe).collect(Collectors.joining("\n")));
      }
      xml.writeEndElement();
    }
    if (result.timeUs() != null) {
      xml.writeStartElement("system-out");
      text("median " + result.timeUs().median() + " us");
      xml.writeEndElement();
    }
    xml.writeEndElement();
  }

  private static String describe(Failure failure) {
    return failure.diagnosis()
        + (failure.reproducer() == null ? "" : "\nRepeat with: " + failure.reproducer());
  }

  private static String element(Status status) {
    return switch (status) {
      case PASS -> "";
      case UNSUPPORTED -> "skipped";
      case WRONG, SLOW -> "failure";
      case INCOMPLETE, ERROR, HANG -> "error";
    };
  }

  private void counts(List<CaseResult> cases) throws XMLStreamException {
    Map<String, Long> counts =
        cases.stream()
            .collect(Collectors.groupingBy(each -> element(each.status()), Collectors.counting()));
    attribute("tests", Integer.toString(cases.size()));
    attribute("failures", Objects.toString(counts.get("failure"), "0"));
    attribute("errors", Objects.toString(counts.get("error"), "0"));
    attribute("skipped", Objects.toString(counts.get("skipped"), "0"));
  }

  private void open(String element, String name) throws XMLStreamException {
    xml.writeCharacters("\n");
    xml.writeStartElement(element);
    attribute("name", name);
  }

  private void attribute(String name, String value) throws XMLStreamException {
    xml.writeAttribute(name, Words.printable(value));
  }

  private void text(String value) throws XMLStreamException {
    xml.writeCharacters(Words.printable(value));
  }
}
