package dev.convene.trace.report;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.LogHeader;
import dev.convene.trace.model.Comm;
import dev.convene.trace.model.Rank;
import dev.convene.trace.model.Trace;
import dev.convene.trace.replay.Account;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/** summary.json: every total, for programs to read. */
record Summary(Trace trace, List<Account> accounts, Findings findings, List<Comm> comms) {
  private static final int VERSION = 1;

  void write(Json json) throws IOException {
    json.open('{')
        .key("version")
        .number(VERSION)
        .key("commandLine")
        .string(trace.manifest().command());
    json.key("rankCount").number(trace.size()).key("seconds").seconds(trace.end());
    Optional<Account> culprit = findings.culprit();
    if (culprit.isPresent()) {
      json.line().key("waitedFor").open('{').key("rank").number(culprit.get().rank().number());
      json.key("seconds").seconds(culprit.get().caused()).close('}');
    }
    json.line().key("notes").strings(findings.notes());
    section(json, "ranks", accounts, Summary::rank);
    section(json, "calls", accounts, (out, account) -> calls(out, account, false));
    section(json, "regions", accounts, (out, account) -> calls(out, account, true));
    section(json, "openCalls", accounts, Summary::openCalls);
    section(json, "messages", accounts, Summary::messages);
    section(json, "communicators", comms, Summary::communicator);
    json.close('}').raw(new byte[] {'\n'});
  }

  private interface Rows<T> {
    void write(Json json, T item) throws IOException;
  }

  private static <T> void section(Json json, String name, List<T> items, Rows<T> rows)
      throws IOException {
    json.line().key(name).open('[');
    for (T item : items) {
      rows.write(json, item);
    }
    json.close(']');
  }

  private static Json row(Json json, Account account) throws IOException {
    return json.line().open('{').key("rank").number(account.rank().number());
  }

  private static void rank(Json json, Account account) throws IOException {
    Rank rank = account.rank();
    LogHeader header = rank.header();
    row(json, account).key("host").string(header.host()).key("namespace").string(header.job());
    json.key("rankInJob").number(header.rank()).key("seconds").seconds(account.runtime());
    json.key("mpiSeconds").seconds(account.inMpi());
    json.key("waitingSeconds").seconds(account.waiting());
    json.key("causedSeconds").seconds(account.caused());
    if (header.stopped() != 0) {
      json.key("timelineStops").seconds(rank.time(header.stopped()));
    }
    json.close('}');
  }

  private static void calls(Json json, Account account, boolean regions) throws IOException {
    for (var call : account.calls()) {
      if ((call.getKey().category() == CallCategory.REGION) == regions) {
        Account.Total total = call.getValue();
        row(json, account).key("name").string(call.getKey().text());
        json.key("count").number(total.count).key("seconds").seconds(total.time);
        (regions ? json : json.key("bytes").number(total.bytes)).close('}');
      }
    }
  }

  private static void openCalls(Json json, Account account) throws IOException {
    for (Account.OpenCall call : account.openCalls()) {
      row(json, account).key("name").string(call.name().text());
      json.key("thread").number(call.thread()).key("since").seconds(call.since());
      if (call.comm().isPresent()) {
        json.key("communicator").string(call.comm().get().hexId());
      }
      (call.peer() < 0 ? json : json.key("peer").number(call.peer())).close('}');
    }
  }

  private static void messages(Json json, Account account) throws IOException {
    for (var sent : new TreeMap<>(account.sent()).entrySet()) {
      json.line().open('{').key("from").number(account.rank().number());
      json.key("to").number(sent.getKey()).key("count").number(sent.getValue().count);
      json.key("bytes").number(sent.getValue().bytes).close('}');
    }
  }

  private static void communicator(Json json, Comm comm) throws IOException {
    json.line().open('{').key("id").string(comm.hexId()).key("name").string(comm.name());
    members(json.key("kind").string(comm.kind()).key("members"), comm.groups());
    if (comm.groups().size() > 1) {
      json.key("groups").open('[');
      for (int[] group : comm.groups()) {
        members(json, List.of(group));
      }
      json.close(']');
    }
    if (comm.parent().isPresent()) {
      json.key("parent").string(comm.parent().get().hexId()).key("madeBy").string(comm.madeBy());
    }
    json.close('}');
  }

  private static void members(Json json, List<int[]> groups) throws IOException {
    json.open('[');
    for (int[] group : groups) {
      for (int rank : group) {
        json.number(rank);
      }
    }
    json.close(']');
  }
}
