package dev.convene.trace.replay;

import dev.convene.ranklog.log.CallSite;
import dev.convene.trace.model.CallName;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One rank's waiting time by call site. A call that never returned counts as waiting all the time.
 */
public final class SiteWaits {
  /**
   * The calls from one site that waited. The site is null for the calls of a name whose sites are
   * not recorded.
   */
  public record Row(CallName name, @Nullable CallSite site, RankProfile.Totals totals) {}

  private final List<Row> rows = new ArrayList<>();

  /**
   * A log has one object for each of its sites, and a trace one for each name. Hashing their text
   * would slow the replay.
   */
  private final IdentityHashMap<Object, Row> bySite = new IdentityHashMap<>();

  public List<Row> rows() {
    return rows;
  }

  void add(CallName name, @Nullable CallSite site, long waited) {
    if (waited > 0 && !name.text().equals("MPI_Abort")) {
      Object key = site == null ? name : site;
      Row row = bySite.get(key);
      if (row == null) {
        row = new Row(name, site, new RankProfile.Totals());
        bySite.put(key, row);
        rows.add(row);
      }
      row.totals().add(1, waited, 0);
    }
  }
}
