package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The group of a barrier in PMI 1.2, as in {@code WORLD}, {@code NODE:7} or {@code 0,4,8:7}.
 *
 * @param members none for the whole job
 * @param tag tells apart the barriers that the threads of the same ranks are in at once
 */
record Pmi1Group(List<Proc> members, int tag) {
  /** A group that is wrong closes the connection, since MPICH reads no status in the answer. */
  static Pmi1Group parse(String text, Session session) {
    int colon = text.indexOf(':');
    String ranks = colon < 0 ? text : text.substring(0, colon);
    try {
      return new Pmi1Group(
          members(ranks, session), colon < 0 ? 0 : Integer.parseInt(text.substring(colon + 1)));
    } catch (NumberFormatException e) {
      throw new MalformedException("the group of a PMI barrier is not a list of ranks and a tag");
    }
  }

  Session.FenceOptions options() {
    return tag == 0
        ? Session.FenceOptions.PLAIN
        : new Session.FenceOptions("pass barrier " + tag, false, Optional.empty());
  }

  private static List<Proc> members(String ranks, Session session) {
    Namespace job = session.job();
    List<Proc> members = new ArrayList<>();
    if (ranks.equals("NODE")) {
      for (int rank : job.plan().localRanks()) {
        members.add(new Proc(job.name(), rank));
      }
    } else if (!ranks.equals("WORLD")) {
      boolean hasCaller = false;
      for (String word : ranks.split(",", -1)) {
        int rank = Integer.parseInt(word);
        if (rank < 0 || rank >= job.placement().size()) {
          throw new MalformedException(
              "a PMI barrier names rank " + rank + ", which the job lacks");
        }
        hasCaller |= rank == session.rank();
        members.add(new Proc(job.name(), rank));
      }
      if (!hasCaller) {
        throw new MalformedException("it entered the PMI barrier of a group that it is not in");
      }
    }
    return members;
  }
}
