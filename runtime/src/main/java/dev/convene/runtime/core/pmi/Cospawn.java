package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.PMIX_COSPAWN_APP;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUGGER_DAEMONS;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_TARGET;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Program;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The two jobs of a spawn in which some programs have {@code PMIX_COSPAWN_APP}. Those form a job of
 * their own, which starts when the ranks of the main job run. The caller gets the main job's name.
 */
public record Cospawn(PmixRequest.Spawn main, List<Program> others) {
  /** Empty if the spawn makes one job, because no program is marked or all are. */
  public static Optional<Cospawn> of(PmixRequest.Spawn request) {
    List<Program> main = new ArrayList<>();
    List<Program> others = new ArrayList<>();
    for (Program program : request.programs()) {
      (program.directives().isOn(PMIX_COSPAWN_APP) ? others : main).add(program);
    }
    return main.isEmpty() || others.isEmpty()
        ? Optional.empty()
        : Optional.of(new Cospawn(new PmixRequest.Spawn(request.directives(), main), others));
  }

  /** The request for the other job. If it is a debugger's daemons, the main job is their target. */
  public PmixRequest.Spawn beside(String mainJob) {
    PmixRequest.Spawn request = new PmixRequest.Spawn(main.directives(), others);
    Directives keys = SpawnReader.allKeys(request);
    return keys.isOn(PMIX_DEBUGGER_DAEMONS) && keys.find(PMIX_DEBUG_TARGET).isEmpty()
        ? new PmixRequest.Spawn(
            main.directives().with(PMIX_DEBUG_TARGET, Proc.all(mainJob)), others)
        : request;
  }
}
