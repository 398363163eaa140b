package dev.convene.trace.replay;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.LogFile;
import dev.convene.ranklog.log.LogHeader;
import dev.convene.trace.model.CallName;
import dev.convene.trace.model.TracedComm;
import dev.convene.trace.model.TracedRank;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One rank's profile: totals by call, by destination and of waiting time. Times are in nanoseconds.
 */
public final class RankProfile {
  /** The count, time and bytes of some calls or messages. */
  public static final class Totals {
    public long count;
    public long time;
    public long bytes;

    public void add(long moreCount, long moreTime, long moreBytes) {
      count += moreCount;
      time += moreTime;
      bytes += moreBytes;
    }
  }

  /** A call that never returned. {@code peer} may be -1. */
  public record OpenCall(
      int thread, CallName name, Optional<TracedComm> comm, int peer, long since) {}

  private final TracedRank rank;
  private final long end;
  private final List<CallName> names;
  private final @Nullable Totals[] calls;
  private final Map<Integer, Totals> sent = new HashMap<>();
  private final List<OpenCall> openCalls = new ArrayList<>();
  private final SiteWaits siteWaits = new SiteWaits();
  private long[] causedIn = {};

  /** The time in which any of its threads was in a call, without MPI_Init and MPI_Finalize. */
  long inCalls;

  /** The time that it waited for late ranks. */
  long waited;

  /** The part of {@link #waited} that it spent in MPI_Finalize. */
  long waitedInFinalize;

  RankProfile(TracedRank rank, long end, List<CallName> names) {
    this.rank = rank;
    this.end = end;
    this.names = names;
    calls = new Totals[names.size()];
    LogHeader header = rank.header();
    List<LogFile.NameEntry> entries = rank.log().names();
    for (int i = 0; i < entries.size(); i++) {
      LogFile.NameEntry total = entries.get(i);
      if (total.count() != 0 || total.bytes() != 0) {
        addOverflow(rank.name(i), total.count(), header.nanoseconds(total.ticks()), total.bytes());
      }
    }
    for (LogFile.OverflowCall call : rank.log().overflowCalls()) {
      long since = rank.time(call.start());
      CallName name = rank.name(call.name());
      addOverflow(name, 1, end - since, 0);
      siteWaits.add(name, call.site(), end - since);
      addOpenCall(
          call.thread(), name, rank.comm(call.comm()), rank.peer(call.comm(), call.peer()), since);
    }
  }

  public TracedRank rank() {
    return rank;
  }

  /** The totals of each call and region that it used, the longest first. */
  public List<Map.Entry<CallName, Totals>> calls() {
    return names.stream()
        .filter(name -> calls[name.number()] != null)
        .map(name -> Map.entry(name, total(name)))
        .sorted(Comparator.comparingLong(entry -> -entry.getValue().time))
        .toList();
  }

  public SiteWaits siteWaits() {
    return siteWaits;
  }

  /** The messages that it sent before its log became full, by destination rank. */
  public Map<Integer, Totals> sent() {
    return sent;
  }

  public List<OpenCall> openCalls() {
    return openCalls;
  }

  /** How long it had been in its latest open call when it ended, or 0. MPI_Abort does not count. */
  public long stuckTime() {
    return openCalls.stream()
        .filter(call -> !call.name().text().equals("MPI_Abort"))
        .mapToLong(call -> Math.max(0, end - call.since()))
        .min()
        .orElse(0);
  }

  /** Its time from the start of MPI_Init to the end of MPI_Finalize. */
  public long lifetime() {
    return Math.max(0, end - rank.time(rank.header().origin()));
  }

  /** The time in MPI_Init and MPI_Finalize, without the wait for other ranks to finalize. */
  private long setup() {
    long time =
        calls().stream()
            .filter(call -> call.getKey().category() == CallCategory.LIFECYCLE)
            .mapToLong(call -> call.getValue().time)
            .sum();
    return Math.clamp(time - waitedInFinalize, 0, lifetime());
  }

  /** Its lifetime without the time that MPI took to initialize and finalize. */
  public long runtime() {
    return lifetime() - setup();
  }

  public long inMpi() {
    return Math.clamp(inCalls + waitedInFinalize, 0, runtime());
  }

  /** The part of {@link #inMpi} in which it waited for a rank that was late. */
  public long waiting() {
    return Math.clamp(waited, 0, inMpi());
  }

  /** The total time that other ranks waited because of this rank. */
  public long caused() {
    return Arrays.stream(causedIn).sum();
  }

  /** The call in which the other ranks spent most of {@link #caused()}. */
  public CallName causedMostIn() {
    return names.stream()
        .limit(causedIn.length)
        .max(Comparator.comparingLong(name -> causedIn[name.number()]))
        .orElse(names.getFirst());
  }

  Totals total(CallName name) {
    Totals totals = calls[name.number()];
    if (totals == null) {
      totals = new Totals();
      calls[name.number()] = totals;
    }
    return totals;
  }

  void sent(int to, long bytes) {
    sent.computeIfAbsent(to, _ -> new Totals()).add(1, 0, bytes);
  }

  void caused(CallName in, long time) {
    if (causedIn.length == 0) {
      causedIn = new long[names.size()];
    }
    causedIn[in.number()] += time;
  }

  void addOpenCall(int thread, CallName name, @Nullable TracedComm comm, int peer, long since) {
    openCalls.add(new OpenCall(thread, name, Optional.ofNullable(comm), peer, since));
  }

  /** Adds calls that were made after the log became full, and so are not replayed. */
  private void addOverflow(CallName name, long count, long time, long bytes) {
    total(name).add(count, time, bytes);
    if (name.category() != CallCategory.LIFECYCLE && name.category() != CallCategory.REGION) {
      inCalls += time;
    }
  }
}
