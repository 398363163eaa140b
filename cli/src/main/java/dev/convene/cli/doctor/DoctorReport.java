package dev.convene.cli.doctor;

import static dev.convene.cli.doctor.Finding.nameOf;

import dev.convene.cli.doctor.Finding.Check;
import dev.convene.cli.doctor.Finding.Level;
import dev.convene.cli.format.Json;
import dev.convene.cli.format.Table;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Collects the hosts' findings, compares the hosts, and prints the result. */
final class DoctorReport {
  private static final int MAX_NAMED_HOSTS = 8;
  private static final String INDENT = " ".repeat(30);

  private final Map<Finding, List<String>> hostsByFinding = new LinkedHashMap<>();
  private final Set<String> allHosts = new LinkedHashSet<>();

  void add(List<String> hosts, Finding finding) {
    hostsByFinding.computeIfAbsent(finding, _ -> new ArrayList<>()).addAll(hosts);
    allHosts.addAll(hosts);
  }

  boolean hasProblem() {
    return count(Level.PROBLEM) > 0;
  }

  void print(boolean json) throws JobException {
    warnIfHostsDiffer(
        Check.VERSIONS, "build programs on the oldest system, and for each processor");
    warnIfHostsDiffer(Check.MPI, "install one MPI at the same path on all hosts");
    warnIfHostsDiffer(Check.PROGRAM, "install its libraries at the same paths on all hosts");
    List<Map.Entry<Finding, List<String>>> sorted = new ArrayList<>(hostsByFinding.entrySet());
    sorted.sort(Map.Entry.comparingByKey(Comparator.comparing(Finding::check)));
    for (Map.Entry<Finding, List<String>> each : sorted) {
      if (json) {
        printJson(each.getKey(), each.getValue());
      } else {
        StandardStreams.print(text(each.getKey(), each.getValue()));
      }
    }
    if (!json) {
      StandardStreams.print(
          "%n%s and %s%n"
              .formatted(
                  Table.count(count(Level.PROBLEM), "problem"),
                  Table.count(count(Level.WARNING), "warning")));
    }
  }

  private void warnIfHostsDiffer(Check check, String advice) {
    List<List<String>> groups =
        hostsByFinding.entrySet().stream()
            .filter(each -> each.getKey().check() == check && each.getKey().level() == Level.OK)
            .map(Map.Entry::getValue)
            .toList();
    if (groups.size() > 1) {
      add(
          groups.stream().flatMap(List::stream).toList(),
          check.warning("the hosts differ", advice));
    }
  }

  private String text(Finding finding, List<String> hosts) {
    String where = hosts.size() == allHosts.size() ? "" : names(hosts) + ": ";
    String advice = finding.advice().isEmpty() ? "" : "\nto do: " + finding.advice();
    return "%-9s%-21s%s%n"
        .formatted(
            nameOf(finding.level()),
            nameOf(finding.check()),
            (where + finding.message() + advice).replace("\n", "\n" + INDENT));
  }

  private static String names(List<String> hosts) {
    int more = hosts.size() - MAX_NAMED_HOSTS;
    return more <= 0
        ? String.join(", ", hosts)
        : String.join(", ", hosts.subList(0, MAX_NAMED_HOSTS)) + " and " + more + " more";
  }

  private static void printJson(Finding finding, List<String> hosts) throws JobException {
    Json.print(
        json -> {
          json.writeStringField("check", nameOf(finding.check()));
          json.writeStringField("level", nameOf(finding.level()));
          Json.strings(json, "hosts", hosts);
          json.writeStringField("message", finding.message());
          if (!finding.advice().isEmpty()) {
            json.writeStringField("advice", finding.advice());
          }
        });
  }

  private long count(Level level) {
    return hostsByFinding.keySet().stream().filter(finding -> finding.level() == level).count();
  }
}
